import fc from "fast-check";
import { failure, idleSession, idsOf, newWorld } from "../support/library.js";

const POEM = "one\ntwo\nthree\nfour\nfive";
const latest = (memory) => memory.history().items[0];

test("an edit keeps what someone else changed meanwhile in other lines", async () => {
  const { memory } = newWorld().open();
  const note = await memory.add(POEM);
  await memory.edit(note, POEM.replace("one", "ONE"));
  await memory.pin(note.id);

  const merged = await memory.edit(note, POEM.replace("five", "FIVE"));
  const content = "ONE\ntwo\nthree\nfour\nFIVE";
  expect(merged).toMatchObject({ content, description: "ONE two three four FIVE", pinned: true });
  expect(memory.get(note.id)).toEqual(merged);
});

test("an edit of the same lines, or of a forgotten note, is refused and changes nothing", async () => {
  const { memory } = newWorld().open();
  const note = await memory.add(POEM);
  await memory.edit(note, POEM.replace("two", "2"));
  await expect(memory.edit(note, POEM.replace("two", "II"))).rejects.toEqual(
    failure("CONFLICT", "same lines"),
  );
  await memory.forget(note.id);
  await expect(memory.edit(note, "back")).rejects.toEqual(failure("CONFLICT", "forgotten"));
  expect(memory.history().items.map(({ kind }) => kind)).toEqual(["forget", "edit", "add"]);
});

test("what changes nothing makes no revision", async () => {
  const { memory } = newWorld().open();
  const note = await memory.add(POEM);
  await memory.edit(note, `${POEM}\r\n`);
  await memory.pin(note.id, false);
  expect(memory.history().items).toHaveLength(1);
});

test("a revert undoes one revision, keeps the later ones, and can itself be reverted", async () => {
  const { memory } = newWorld().open();
  const note = await memory.add(POEM);
  const first = await memory.edit(note, POEM.replace("one", "ONE"));
  const target = latest(memory);
  await memory.edit(first, first.content.replace("five", "FIVE"));

  const undoing = await memory.revert(target.revision.slice(0, 8));
  expect(undoing).toMatchObject({ kind: "revert", reverts: target.revision, note: note.id });
  expect(memory.get(note.id).content).toBe(POEM.replace("five", "FIVE"));
  await expect(memory.revert(target.revision)).rejects.toEqual(
    failure("CONFLICT", "already undone"),
  );
  await memory.revert(undoing.revision);
  expect(memory.get(note.id).content).toBe("ONE\ntwo\nthree\nfour\nFIVE");
});

test("a revert brings back a forgotten note, and never removes one that was edited since", async () => {
  const { memory } = newWorld().open();
  const note = await memory.add("kept", { type: "user" });
  const added = latest(memory);
  await memory.forget(note.id);
  await memory.revert(latest(memory).revision);
  expect(memory.get(note.id)).toEqual(note);

  await memory.edit(note, "improved");
  await expect(memory.revert(added.revision)).rejects.toEqual(failure("CONFLICT", note.id));
  expect(memory.get(note.id).content).toBe("improved");
});

test("retracting a session withdraws what it taught everywhere, and nothing else", async () => {
  const world = newWorld();
  const [here, there] = [world.open("here"), world.open("there")];
  const session = await idleSession(there);
  const taught = [
    await there.memory.add("a", { session }),
    await there.memory.add("b", { session, type: "user" }),
  ];
  const other = await there.memory.add("c");

  expect(new Set(await here.memory.retract(session))).toEqual(new Set(taught));
  expect(idsOf(there.memory.list())).toEqual([other.id]);
  expect(there.memory.history({ session, kind: "retract" }).items).toHaveLength(2);
  expect(await here.memory.retract(session)).toEqual([]);
});

test("history, diff, blame and `at` tell one note's story", async () => {
  const { memory } = newWorld().open();
  const note = await memory.add("one\ntwo");
  const added = latest(memory);
  const unrelated = await memory.add("unrelated");
  const edited = await memory.edit(note, "one\n2\nthree");
  const edit = latest(memory);
  await memory.pin(note.id);

  expect(memory.blame(note.id).map(({ line, revision }) => [line, revision])).toEqual([
    ["one", added],
    ["2", edit],
    ["three", edit],
  ]);
  expect(memory.revision(edit.revision).changes).toEqual([
    { id: note.id, before: note, after: edited },
  ]);
  expect(new Set(memory.diff(added.revision, edit.revision).map(({ id }) => id))).toEqual(
    new Set([note.id, unrelated.id]),
  );

  await memory.forget(note.id);
  expect(memory.get(note.id, { at: added.revision })).toEqual(note);
  expect(memory.diff(edit.revision)).toEqual([{ id: note.id, before: edited, after: null }]);
  const kinds = memory.history({ note: note.id.slice(0, 12) }).items.map(({ kind }) => kind);
  expect(kinds).toEqual(["forget", "pin", "edit", "add"]);
});

test("however edits, pins, forgetting and reverts interleave, reverting them all in turn restores memory", async () => {
  const step = fc.tuple(
    fc.constantFrom("add", "edit", "stale edit", "pin", "forget", "revert"),
    fc.nat(99),
    fc.nat(4),
  );
  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 14, size: "max" }),
    async (steps) => {
      const { memory } = newWorld().open();
      const seen = [await memory.add(POEM)];
      const states = new Map([[latest(memory).revision, memory.list().items]]);
      for (const [action, pick, row] of steps) {
        const from = (items) => items[pick % items.length];
        const stale = from(seen);
        const reworded = (note) =>
          note.content.split("\n").with(row, `new ${states.size}`).join("\n");
        const actions = {
          add: async () => seen.push(await memory.add(POEM)),
          edit: async () => memory.edit(memory.get(stale.id), reworded(memory.get(stale.id))),
          "stale edit": () => memory.edit(stale, reworded(stale)),
          pin: () => memory.pin(stale.id, row % 2 === 0),
          forget: () => memory.forget(stale.id),
          revert: () => memory.revert(from([...states.keys()])),
        };
        await actions[action]().catch((error) =>
          expect(["CONFLICT", "NOT_FOUND"]).toContain(error.code),
        );
        states.set(latest(memory).revision, memory.list().items);
      }
      for (const [revision, notes] of [...states].reverse()) {
        expect(memory.list().items).toEqual(notes);
        await memory.revert(revision);
      }
      expect(memory.list().items).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 25 });
});

test("blame sees past a forgetting that was reverted", async () => {
  const { memory } = newWorld().open();
  const note = await memory.add("one");
  const added = latest(memory);
  await memory.forget(note.id);
  await memory.revert(latest(memory).revision);
  expect(memory.blame(note.id)).toEqual([{ line: "one", revision: added }]);
});
