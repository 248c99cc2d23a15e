// Every importer, on spoilt copies of the fixtures and of any public samples.
import assert from "node:assert/strict";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import sqlite from "node-sqlite3-wasm";
import { openReverie } from "../../dist/index.js";
import { checkHome, checkPairs } from "../check.js";
import { mutateBytes, mutateJson, spell } from "./mutate.js";

const FIXTURES = join(import.meta.dirname, "../../fixtures");
const LARGEST_SAMPLE = 50_000;
const FILES_IN_A_CASE = 10;
const CASES_IN_A_STORE = 10;
/** An import reports whatever was thrown as the reason why a file failed. */
const BUG =
  /Cannot (read|convert|destructure|use 'in')|is not (a function|iterable)|Invalid (time|array|string|typed)|call stack|must be of type|out of range|is damaged:|nested over/;

function sourcesOf(format, samples) {
  return [FIXTURES, samples ?? []]
    .flat()
    .map((root) => join(root, format))
    .filter((folder) => existsSync(folder))
    .flatMap((folder) =>
      readdirSync(folder)
        .sort()
        .map((name) => join(folder, name)),
    )
    .filter((path) => /\.(jsonl?|zst)$/.test(path) && statSync(path).size < LARGEST_SAMPLE)
    .map((path) => ({ ending: path.split(".").at(-1), bytes: readFileSync(path) }));
}

function spoil({ ending, bytes }, random) {
  if (ending === "zst" || random.oneIn(8)) return mutateBytes(bytes, random);
  if (ending === "json") return spell(mutateJson(JSON.parse(bytes), random), random.pick([0, 1]));
  const records = bytes
    .toString()
    .trim()
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  return mutateJson(records, random)
    .map((record) => `${spell(record)}\n`)
    .join("");
}

const exported = async (reverie, id, format) =>
  [...(await reverie.sessions.export(id, format))].join("");

/** `save(path, random)` writes a file. Files of one origin meet in a store, as versions and forks. */
function importing(folder, save) {
  const home = join(folder, "home");
  const warnings = [];
  const open = (at) =>
    openReverie({ home: at, cwd: folder, onWarning: ({ message }) => warnings.push(message) });
  const empty = open(join(folder, "empty"));
  let [reverie, count] = [undefined, 0];

  async function checkSessions(ids, exports) {
    mkdirSync(exports);
    for (const id of ids) {
      checkPairs((await reverie.sessions.read(id)).context(), id);
      await exported(reverie, id, "markdown");
      writeFileSync(join(exports, `${id}.jsonl`), await exported(reverie, id, "jsonl"));
    }
    warnings.length = 0;
    const { failed } = await empty.import([exports], { dryRun: true });
    assert.deepEqual([...failed, ...warnings], [], "an export cannot be imported whole");
  }

  async function finishStore() {
    const finished = reverie;
    reverie = undefined;
    if (!finished) return;
    await finished.search("the", { all: true });
    await checkHome(finished, home);
    rmSync(home, { recursive: true });
  }

  async function run(random) {
    reverie ??= open(home);
    const sources = join(folder, `case-${++count}`);
    const paths = Array.from({ length: FILES_IN_A_CASE }, (_, number) => {
      mkdirSync(join(sources, `${number}`), { recursive: true });
      return save(join(sources, `${number}/session`), random);
    });
    const report = await reverie.import(paths);
    for (const { reason } of report.failed) assert.doesNotMatch(reason, BUG);
    await checkSessions([...report.imported, ...report.updated], join(sources, "exports"));
    if (count % CASES_IN_A_STORE === 0) await finishStore();
    return paths.map((path) =>
      report.failed.some((file) => file.path === path) ? "refused" : "accepted",
    );
  }
  return Object.assign(run, { close: () => empty.close().then(finishStore) });
}

function ofSources(folder, sources) {
  return importing(folder, (path, random) => {
    const source = random.pick(sources);
    writeFileSync(`${path}.${source.ending}`, spoil(source, random));
    return `${path}.${source.ending}`;
  });
}

const ofFormat = (format) => (folder, samples) => ofSources(folder, sourcesOf(format, samples));

export const claudeCode = ofFormat("claude-code");
export const codex = ofFormat("codex");
export const gemini = ofFormat("gemini");
export const messages = ofFormat("messages");
export const opencode = ofFormat("opencode");
export const pi = ofFormat("pi");

/** Its sources are exports of the other fixtures. */
export async function ownExport(folder) {
  const reverie = openReverie({ home: join(folder, "origin"), cwd: folder, onWarning: () => {} });
  const { imported } = await reverie.import(
    ["claude-code", "pi", "codex"].map((name) => join(FIXTURES, name)),
  );
  const sources = [];
  for (const id of imported.sort())
    sources.push({ ending: "jsonl", bytes: Buffer.from(await exported(reverie, id, "jsonl")) });
  await reverie.close();
  return ofSources(folder, sources);
}

export function agentsSdk(folder) {
  const items = JSON.parse(readFileSync(join(FIXTURES, "messages/responses.json"), "utf8"));
  const rows = items.map((item) => ["one", item, "2026-01-05 09:00:00"]);
  const cell = (value = null) => (typeof value === "object" && value ? spell(value) : value);
  return importing(folder, (path, random) => {
    const database = new sqlite.Database(`${path}.db`);
    database.exec(`PRAGMA synchronous = OFF; PRAGMA page_size = 512;
      CREATE TABLE agent_sessions (session_id TEXT PRIMARY KEY, created_at, updated_at);
      CREATE TABLE agent_messages (id INTEGER PRIMARY KEY, session_id, message_data, created_at);`);
    for (const row of mutateJson(rows, random).filter(Array.isArray))
      database.run(
        "INSERT INTO agent_messages VALUES (NULL, ?, ?, ?)",
        [0, 1, 2].map((at) => cell(row[at])),
      );
    database.close();
    if (random.oneIn(4))
      writeFileSync(`${path}.db`, mutateBytes(readFileSync(`${path}.db`), random));
    return `${path}.db`;
  });
}
