import { encodeNote, newNote, pathOf } from "../../src/memory/note.ts";
import { takeIn } from "../../src/sync/merge/take-in.ts";
import {
  activeParts,
  addPart,
  AUTOMATIC,
  contents,
  dreamer,
  privateNotes,
  remember,
  retire,
  skill,
  thought,
  waiting,
} from "../dreams/support.js";
import { AT_EPOCH, failure, idleSession } from "../support/library.js";
import { converge, cross, homes, newRemote } from "./homes.js";

/** Two homes that both have one note. */
async function pair(text = "one\n\ntwo\n\nthree", options = {}) {
  const [[a, b], remote] = [await homes(2), newRemote()];
  const note = await a.memory.add(text, options);
  await converge(remote, a, b);
  return { a, b, note, remote, settle: () => converge(remote, a, b) };
}
const edit = ({ memory }, { id }, text, options) => memory.edit(memory.get(id), text, options);
const firstCandidate = ({ memory }) => memory.candidates.list().items[0];

test("edits to different lines merge, and each line is blamed on its own edit", async () => {
  const { a, b, note, settle } = await pair();
  await b.memory.search("two");
  await edit(a, note, "uno\n\ntwo\n\nthree");
  await edit(b, note, "one\n\ntwo\n\ntres");
  await b.memory.pin(note.id);
  await settle();

  expect(b.memory.get(note.id)).toMatchObject({ content: "uno\n\ntwo\n\ntres", pinned: true });
  expect((await b.memory.search("uno")).items).toHaveLength(1);
  const history = a.memory.history({ note: note.id }).items;
  expect(history.map(({ kind }) => kind)).toEqual(["sync", "pin", "edit", "edit", "add"]);
  const [sync, , second, first, add] = history.map(({ revision }) => revision);
  const blamed = a.memory.blame(note.id).map(({ revision }) => revision.revision);
  expect(blamed).toEqual([first, add, add, add, second]);
  expect(a.memory.diff(second)).toMatchObject([{ after: { content: "uno\n\ntwo\n\ntres" } }]);
  await expect(a.memory.revert(sync)).rejects.toEqual(failure("INVALID_INPUT", "sync"));
  await a.memory.revert(second);
  expect(contents(a.memory)).toEqual(["uno\n\ntwo\n\nthree"]);
});

test("unrelated histories join alike on both sides, and a sync that only passed a note on is not in its history", async () => {
  const [a, b] = await homes(2);
  const note = await a.memory.add("from a");
  await b.memory.add("from b");
  await a.memory.add("tabs", { type: "user" });
  await b.memory.add("spaces", { type: "user" });
  await cross(a, b);
  expect(a.heads()).toEqual(b.heads());
  expect(contents(b.memory)).toEqual(["from a", "from b", "spaces", "tabs"]);
  expect(b.memory.history({ note: note.id }).items).toMatchObject([{ kind: "add" }]);
});

test.each(["project", "user"])(
  "in a conflict the later %s note stands, and the other waits",
  async (type) => {
    const { a, b, note, settle } = await pair("port 80", { type, pinned: true });
    await edit(a, note, "port 81");
    await edit(b, note, "port 82");
    const reports = await cross(a, b);
    expect(a.heads()).toEqual(b.heads());
    expect(reports[0].candidates).toMatchObject([{ cause: "conflict", description: "port 81" }]);
    expect([contents(a.memory), waiting(a.memory)]).toEqual([["port 82"], ["port 81"]]);
    expect(firstCandidate(a)).toMatchObject({ origin: { from: "conflict" }, conflicts: [] });

    await a.memory.candidates.approve(firstCandidate(a).id);
    await settle();
    expect([contents(b.memory), waiting(b.memory)]).toEqual([["port 81"], []]);
  },
);

test("a description that lost is put to review too", async () => {
  const { a, b, note, settle } = await pair("text");
  await edit(a, note, "text", { description: "first" });
  await edit(b, note, "text", { description: "second" });
  await settle();
  expect([a.memory.get(note.id).description, firstCandidate(a).description]).toEqual([
    "second",
    "first",
  ]);
});

test("a forgotten note stays forgotten, and an edit of it waits", async () => {
  const { a, b, note, settle } = await pair("old");
  const pinned = await a.memory.add("only pinned");
  await settle();
  for (const { id } of [note, pinned]) await a.memory.forget(id);
  await edit(b, note, "new");
  await b.memory.pin(pinned.id);
  await settle();
  expect([contents(b.memory), waiting(b.memory)]).toEqual([[], ["new"]]);
});

test("a note that both approved and one forgot does not come back", async () => {
  const { a, b, settle } = await pair("kept");
  await a.dream([remember("twice")]);
  await settle();
  const { id, changes } = firstCandidate(a);
  for (const { memory } of [a, b]) await memory.candidates.approve(id);
  await a.memory.forget(changes[0].id);
  await settle();
  expect([contents(b.memory), waiting(b.memory)]).toEqual([["kept"], []]);
  expect(b.memory.history({ kind: "propose" }).items).toHaveLength(1);
});

test("after a criss-cross, what each side then undid stays undone", async () => {
  const [[a, b, c], left, right] = [await homes(3), newRemote(), newRemote()];
  const [x, y] = [await a.memory.add("x"), await b.memory.add("y")];
  await a.sync(left);
  await b.sync(right);
  await c.sync(left);
  await c.memory.add("z");
  await c.sync(left);
  // Two different merges, each of which has both x and y behind it.
  await a.sync(right);
  await b.sync(left);
  await a.memory.forget(y.id);
  await b.memory.forget(x.id);
  await Promise.all([a, b].map(({ store }) => store.fold()));
  const tips = [a, b].map((home) => home.memory.status()[0].revision);
  await converge(left, a, b);
  await a.store.fold();
  expect(a.world.git("merge-base", "--all", ...tips).split("\n")).toHaveLength(2);
  expect([contents(a.memory), waiting(a.memory)]).toEqual([["z"], []]);
});

test("a settled candidate never comes back, and an approval beats a rejection", async () => {
  const { a, b, remote, settle } = await pair("kept");
  const { session } = await a.dream([remember("withdrawn")]);
  await a.dream([remember("rejected"), remember("disputed")]);
  await settle();
  const stale = { ...remote, refs: new Map(remote.refs) };
  const idOf = (text) =>
    b.memory.candidates.list().items.find(({ content }) => content === text).id;
  const disputed = idOf("disputed");
  await a.memory.retract(session);
  for (const text of ["rejected", "disputed"]) await a.memory.candidates.reject(idOf(text));
  await b.memory.candidates.approve(disputed);
  const outcomes = (await settle()).flatMap(({ decided }) => decided.map(({ outcome }) => outcome));
  expect(outcomes).toEqual([`${disputed} was both approved and rejected. The approval stands.`]);
  await a.sync(stale);
  expect([contents(a.memory), waiting(a.memory)]).toEqual([["disputed", "kept"], []]);
  expect(a.memory.candidates.get(disputed).state).toBe("approved");
  expect([...stale.refs.keys()].filter((ref) => ref.includes("dreams"))).toEqual([]);
});

test("dreams of two machines merge, and either can be undone from the other", async () => {
  const { a, b, settle } = await pair("kept");
  const ours = await a.dream(
    [remember("a's"), thought("a thought"), skill("ship", "Tag it")],
    AUTOMATIC,
  );
  const theirs = await b.dream([remember("b's"), thought("b thought")], AUTOMATIC);
  await settle();
  expect(privateNotes(a.memory)).toEqual(["a thought", "b thought"]);
  expect(b.memory.skills()).toHaveLength(1);

  const { revision } = await a.memory.undoDream({ dream: theirs.dream });
  await b.memory.undoDream({ dream: theirs.dream });
  await settle();
  expect(contents(b.memory)).toEqual(["a's", "kept"]);
  await b.memory.revert(revision);
  expect(await b.memory.undoDream()).toMatchObject({ dream: theirs.dream });
  await b.memory.retract(ours.session);
  expect([contents(b.memory), privateNotes(b.memory), b.memory.skills()]).toEqual([
    ["kept"],
    [],
    [],
  ]);
});

test("merged membership keeps its rules", async () => {
  const { a, b, settle } = await pair();
  const idOf = (name) => a.memory.parts.list("ifs").find((part) => part.name === name).id;
  const dream = async ({ reverie }, steps) => {
    await idleSession(reverie, { mode: "ifs" });
    await reverie.dream({ model: dreamer(steps), mode: "ifs" });
  };
  const [responder, restorer] = ["Responder", "Restorer"].map(idOf);
  await dream(a, { Self: [addPart("Scout", "manager")], Responder: [retire(responder)] });
  await dream(b, { Self: [addPart("Scout", "exile")], Restorer: [retire(restorer)] });
  const decided = (await settle()).flatMap((report) => report.decided);
  const names = activeParts(a.memory, "ifs").filter((name) => /Scout|Res/.test(name));
  expect(names).toEqual(["Responder", "Scout"]);
  expect(decided).toHaveLength(2);
});

test("what arrives malformed is set aside, and breaks no later command", async () => {
  const { a, b, note, remote } = await pair("good");
  const ref = `refs/heads/memory/${a.project()}`;
  const [fine, user] = [
    newNote("fine", {}, AT_EPOCH),
    newNote("not of this branch", { type: "user" }, AT_EPOCH),
  ];
  const files = {
    [pathOf(note)]: "no front matter",
    [pathOf(fine)]: encodeNote(fine),
    [pathOf(user)]: encodeNote(user),
    "notes/z/z/note_zz.md": '---\nid: "../x"\n---\n\ntext\n',
    "parts/solo/members.json": '{"edition":1,"parts":[null]}',
  };
  const tip = await a.forge(ref, files, {
    Order: "soon",
    Kind: "revert",
    Dream: "dream_x",
    Reverts: "0".repeat(40),
  });
  await a.force(remote, { [ref]: tip, "refs/heads/dreams/cand_x": tip });
  const { set_aside, deferred } = await b.sync(remote);
  expect([set_aside.length, deferred]).toMatchObject([4, [{ branch: "dreams/cand_x" }]]);
  expect([contents(b.memory), waiting(b.memory)]).toEqual([["fine", "good"], []]);
  for (const { revision } of b.memory.history().items) b.memory.revision(revision);
  for (const { id } of [note, fine]) expect(b.memory.blame(id)).toHaveLength(1);
  expect(await b.memory.retract("ses_none")).toEqual([]);
  expect(activeParts(b.memory, "solo")).toEqual(["reverie"]);
});

test("a merge reads what changed, however much memory and history there is", async () => {
  const { a, b, note, remote, settle } = await pair("port 80");
  await Promise.all(Array.from({ length: 400 }, (_, count) => a.memory.add(`note ${count}`)));
  await settle();
  await edit(a, note, "port 81");
  await edit(b, note, "port 82");
  await a.sync(remote);
  const { read } = b.store;
  const seen = new Set();
  b.store.read = (oid) => (seen.add(oid), read.call(b.store, oid));
  expect((await b.sync(remote)).candidates).toHaveLength(1);
  expect(seen.size).toBeLessThan(60);
});

test("a note that is added during a merge is kept, and a second merge writes nothing", async () => {
  const { a, b, remote } = await pair("old");
  await a.memory.add("theirs");
  await b.memory.add("ours");
  await a.sync(remote);
  const { transact } = b.store;
  b.store.transact = async (build) => {
    b.store.transact = transact;
    await b.memory.add("meanwhile");
    return b.store.transact(build);
  };
  await b.sync(remote);
  expect(contents(b.memory)).toEqual(["meanwhile", "old", "ours", "theirs"]);
  const before = b.store.snapshot().list("refs/");
  await takeIn(b.holdings, { projects: null }, remote.refs);
  expect(b.store.snapshot().list("refs/")).toEqual(before);
});
