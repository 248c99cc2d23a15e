import fc from "fast-check";
import { failure } from "../support/library.js";
import { forget, newProject, remember, revise } from "./support.js";

const pick = (items, n) => items[n % items.length];
/** A note is one line and a pin, as in `word7 pinned`, so that versions compare with `===`. */
const versionOf = ({ content, pinned }) => (pinned ? `${content} pinned` : content);
const isPinned = (version) => version?.endsWith(" pinned") ?? false;

/** Does each step to a real store and to a plain model of it, which predicts every outcome. */
class Simulation {
  project = newProject();
  memory = this.project.memory;
  notes = new Map();
  /** Each has the changes that were `merged`, the candidates in its `queue`, and its `undo`. */
  dreams = [];
  words = 0;
  tally;

  constructor(tally) {
    this.tally = tally;
  }

  fresh = () => `word${++this.words}`;
  pickNote = (n) => pick([...this.notes.keys()], n);
  queued = () => this.dreams.flatMap((dream) => dream.queue.map((change) => ({ dream, change })));

  set(id, version) {
    if (version === undefined) this.notes.delete(id);
    else this.notes.set(id, version);
  }

  /** Expects `action` to succeed just if it `isAllowed`. */
  async attempt(name, isAllowed, action) {
    this.tally.add(isAllowed ? name : `${name} refused`);
    if (isAllowed) return action();
    await expect(action()).rejects.toEqual(failure("CONFLICT"));
    return undefined;
  }

  async add({ flag }) {
    const content = this.fresh();
    this.set((await this.memory.add(content, { type: flag ? "user" : "project" })).id, content);
  }

  async edit({ n }) {
    const [id, content] = [this.pickNote(n), this.fresh()];
    if (!id) return;
    await this.memory.edit(this.memory.get(id), content);
    this.set(id, versionOf({ content, pinned: isPinned(this.notes.get(id)) }));
  }

  async forget({ n }) {
    const id = this.pickNote(n);
    if (id) this.set((await this.memory.forget(id)).id, undefined);
  }

  async pin({ n, flag: pinned }) {
    const id = this.pickNote(n);
    if (!id) return;
    await this.memory.pin(id, pinned);
    this.set(id, versionOf({ content: this.notes.get(id).split(" ")[0], pinned }));
  }

  async dream({ n, flag: isAutomatic, change, during }) {
    const [id, content] = [this.pickNote(n), this.fresh()];
    const seen = new Map(this.notes);
    const script = [remember(this.fresh()), remember(this.fresh(), { type: "user" })];
    if (id) script.push(change === "forget" ? forget(id) : revise(id, content));
    const { dream: name, candidates } = await this.project.dream(script, {
      writeMode: isAutomatic ? "automatic" : "review",
      meanwhile: () => this.run(during),
    });
    expect(candidates.length).toBeGreaterThanOrEqual(2);
    const queue = candidates.map(({ id: candidate, changes: [{ id }] }, at) => {
      expect(isPinned(seen.get(id))).toBe(false);
      return { candidate, id, from: seen.get(id), to: script[at].content };
    });
    const dream = { name, queue, merged: [], undo: undefined };
    this.dreams.push(dream);
    for (const each of isAutomatic ? queue : []) if (this.fits(each)) this.merge(dream, each);
  }

  fits({ id, from, to }) {
    return [from, to].includes(this.notes.get(id));
  }

  merge(dream, change) {
    dream.queue = dream.queue.filter((other) => other !== change);
    if (this.notes.get(change.id) !== change.to) dream.merged.push(change);
    this.set(change.id, change.to);
  }

  async approve({ n }) {
    const { dream, change } = pick(this.queued().reverse(), n) ?? {};
    if (!dream) return;
    const approve = () => this.memory.candidates.approve(change.candidate);
    if (await this.attempt("approve", !dream.undo && this.fits(change), approve))
      this.merge(dream, change);
  }

  async reject({ n }) {
    const { dream, change } = pick(this.queued(), n) ?? {};
    if (!dream) return;
    await this.memory.candidates.reject(change.candidate);
    dream.queue = dream.queue.filter((other) => other !== change);
  }

  async undo({ n, flag: keepEdits }) {
    const dream = pick(this.dreams, n);
    if (!dream) return;
    const intact = dream.merged.filter(({ id, to }) => this.notes.get(id) === to);
    const isEdited = dream.merged.some((change) => this.notes.has(change.id) && !this.fits(change));
    const undo = () => this.memory.undoDream({ dream: dream.name, keepEdits });
    const report = await this.attempt("undo", !dream.undo && (keepEdits || !isEdited), undo);
    if (!report) return;
    dream.undo = { revision: report.revision, reversed: intact };
    for (const { id, from } of intact) this.set(id, from);
  }

  async revertUndo({ n }) {
    const dream = pick(
      this.dreams.filter(({ undo }) => undo),
      n,
    );
    if (!dream) return;
    const { revision, reversed } = dream.undo;
    // A revert, unlike a dream, is the user's own act, and so a pin alone does not stop it.
    const lineOf = (id) => this.notes.get(id)?.split(" ")[0];
    const isAllowed = reversed.every(({ id, from, to }) =>
      from === undefined
        ? [undefined, to].includes(this.notes.get(id))
        : [from, to].includes(lineOf(id)),
    );
    if (!(await this.attempt("revert", isAllowed, () => this.memory.revert(revision)))) return;
    dream.undo = undefined;
    for (const { id, to } of reversed)
      this.set(id, to && versionOf({ content: to, pinned: isPinned(this.notes.get(id)) }));
  }

  async run(steps) {
    for (const step of steps) {
      await this[step.name](step);
      this.check(this.memory);
    }
  }

  check(memory) {
    const { items } = memory.list({ limit: 0 });
    expect(new Map(items.map((note) => [note.id, versionOf(note)]))).toEqual(this.notes);
    const queue = this.queued().filter(({ dream }) => !dream.undo);
    expect(new Set(memory.candidates.list({ limit: 0 }).items.map(({ id }) => id))).toEqual(
      new Set(queue.map(({ change }) => change.candidate)),
    );
  }
}

const choices = { n: fc.nat(6), flag: fc.boolean() };
const NAMES = [
  "add",
  "edit",
  "edit",
  "forget",
  "pin",
  "approve",
  "approve",
  "reject",
  "undo",
  "undo",
  "revertUndo",
];
const plainStep = fc.record({ name: fc.constantFrom(...NAMES), ...choices });
const dreamStep = fc.record({
  name: fc.constant("dream"),
  ...choices,
  change: fc.constantFrom("revise", "forget"),
  during: fc.array(plainStep, { maxLength: 3 }),
});
const step = fc.oneof({ arbitrary: plainStep, weight: 5 }, { arbitrary: dreamStep, weight: 1 });

test("no interleaving of notes, dreams, verdicts and undos loses a note", async () => {
  const tally = new Set();
  await fc.assert(
    fc.asyncProperty(
      fc.array(step, { minLength: 1, maxLength: 60, size: "max" }),
      async (steps) => {
        const simulation = new Simulation(tally);
        const { world } = simulation.project;
        await simulation.run(steps);
        await world.close();
        simulation.check(world.open().memory);
      },
    ),
    { seed: 25, numRuns: 30 },
  );
  expect([...tally].sort()).toEqual(
    ["approve", "revert", "undo"].flatMap((name) => [name, `${name} refused`]),
  );
});
