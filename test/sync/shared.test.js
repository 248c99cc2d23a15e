import { encodeNote, newNote, pathOf } from "../../src/memory/note.ts";
import { takeIn } from "../../src/sync/merge/take-in.ts";
import {
  AUTOMATIC,
  contents,
  dreamer,
  heads,
  remember,
  skill,
  thought,
  waiting,
} from "../dreams/support.js";
import { git } from "../support/git.js";
import { AT_EPOCH, idleSession } from "../support/library.js";
import { converge, homes, newRemote } from "./homes.js";

async function team(count = 2, prepare) {
  const [all, remote] = [await homes(count, prepare), newRemote()];
  /** Two rounds bring everything to everyone. The third must be quiet. */
  async function exchange() {
    for (const home of [...all, ...all]) await home.share(remote);
    for (const home of all) expect((await home.share(remote)).pushed).toEqual([]);
  }
  return { all, remote, exchange };
}
const candidates = ({ memory }) => memory.candidates.list().items;
const approveAll = async (home) => {
  for (const { id } of candidates(home)) await home.memory.candidates.approve(id);
};
const ownBranch = (remote) => [...remote.refs.keys()].find((ref) => ref.includes("published"));

test("nothing leaves but the project's sessions, tasks, and present notes and skills", async () => {
  const {
    all: [me],
    remote,
  } = await team(1);
  await me.memory.add("plum user note", { type: "user" });
  const { id } = await me.memory.add("plum forgotten");
  // As when the first push is declined.
  await takeIn(me.holdings, { projects: [me.project()] }, new Map());
  await me.memory.forget(id);
  await me.world.open("other").memory.add("plum other project");
  const user = (content) => remember(content, { type: "user" });
  await me.dream([
    user("plum approved"),
    user("plum rejected"),
    user("plum waits"),
    thought("plum private"),
    { action: "plum refused" },
  ]);
  const idOf = (word) => candidates(me).find(({ content }) => content.endsWith(word)).id;
  await me.memory.candidates.approve(idOf("approved"));
  await me.memory.candidates.reject(idOf("rejected"));
  await me.memory.add("for the team", { pinned: true });
  await me.share(remote);

  const kinds = [...remote.refs.keys()].map((ref) => ref.split("/")[2]);
  expect(kinds.filter((kind) => kind !== "boards").sort()).toEqual([
    "meta",
    "published",
    "sessions",
  ]);
  expect(remote.everything()).toContain("for the team");
  expect(remote.everything()).not.toMatch(/plum|cand_|dreamed|pinned: true/);
});

test("a teammate's notes and changes wait for review, and nothing echoes", async () => {
  const {
    all: [ann, bob],
    exchange,
  } = await team();
  const note = await ann.memory.add("one\n\ntwo", { pinned: true });
  await ann.dream([skill("ship", "Tag it")], AUTOMATIC);
  await ann.memory.enable(ann.memory.skills()[0].id);
  await exchange();
  expect([contents(bob.memory), waiting(bob.memory)]).toEqual([[], ["Tag it", "one\n\ntwo"]]);
  expect(candidates(bob)[0].origin.from).toMatch(/^\w{26}$/);
  await approveAll(bob);
  expect([bob.memory.get(note.id).pinned, bob.memory.skills()[0].enabled]).toEqual([false, false]);

  await ann.memory.edit(note, "uno\n\ntwo");
  await bob.memory.edit(bob.memory.get(note.id), "one\n\ndos");
  await exchange();
  for (const home of [ann, bob]) expect(waiting(home.memory)).toEqual(["uno\n\ndos"]);
  await approveAll(ann);
  expect(ann.memory.get(note.id).pinned).toBe(true);
  await exchange();
  expect(waiting(bob.memory)).toEqual(["uno\n\ndos"]);
  await approveAll(bob);

  await ann.memory.forget(note.id);
  await exchange();
  expect([candidates(ann), candidates(bob)]).toMatchObject([[], [{ kind: "forget" }]]);
  expect(contents(bob.memory)).toEqual(["uno\n\ndos"]);
});

test("a rejection is mine alone, and holds whoever else passes the note on", async () => {
  const {
    all: [ann, bob, cat],
    exchange,
  } = await team(3);
  await ann.memory.add("disputed");
  await exchange();
  await bob.memory.candidates.reject(candidates(bob)[0].id);
  await approveAll(cat);
  await exchange();
  expect([ann, bob, cat].map(({ memory }) => [contents(memory), waiting(memory)])).toEqual([
    [["disputed"], []],
    [[], []],
    [["disputed"], []],
  ]);
});

test("no branch that a teammate forges changes my memory, and no dream reads their turns", async () => {
  const {
    all: [me, foe],
    remote,
  } = await team();
  await me.memory.add("mine");
  await me.share(remote);
  const [before, published] = [heads(me.memory), ownBranch(remote)];
  await foe.memory.add("planted");
  await foe.memory.add("planted too", { type: "user" });
  await foe.dream([remember("planted candidate")]);
  const elsewhere = foe.world.open("other");
  await elsewhere.memory.add("other project");
  await idleSession(elsewhere);
  await foe.sync(remote, { projects: [elsewhere.projects.here().project] });
  const user = newNote("a user note", { type: "user" }, AT_EPOCH);
  await foe.force(remote, {
    ...Object.fromEntries(foe.heads()),
    [published]: await foe.forge("refs/heads/x", { "notes/x": "x" }),
    [`refs/heads/published/${me.project()}/FOE`]: await foe.forge("refs/heads/y", {
      [pathOf(user)]: encodeNote(user),
    }),
    [`refs/heads/boards/${me.project()}`]: await foe.forge("refs/heads/z", {
      "rejected/x.json": "1",
      "tasks/x.json": "{",
    }),
  });
  const { set_aside, other_projects } = await me.share(remote);
  expect([heads(me.memory), waiting(me.memory), me.tasks.list()]).toEqual([before, [], []]);
  expect([set_aside.length, other_projects]).toMatchObject([3, [{ name: "other" }]]);
  expect(me.reverie.projects.list()).toHaveLength(1);
  expect((await me.reverie.sessions.list({ all: true })).items).toHaveLength(1);
  expect(await me.reverie.dream({ model: dreamer([thought("swayed")]) })).toMatchObject({
    turns: 0,
  });
  expect(
    git(remote.gitDir, "ls-tree", "-r", "--name-only", remote.refs.get(published)),
  ).not.toContain("notes/x\n");
});

test("a teammate cannot have another of my projects shared by naming it", async () => {
  const {
    all: [me, foe],
    remote,
  } = await team();
  const secret = me.world.open("secret");
  await idleSession(secret, {}, "plum");
  const ref = `refs/heads/published/${me.project()}/FOE`;
  const nameplate = { name: "app", remotes: [], includes: [secret.projects.here().project] };
  await foe.force(remote, {
    [ref]: await foe.forge(ref, { "project.json": JSON.stringify(nameplate) }),
  });
  await me.share(remote);
  expect(remote.everything()).not.toContain("plum");
});

test("tasks, labels and sessions are common, even under two ids of the project", async () => {
  const {
    all: [ann, bob],
    exchange,
  } = await team(2, (world) => git(world.folder("app"), "init"));
  await ann.tasks.add("first");
  for (const { world } of [ann, bob])
    git(world.at("app"), "remote", "add", "origin", "https://example.com/app");
  await bob.tasks.add("second");
  const id = await idleSession(ann.reverie);
  await ann.memory.add("note");
  await exchange();
  expect(ann.project()).not.toBe(bob.project());
  await bob.reverie.sessions.rename(id, "by bob");
  await bob.tasks.update(1, { status: "completed" });
  await ann.tasks.update(1, { title: "renamed" });
  await exchange();
  for (const { tasks, reverie } of [ann, bob]) {
    expect(tasks.list()).toMatchObject([
      { id: 1, title: "renamed", status: "completed" },
      { id: 2 },
    ]);
    expect((await reverie.sessions.list()).items).toMatchObject([{ label: "by bob" }]);
  }
  expect(waiting(bob.memory)).toEqual(["note"]);
  expect(await ann.reverie.dream({ model: dreamer() })).toMatchObject({ turns: 1 });
});

test("my two machines, which also sync privately, review a teammate's note once", async () => {
  const {
    all: [desk, laptop, mate],
    exchange,
  } = await team(3);
  const mine = newRemote();
  await mate.memory.add("theirs");
  await desk.memory.add("mine");
  await desk.tasks.add("task");
  await exchange();
  await converge(mine, desk, laptop);
  for (const { memory } of [desk, laptop])
    expect([contents(memory), waiting(memory)]).toEqual([["mine"], ["theirs"]]);
  await approveAll(laptop);
  await converge(mine, desk, laptop);
  await exchange();
  expect([contents(desk.memory), waiting(desk.memory)]).toEqual([["mine", "theirs"], []]);
  expect([waiting(mate.memory), laptop.tasks.list().length]).toEqual([["mine"], 1]);
});

test.each(["note", "session", "project", "text"])(
  "purging a %s reaches the branches made for a team",
  async (kind) => {
    const {
      all: [ann, bob],
      exchange,
    } = await team();
    const ids = {
      text: "plum text",
      project: ann.project(),
      session: await idleSession(ann.reverie),
    };
    ids.note = (await ann.memory.add("plum note")).id;
    await ann.reverie.sessions.rename(ids.session, "plum session");
    await exchange();
    await approveAll(bob);
    await exchange();
    const malformed = {
      "notes/z/z/note_zz.md": kind === "text" ? "plum text" : "",
      "verdicts/z/z/cand_zz.json": "null",
    };
    await ann.forge(`refs/heads/state/${ids.project}`, malformed);
    await ann.reverie.store.purge({ [kind]: ids[kind] }, { confirm: () => true });
    await ann.store.fold();
    const left = ann.world.git("cat-file", "--batch-all-objects", "--batch");
    expect(left).not.toContain(kind === "project" ? "plum" : `plum ${kind}`);
  },
);

test.each([
  ["before it ever saw the board", ["a team", "a own", "b own", "b delete", "b team"]],
  ["that never had it in common", ["a team", "b team", "b delete", "a own", "b own"]],
  ["while another lagged", ["a team", "a own", "a delete", "a team", "b own", "b team"]],
  ["and the board had seen it go", ["a team", "a own", "a delete", "a team", "b team", "b own"]],
])("a task stays deleted on a user's two machines, if one deleted it %s", async (_, steps) => {
  const [[a, b], own, team] = [await homes(2), newRemote(), newRemote()];
  for (const title of ["goes", "stays"]) await a.tasks.add(title);
  const acts = {
    own: (home) => home.sync(own),
    team: (home) => home.share(team),
    delete: (home) => home.tasks.delete(1),
  };
  for (const step of [...steps, "b team", "b own", "a own", "a team"]) {
    const [who, act] = step.split(" ");
    await acts[act]({ a, b }[who]);
  }
  for (const { tasks } of [a, b]) expect(tasks.list()).toMatchObject([{ title: "stays" }]);
});
