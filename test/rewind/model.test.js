import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { newWorld } from "../support/library.js";
import { edit, putFiles, read, shell, write } from "../tools/support.js";
import { FOLDER, promptsOf, treeOf, turnOf } from "./support.js";

const PLAIN = ["a", "b", "d", "d/a", "d/e", "d/e/a"];
const ODD = ["git~1", ".gitmodules", "two\nlines", "d/\xff\xfe", "-r %private", "caf\xc3\xa9/*"];

const place = fc.oneof(fc.constantFrom(...PLAIN), fc.constantFrom(...PLAIN, ...ODD));
const change = fc.record({
  kind: fc.constantFrom("text", "text", "binary", "folder", "link", "move", "remove", "chmod"),
  path: place,
  pick: fc.nat(30),
});
const toolCall = fc.record({
  kind: fc.constantFrom("write_file", "edit_file"),
  path: fc.constantFrom(...PLAIN, "git~1", "café/*"),
});
const options = fc.record({
  only: fc.constantFrom(undefined, undefined, undefined, "files", "conversation"),
  force: fc.boolean(),
  dryRun: fc.constantFrom(false, false, false, false, true),
});
const weighted = (weight, type, fields) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...fields }),
});
const action = fc.oneof(
  weighted(4, "command", { changes: fc.array(change, { minLength: 1, maxLength: 3 }) }),
  weighted(2, "tool", { call: toolCall }),
  weighted(3, "outside", { change }),
  weighted(4, "rewind", { pick: fc.nat(30), options }),
  weighted(3, "redo", { options }),
  weighted(1, "restart", {}),
);

const octal = (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`;
const word = (bytes) => `"$(printf './${bytes.replace(/[^]/g, octal)}')"`;
const ancestorsOf = (path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
const isBelow = (path, folder) => path.startsWith(`${folder}/`);
const isFile = (entry) => entry !== undefined && entry !== FOLDER;
const filesOf = (tree) => Object.fromEntries(Object.entries(tree).filter(([, it]) => isFile(it)));
const shown = (paths) => paths.map((path) => Buffer.from(path, "latin1").toString()).sort();
const isUndone = (story) => !story || story[0].from === story.at(-1).to;
const differences = (a, b) => Object.keys({ ...a, ...b }).filter((path) => a[path] !== b[path]);

/** A command that makes `change` in `tree`, and goes through no link. */
function commandFor({ kind, path, pick }, tree, stamp) {
  const existing = Object.keys(tree).sort();
  const source = existing[pick % existing.length] ?? "missing";
  const [from, to] = [word(source), word(path)];
  const folders = ancestorsOf(path).map(word);
  const clear = [
    ...folders.map((it) => `[ -d ${it} ] && [ ! -L ${it} ] || { rm -f ${it}; mkdir ${it}; }`),
    `rm -rf ${to}`,
  ].join("; ");
  const isReal = [...ancestorsOf(source), source].map((it) => `[ ! -L ${word(it)} ]`).join(" && ");
  return {
    text: `${clear}; echo 'v${stamp} end' > ${to}`,
    binary: `${clear}; printf '\\0\\377\\r\\n${stamp}' > ${to}`,
    folder: `${clear}; mkdir ${to}`,
    link: `${clear}; ln -s ${pick % 2 ? '"$OUTSIDE"' : `nowhere${stamp}`} ${to}`,
    move: `${clear}; ${isReal} && mv -T ${from} ${to}`,
    remove: `${isReal} && rm -rf ${from}`,
    chmod: `${isReal} && [ -f ${from} ] && chmod ${[755, 644, 600, 700][pick % 4]} ${from}`,
  }[kind];
}

/** Knows the disk only by reading it whole after each step, and who took that step. */
class Model {
  /** `{before, after, by}`, oldest first. `by` is `turn`, `jump` or `other`. */
  steps = [];
  /** The turns in the conversation, and the rewinds to take back. Each has the step it began at. */
  turns = [];
  redos = [];

  constructor(tree) {
    this.tree = tree;
  }

  saw(after, by) {
    this.steps.push({ before: this.tree, after, by });
    this.tree = after;
  }

  /** The session's changes to each path since it last had it as it found it. */
  storiesSince(step) {
    const stories = new Map();
    for (const { before, after, by } of this.steps.slice(step).filter(({ by }) => by !== "other")) {
      for (const path of differences(before, after)) {
        const earlier = isUndone(stories.get(path)) ? [] : stories.get(path);
        stories.set(path, [...earlier, { from: before[path], to: after[path], by }]);
      }
    }
    for (const [path, story] of stories)
      if (isUndone(story) && this.tree[path] !== story[0].from) stories.delete(path);
    return stories;
  }

  /** The files after going back to `step`, and the paths at which that loses someone else's work. */
  back(step) {
    const stories = this.storiesSince(step);
    const tree = { ...this.tree };
    // Deepest first, so that a file wins over what was later put below it.
    for (const path of [...stories.keys()].sort().reverse()) {
      const [{ from }] = stories.get(path);
      tree[path] = from;
      if (from === undefined) continue;
      for (const folder of ancestorsOf(path)) tree[folder] = FOLDER;
      for (const other of Object.keys(tree))
        if (isFile(from) && isBelow(other, path)) delete tree[other];
    }
    const files = filesOf(tree);
    const changed = differences(filesOf(this.tree), files);
    const isOwnWork = (path) => {
      const story = stories.get(path);
      if (!story || story.at(-1).to !== this.tree[path]) return false;
      const [{ from: first }] = story;
      const derived = new Set([first]);
      for (const [index, { from, to, by }] of story.entries()) {
        const isFromEarlier = by === "jump" && story.slice(0, index).every((it) => it.from !== to);
        if (derived.has(from) || isFromEarlier) derived.add(to);
      }
      return derived.has(this.tree[path]) && (!isFile(first) || first === files[path]);
    };
    return { files, changed, lost: changed.filter((path) => !isOwnWork(path)) };
  }

  /** What others have changed since `step`. */
  disturbedSince(step) {
    const theirs = this.steps.slice(step).filter(({ by }) => by === "other");
    return theirs.flatMap(({ before, after }) => differences(before, after));
  }
}

test("any mix of edits, commands, outside changes, rewinds and redos matches a model", async () => {
  const world = newWorld();
  const outside = world.folder("outside");
  putFiles(outside, { a: "not ours", "e/a": "nor this" });
  const untouched = treeOf(outside);
  const seen = new Set();
  let [runs, stamp] = [0, 0];

  async function check(actions) {
    const folder = `app${++runs}`;
    const root = world.folder(folder);
    putFiles(root, { a: "first a end", b: "first b end", "d/a": "first d/a end" });
    const model = new Model(treeOf(root));
    let reverie = world.open(folder);
    let session = await reverie.sessions.create();

    const script = (changes) =>
      [
        `OUTSIDE='${outside}'`,
        ...changes.map((it) => commandFor(it, model.tree, ++stamp)),
        "true",
      ].join("\n");

    async function turn(calls) {
      const [prompt, step] = [`Turn ${++stamp}`, model.steps.length];
      const node = await turnOf(reverie, session, calls, { prompt });
      model.turns = [...model.turns, { prompt, node, step }];
      model.redos = [];
      model.saw(treeOf(root), "turn");
    }

    /** Checks one rewind or redo to `step`, and says whether it took place. */
    async function travel(go, step, { only, force, dryRun }) {
      const hasFiles = only !== "conversation";
      const from = hasFiles ? step : model.steps.length;
      const { files, changed, lost } = model.back(from);
      const disturbed = model.disturbedSince(from);
      const outcome = await go().catch((error) => {
        if (error.code !== "CONFLICT") throw error;
        return { ...error.details, isRefused: true };
      });
      const { conflicts, restored, deleted, isRefused = false } = outcome;

      expect(conflicts).toEqual(expect.arrayContaining(shown(lost)));
      const explained = shown(disturbed.flatMap((path) => [path, ...ancestorsOf(path), ...lost]));
      expect(explained).toEqual(expect.arrayContaining(conflicts));
      expect(isRefused).toBe(conflicts.length > 0 && !force && !dryRun);
      if (!isRefused) {
        expect(restored.toSorted()).toEqual(shown(changed.filter((path) => path in files)));
        expect(deleted.toSorted()).toEqual(shown(changed.filter((path) => !(path in files))));
      }
      if (changed.length > 0)
        seen.add(isRefused ? "refused" : dryRun ? "dry" : conflicts.length ? "forced" : "clean");

      const now = treeOf(root);
      if (isRefused || dryRun) {
        expect(now).toEqual(model.tree);
        return false;
      }
      expect(filesOf(now)).toEqual(files);
      if (disturbed.length === 0) expect(now).toEqual(model.steps[from]?.before ?? model.tree);
      model.saw(now, "jump");
      return true;
    }

    const perform = {
      command: ({ changes }) => turn([shell(script(changes))]),
      tool: ({ call: { kind, path } }) =>
        turn([
          read(path),
          kind === "write_file"
            ? write(path, `w${++stamp} end`)
            : edit(path, "end", `${++stamp} end`),
        ]),
      outside({ change }) {
        execFileSync("sh", ["-c", script([change])], { cwd: root, stdio: "ignore" });
        model.saw(treeOf(root), "other");
      },
      async rewind({ pick, options }) {
        const { turns, steps } = model;
        if (turns.length === 0) return;
        const index = pick % turns.length;
        const { node, step } = turns[index];
        const redo = { turns, step: steps.length, only: options.only };
        if (!(await travel(() => reverie.rewind(session, { ...options, node }), step, options)))
          return;
        model.redos.push(redo);
        if (options.only !== "files") model.turns = turns.slice(0, index);
      },
      async redo({ options: { force, dryRun } }) {
        const go = () => reverie.redo(session, { force, dryRun });
        if (model.redos.length === 0)
          return expect(go()).rejects.toMatchObject({ code: "NOT_FOUND" });
        const { turns, step, only } = model.redos.at(-1);
        if (!(await travel(go, step, { only, force, dryRun }))) return;
        seen.add("redone");
        model.redos.pop();
        model.turns = turns;
      },
      async restart() {
        await reverie.close();
        reverie = world.open(folder);
        session = await reverie.sessions.resume(session.id);
      },
    };

    for (const action of actions) {
      await perform[action.type](action);
      expect(promptsOf(session)).toEqual(model.turns.map(({ prompt }) => prompt));
      expect(session.turns).toBe(model.turns.length);
      expect(treeOf(outside)).toEqual(untouched);
    }
    const seqs = [...session.read().events()].map(({ seq }) => seq);
    expect(seqs).toEqual(seqs.map((_, index) => index + 1));
    await reverie.close();
  }

  const actions = fc.array(action, { minLength: 12, maxLength: 30, size: "max" });
  await fc.assert(fc.asyncProperty(actions, check), { seed: 4, numRuns: 40, endOnFailure: true });
  expect([...seen].sort()).toEqual(["clean", "dry", "forced", "redone", "refused"]);
}, 120_000);
