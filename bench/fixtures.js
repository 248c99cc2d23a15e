import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { note, prompt, summary } from "./data/prose.js";
import { Random, times } from "./data/random.js";
import { makeVocabulary } from "./data/vocabulary.js";
import { buildId } from "./harness/build.js";
import { callOnce } from "./harness/child.js";
import { resetFolder, syncFolder } from "./harness/folders.js";

export const LIVE_EVENTS = 200;
export const NOTES = 200;
export const MANY_NOTES = 10_000;

/**
 * The data and stores that rows work on, each built when it is first asked for. A fixture is a
 * `folder` and some facts, which are saved beside it once it is whole, so that a later run can
 * reuse it. Rows that write do so on copies.
 */
export class Fixtures {
  /** The names of the stores that were reused although another build of reverie wrote them. */
  outdated = [];
  #bench;
  #rebuildOutdated;
  #build = buildId();
  #started = new Map();

  constructor(bench, { rebuildOutdated }) {
    this.#bench = bench;
    this.#rebuildOutdated = rebuildOutdated;
  }

  get(name) {
    if (!this.#started.has(name)) this.#started.set(name, this.#reuseOrBuild(name));
    return this.#started.get(name);
  }

  async #reuseOrBuild(name) {
    const folder = join(this.#bench.root, name);
    const file = `${folder}.json`;
    if (existsSync(file)) {
      const { build, facts } = JSON.parse(readFileSync(file, "utf8"));
      if (!name.startsWith("reverie/") || build === this.#build) return { folder, ...facts };
      if (!this.#rebuildOutdated) {
        this.outdated.push(name);
        return { folder, ...facts };
      }
      rmSync(file);
    }
    const facts = await RECIPES[name](this.#bench, resetFolder(folder));
    syncFolder(folder);
    writeFileSync(file, JSON.stringify({ build: this.#build, facts }));
    console.error(`Built ${name}`);
    return { folder, ...facts };
  }
}

const RECIPES = {
  "data/one-writer": (bench, folder) => dataSet(bench, folder, 1, [scaled(bench, 9600, 4)]),
  "data/many-writers": (bench, folder) => dataSet(bench, folder, 32, [scaled(bench, 300, 4)]),
  "data/wide": (bench, folder) => dataSet(bench, folder, scaled(bench, 3000, 1), [60]),
  "data/long": (bench, folder) => {
    const events = scaled(bench, 30_000, 2 * LIVE_EVENTS);
    return dataSet(bench, folder, 1, [events - LIVE_EVENTS, LIVE_EVENTS]);
  },

  "sqlite/long": (bench, folder) => store(bench, "sides/sqlite#buildLong", "data/long", { folder }),
  "pi/wide": (bench, folder) => store(bench, "sides/pi#build", "data/wide", { folder }),
  "pi/long": (bench, folder) =>
    store(bench, "sides/pi#build", "data/long", { folder, compaction: compaction(bench) }),

  "reverie/wide": (bench, folder) => store(bench, "sides/library#build", "data/wide", { folder }),
  "reverie/long": (bench, folder) =>
    store(bench, "sides/library#build", "data/long", { folder, compaction: compaction(bench) }),
  "reverie/everything": async (bench, folder) =>
    store(bench, "sides/library#build", "data/long", {
      folder,
      base: (await bench.fixtures.get("reverie/wide")).folder,
      compaction: compaction(bench),
      notes: texts(bench, note, NOTES),
    }),
  "reverie/many-notes": async (bench, folder) =>
    callOnce(bench.home, "sides/library#addNotes", {
      folder,
      base: (await bench.fixtures.get("reverie/long")).folder,
      project: (await bench.fixtures.get("project")).folder,
      notes: texts(bench, note, scaled(bench, MANY_NOTES, 1)),
    }),
  "reverie/one-line-runs": async (bench, folder) => {
    // The target is for 1,000 runs, so a larger scale adds none.
    const prompts = texts(bench, prompt, Math.min(1000, scaled(bench, 1000, 1)));
    const project = (await bench.fixtures.get("project")).folder;
    await callOnce(bench.home, "sides/processes#runEach", { folder, project, prompts });
    return { runs: prompts.length };
  },

  tree: ({ home, seed, scale }, folder) => {
    const files = scaled({ scale }, 26_000, 1000);
    return callOnce(home, "data/tree#writeTree", { folder, name: `${seed}/tree`, files });
  },

  project: ({ home }, folder) => {
    const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1" };
    const git = (...args) => execFileSync("git", args, { cwd: folder, env, stdio: "pipe" });
    writeFileSync(join(folder, "README.md"), "# App\n");
    git("init");
    git("remote", "add", "origin", "https://example.invalid/app.git");
    git("add", "README.md");
    git("-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "-m", "Start");
  },
};

function scaled({ scale }, amount, least) {
  return Math.max(least, Math.round(amount * scale));
}

async function dataSet({ home, seed }, folder, sessions, stretches) {
  const name = `${seed}/${basename(folder)}`;
  await callOnce(home, "data/files#writeSessions", { folder, name, sessions, stretches });
  return callOnce(home, "data/shape#measureShape", { folder });
}

async function store({ home, fixtures }, task, dataName, input) {
  const [data, project] = await Promise.all([fixtures.get(dataName), fixtures.get("project")]);
  return callOnce(home, task, { ...input, data: data.folder, project: project.folder });
}

function compaction(bench) {
  return { summary: texts(bench, summary, 1)[0], live: LIVE_EVENTS };
}

function texts({ seed }, kind, count) {
  const random = new Random(`${seed}/texts`);
  const vocabulary = makeVocabulary(random);
  return times(count, () => kind(random, vocabulary));
}
