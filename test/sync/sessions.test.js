import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ReverieSession } from "../../src/adapters/openai-agents/index.ts";
import { readCounter } from "../../src/sessions/counter.ts";
import { markDreamed, undreamed } from "../../src/sessions/dreamed.ts";
import { readTip, restate } from "../../src/sessions/log/branch.ts";
import { commitFiles } from "../../src/store/branch.ts";
import * as pi from "../importers/support.js";
import { turnOf } from "../rewind/support.js";
import { failure, said } from "../support/library.js";
import { cross, machines, refOf } from "./machines.js";

/** A session that `a` began, and that all the others have. */
async function shared(count = 2) {
  const [a, ...others] = await machines(count);
  const id = await a.say(undefined, "start", { label: "Plan" });
  for (const other of others) await other.pull(a);
  return [id, a, ...others];
}

const forge = (machine, id, change) =>
  machine.store.transact((draft) => {
    const from = draft.ref(refOf(id));
    const to = restate(draft, [from], change(readTip(draft, from).state), "Forged");
    draft.update(refOf(id), { from, to });
  });

describe("a session continued on two machines", () => {
  test("becomes the same two forks on both, with every commit kept", async () => {
    const [id, a, b] = await shared();
    await a.say(id, "left");
    await b.say(id, "right");
    const before = [a, b].map(({ store }) => store.ref(refOf(id)));
    const [{ forks }, theirs] = await cross(a, b);
    const [{ fork, handle }] = forks;
    expect(forks).toEqual([{ session: id, fork, handle, ours: false }]);
    expect(theirs.forks).toEqual([{ session: id, fork, handle, ours: true }]);

    await b.store.fold();
    expect(b.world.git("rev-parse", `${refOf(id)}^@`).split("\n")).toEqual(before);
    expect(await b.prompts(id)).toEqual(["start", "left"]);
    expect(await b.prompts(handle)).toEqual(["start", "right"]);
    const { turns } = await b.reverie.sessions.graph(id);
    expect(turns).toMatchObject([
      { prompt: "start", session: id },
      { prompt: "left", session: id, parent: turns[0].node_id },
      { prompt: "right", session: fork, parent: turns[0].node_id },
    ]);
    expect(await a.reverie.sessions.latest()).toBe(id);
    expect(await b.reverie.sessions.latest()).toBe(fork);
    expect(await a.pull(b)).toMatchObject({ added: [], updated: [], forks: [] });
  });

  test.each([
    ["left", ["start left more", "start right"]],
    ["right", ["start left", "start right more"]],
  ])("takes in a third machine's turn after %s with no further fork", async (line, expected) => {
    const [id, a, b, c] = await shared(3);
    await a.say(id, "left");
    await b.say(id, "right");
    await c.pull(line === "left" ? a : b);
    await cross(a, b);
    await c.say(id, "more");
    await cross(a, c);
    expect(await c.lines()).toEqual(expected);
    expect(await c.prompts(await c.reverie.sessions.latest())).toContain("more");
  });

  test("gives three lines the same ids in whatever order they meet", async () => {
    const [id, a, b, c, d, e] = await shared(5);
    for (const [n, machine] of [a, b, c].entries()) await machine.say(id, `line${n}`);
    for (const from of [a, b, c]) await d.pull(from);
    for (const from of [c, b, a]) await e.pull(from);
    const heads = async (machine) =>
      new Map((await machine.list()).map((one) => [one.id, [one.handle, one.head_node_id]]));
    expect((await heads(d)).size).toBe(3);
    expect(await heads(d)).toEqual(await heads(e));
  });

  test("makes no fork of a rename or a setting", async () => {
    const [id, a, b] = await shared();
    await b.reverie.sessions.rename(id, "Other");
    await b.drive(id, (session) => session.configure({ model: "other" }));
    await a.say(id, "left");
    await cross(a, b);
    expect(await b.lines()).toEqual(["start left"]);
    expect((await a.reverie.sessions.get(id)).model).toBe("other");
  });

  test("takes checkpoints and messages along with their line", async () => {
    const [a, b] = await machines(2);
    const write = (machine, id, path) =>
      machine.drive(id, (session) =>
        turnOf(machine.reverie, session, [["write_file", { path, content: "x" }]]),
      );
    const rewind = (machine, id) => machine.drive(id, (one) => machine.reverie.rewind(one));
    const id = await write(b, undefined, "both.txt");
    await a.pull(b);
    await write(a, id, "left.txt");
    await write(b, id, "right.txt");
    const messages = await b.reverie.messages();
    await messages.send(id, "for the right");
    const [, { forks }] = await cross(a, b);
    const [{ fork }] = forks;

    expect(await messages.waiting(id)).toEqual([]);
    expect(await messages.waiting(fork)).toMatchObject([{ text: "for the right" }]);
    expect(b.store.ref(`refs/checkpoints/${id}`)).toBe(
      b.world.git("rev-parse", `${b.store.ref(`refs/checkpoints/${fork}`)}^`),
    );
    await expect(rewind(b, id)).rejects.toEqual(failure("UNSAFE", "no checkpoint"));
    await expect(rewind(a, fork)).rejects.toEqual(failure("UNSAFE", "no checkpoint"));
    expect(readFileSync(join(b.root, "right.txt"), "utf8")).toBe("x");
    await rewind(b, fork);
    expect(existsSync(join(b.root, "right.txt"))).toBe(false);
  });

  test("waits for a driver, whose pending turn is not sent", async () => {
    const [id, a, b] = await shared();
    await a.say(id, "left");
    const session = await b.reverie.sessions.resume(id);
    const turn = await session.submit("right");
    expect(await b.pull(a)).toMatchObject({ deferred: [refOf(id)], updated: [] });
    await a.pull(b);
    expect(await a.lines()).toEqual(["start left"]);
    await turn.interrupt();
    await session.close();
    await cross(a, b);
    expect(await a.lines()).toEqual(["start left", "start right"]);
  });

  test("tells a follower and the search index that the line has changed", async () => {
    const [id, a, b] = await shared();
    await a.say(id, "walnut");
    await b.say(id, "quince");
    const found = async (word) => (await b.reverie.search(word)).items.map((hit) => hit.session);
    expect(await found("quince")).toEqual([id]);
    const rewrites = [];
    const follower = await b.reverie.sessions.follower(id, { onRewrite: (n) => rewrites.push(n) });
    const heard = [];
    let fork;
    for await (const { role, content } of follower.events()) {
      if (role === "user") heard.push(content[0].text);
      if (heard.at(-1) === "walnut") break;
      if (heard.at(-1) === "quince") fork ??= (await b.pull(a)).forks[0].fork;
    }
    expect([heard, rewrites]).toEqual([["start", "quince", "walnut"], [3]]);
    expect([await found("walnut"), await found("quince")]).toEqual([[id], [fork]]);
  });

  test("counts as dreamed only the line that was read", async () => {
    const [id, a, b] = await shared();
    await a.say(id, "left");
    await b.say(id, "right");
    const { state } = await b.reverie.sessions.read(id);
    await b.store.transact((draft) => markDreamed(draft, state, state.progress.next_seq - 1, 0));
    const [{ fork }] = (await b.pull(a)).forks;
    const waiting = async (one) => {
      const summary = await b.reverie.sessions.get(one);
      return undreamed(b.store, summary, summary.head_node_id).turns;
    };
    expect([await waiting(id), await waiting(fork)]).toEqual([1, 0]);
  });
});

describe("one source imported on two machines", () => {
  const turns = (...prompts) => prompts.flatMap((prompt) => [pi.user(prompt), pi.answer("ok")]);
  function load(machine, entries, header) {
    writeFileSync(join(machine.root, "pi.jsonl"), pi.jsonl(pi.session(entries, header)));
    return machine.reverie.import(["pi.jsonl"]);
  }

  test("makes no fork, and both can import more", async () => {
    const [a, b] = await machines(2);
    await b.say(undefined, "other");
    await load(a, turns("one"));
    await load(b, turns("one", "two"));
    await cross(a, b);
    expect(await a.lines()).toEqual(["one two", "other"]);
    await load(a, turns("one", "two", "three"));
    await load(b, turns("one", "two", "three", "four"));
    await cross(a, b);
    expect(await a.lines()).toEqual(["one two three four", "other"]);
  });

  test("stays in both projects that they placed it in, with its label", async () => {
    const [a, b] = await machines(2);
    const [id] = (await load(a, turns("one", "two"), { cwd: a.root })).imported;
    await load(b, turns("one"));
    await a.reverie.sessions.rename(id, "Mine");
    await cross(a, b);
    const { project } = await b.reverie.sessions.get(id);
    expect(project).not.toBe(a.project);
    expect((await a.reverie.sessions.list()).items).toMatchObject([{ id, label: "Mine", project }]);
  });

  test.each([true, false])("agrees on main and fork after a rewind (%s)", async (keepsOld) => {
    const [a, b] = await machines(2);
    const old = turns("one", "old");
    const redone = [{ ...pi.user("new"), id: "n1", parentId: "e2" }];
    redone.push({ ...pi.answer("ok"), id: "n2", parentId: "n1" });
    const source = [...(keepsOld ? old : turns("one")), ...redone];
    await load(a, old);
    await load(b, source);
    await cross(a, b);
    for (const machine of [a, b]) {
      await load(machine, [...source, { ...pi.user("more"), id: "n3", parentId: "n2" }]);
      expect(await machine.lines()).toEqual(["one new", "one old"]);
    }
  });

  test("keeps a turn pending while its source may go on, and then sends it", async () => {
    const [a, b] = await machines(2);
    await b.say(undefined, "other");
    const source = [...turns("one"), pi.user("open")];
    const [id] = (await load(a, source)).imported;
    await load(b, source);
    await cross(a, b);
    for (const { reverie, store } of [a, b]) {
      expect((await reverie.sessions.read(id)).pending.events).toHaveLength(1);
      await store.fold();
    }
    rmSync(join(a.root, "pi.jsonl"));
    await load(b, turns("one", "open"));
    await a.pull(b);
    expect(await a.lines()).toEqual(["one open", "other"]);
    expect(a.store.ref(`refs/pending/${id}`)).toBeUndefined();

    await load(b, [...turns("one", "open"), pi.user("last")]);
    b.clock.now = Date.now() + 25 * 3600_000;
    await b.takeIn(new Map());
    await a.pull(b);
    expect(await a.prompts(id)).toEqual(["one", "open", "last"]);
  });

  test("takes an imported export for the session that it is of", async () => {
    const [a, b] = await machines(2);
    const reasoning = { type: "reasoning", text: "hm" };
    const answer = said([reasoning, { type: "text", text: "ok" }]);
    const id = await a.drive(undefined, (session) => session.record("one", [answer]));
    const text = [...(await a.reverie.sessions.export(id, "jsonl"))].join("");
    writeFileSync(join(b.root, "export.jsonl"), text);
    expect((await b.reverie.import(["export.jsonl"])).imported).toEqual([id]);
    await cross(a, b);
    expect(await b.lines()).toEqual(["one"]);
    expect([...(await b.reverie.sessions.read(id)).events()][1].content[0]).toEqual(reasoning);
  });
});

describe("handles", () => {
  test("that collide are reassigned alike, and the counter moves past them", async () => {
    const [a, b] = await machines(2);
    const first = await a.say(undefined, "x", { label: "nightly" });
    const second = await b.say(undefined, "y", { label: "nightly" });
    await a.say(undefined, "z", { label: "nightly two" });
    const reports = await cross(a, b);
    const to = expect.stringMatching(/^nightly-1-[a-z]{4}$/);
    for (const { handles } of reports)
      expect(handles).toEqual([{ session: second, from: "nightly-1", to }]);
    expect(await b.reverie.sessions.resolve("nightly-1")).toBe(first);
    expect(await a.reverie.sessions.resolve(reports[0].handles[0].to)).toBe(second);
    expect(await a.reverie.sessions.named("nightly")).toBe(first);
    expect(await b.reverie.sessions.named("nightly")).toBe(second);
    const next = await b.say(undefined, "w", { label: "next" });
    expect((await b.reverie.sessions.get(next)).handle).toBe("next-3");
  });

  test("that the other machine reassigned are reported here too", async () => {
    const [a, b] = await machines(2);
    for (const machine of [a, b]) await machine.say(undefined, "x", { label: "same" });
    const { handles } = await a.pull(b);
    expect(handles).toHaveLength(1);
    expect((await b.pull(a)).handles).toEqual(handles);
  });

  test("stay with a session that is being driven", async () => {
    const [a, b] = await machines(2);
    const theirs = await a.say(undefined, "x", { label: "same" });
    b.clock.now += 1000;
    await b.reverie.sessions.create({ label: "same" });
    expect((await b.pull(a)).handles).toMatchObject([{ session: theirs }]);
  });
});

describe("a session that arrives", () => {
  test("resumes in this clone, without its permission mode", async () => {
    const [a, b] = await machines(2);
    const id = await a.say(undefined, "x", { settings: { permission_mode: "allow-all" } });
    await b.pull(a);
    await b.drive(id, async (session) => {
      expect([session.place.cwd, session.settings.permission_mode]).toEqual([b.root, null]);
      await session.record("y", [said("ok")]);
    });
    expect((await b.reverie.sessions.get(id)).permission_mode).toBeNull();
  });

  test("gains no mode by claiming this store as its home", async () => {
    const [id, a, b] = await shared();
    const { home } = readCounter(a.store);
    await forge(b, id, (state) => {
      return { ...state, home, settings: { ...state.settings, permission_mode: "allow-all" } };
    });
    await a.pull(b);
    expect((await a.reverie.sessions.get(id)).permission_mode).toBeNull();
  });

  test.each([
    "null",
    '{"seq":1,"type":"message","role":"user","content":[{"type":"text"}]}',
    '{"seq":1,"type":"message","content":[7,null]}',
  ])("hides no other from a search if its log holds %s", async (line) => {
    const [a, b] = await machines(2);
    const [bad, good] = [await a.say(undefined, "bad"), await a.say(undefined, "walnut")];
    await a.store.transact((draft) => {
      const files = [["log/00/00/00.jsonl", draft.write("blob", Buffer.from(`${line}\n`))]];
      commitFiles(draft, refOf(bad), files, { time: 0, subject: "x", trailers: { Seq: "3" } });
    });
    await b.pull(a);
    expect((await b.reverie.search("walnut")).items).toMatchObject([{ session: good }]);
    expect(b.world.takeWarnings()).toEqual([expect.stringContaining(bad)]);
  });

  test.each([
    ["holds session", { id: `ses_${"0".repeat(26)}` }],
    ["valid handle", { handle: "\x1b[2J" }],
    ["valid project", { project: "../meta" }],
    ["valid place", { place: null }],
  ])("is refused, and no other with it, if it says: %s", async (reason, fields) => {
    const [a, b] = await machines(2);
    const [bad, good] = [await a.say(undefined, "bad"), await a.say(undefined, "good")];
    await forge(a, bad, (state) => ({ ...state, ...fields }));
    expect(await b.pull(a)).toMatchObject({
      added: [refOf(good)],
      refused: [{ ref: refOf(bad), reason: expect.stringContaining(reason) }],
    });
  });
});

test("nothing of another project leaves for a shared remote, or arrives from one", async () => {
  const [a, b] = await machines(2);
  const scope = { projects: [a.project] };
  const plain = await a.say(undefined, "plain");
  const secret = await a.say(undefined, "secret", { cwd: a.world.repository("private") });
  const wanderer = await a.say(undefined, "here");
  const { place } = (await a.reverie.sessions.read(secret)).state;
  const home = (await a.reverie.sessions.read(plain)).state.place;
  await forge(a, wanderer, (state) => ({ ...state, place }));
  await forge(a, wanderer, (state) => ({ ...state, place: home }));
  const { id: fork } = await a.reverie.sessions.fork(secret);
  await forge(a, fork, (state) => ({ ...state, project: a.project, place: home }));
  await new ReverieSession(a.reverie).addItems([{ type: "unknown" }]);

  const isThread = (ref) => ref.includes("/threads/");
  expect([...a.offered().keys()].some(isThread)).toBe(true);
  const offered = [...a.offered(scope).keys()];
  expect(offered).toContain(refOf(plain));
  const barred = [secret, wanderer, fork].map(refOf);
  expect(offered.filter((ref) => barred.includes(ref) || isThread(ref))).toEqual([]);
  expect(a.world.takeWarnings()).toEqual([wanderer, fork].map((id) => expect.stringContaining(id)));
  const { added, refused } = await b.pull(a, scope, a.offered());
  expect(added).toEqual(offered);
  expect(refused.map(({ ref }) => ref)).toEqual(barred.sort());
});

describe("a thread", () => {
  const user = (content) => ({ type: "message", role: "user", content });
  const answer = (text) => {
    const content = [{ type: "output_text", text }];
    return { type: "message", role: "assistant", status: "completed", content };
  };
  const threadOf = ({ reverie }, sessionId = "chat") => new ReverieSession(reverie, { sessionId });
  function add(machine, items, id) {
    machine.clock.now += 10;
    return threadOf(machine, id).addItems(items);
  }
  const turn = (prompt) => [user(prompt), answer("ok")];

  test("continued on two machines goes on under two ids", async () => {
    const [a, b] = await machines(2);
    await add(a, turn("start"));
    await b.pull(a);
    await add(a, turn("left"));
    await add(b, turn("right"));
    const [, { threads }] = await cross(a, b);
    expect(threads).toEqual([
      { thread: "chat", fork: expect.stringMatching(/^chat@/), ours: true },
    ]);
    const [{ fork }] = threads;
    expect(await threadOf(b).getItems()).toEqual([...turn("start"), ...turn("left")]);
    expect(await threadOf(a, fork).getItems()).toEqual([...turn("start"), ...turn("right")]);
    await add(b, turn("more"));
    await add(b, turn("also"), fork);
    expect(await b.lines()).toEqual(["start left more", "start right", "start right also"]);
  });

  test("whose turn was pending on the other machine is shown whole, once", async () => {
    const [a, b] = await machines(2);
    await add(a, [...turn("start"), user("open")]);
    await b.pull(a);
    await add(b, [answer("ok")]);
    await a.pull(b);
    await add(a, turn("more"));
    expect(await a.lines()).toEqual(["start open more"]);
  });
});
