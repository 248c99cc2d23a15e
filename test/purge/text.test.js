import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { emptyCheckpoint } from "@langchain/langgraph-checkpoint";
import { ReverieSaver } from "../../src/adapters/langgraph/index.ts";
import { ReverieSession } from "../../src/adapters/openai-agents/index.ts";
import { turnOf } from "../rewind/support.js";
import {
  call,
  failure,
  idleSession,
  image,
  newWorld,
  result,
  returned,
  said,
  text,
  textsOf,
} from "../support/library.js";
import { everyEvent, SECRET, tracesOf, YES } from "./support.js";

const purge = (reverie, words = SECRET, options = YES) =>
  reverie.store.purge({ text: words }, options);

test("the text leaves turns, forks, labels, notes, tasks and the inbox, and links hold", async () => {
  const world = newWorld();
  const reverie = world.open();
  const prompt = `${SECRET} is the password`;
  const id = await idleSession(reverie, { topic: prompt }, prompt);
  const cut = await idleSession(reverie, {}, `${"x".repeat(61)} ${SECRET} ends here and now`);
  const other = await idleSession(reverie);
  const fork = (await reverie.sessions.fork(id)).id;
  await reverie.sessions.rename(other, `About ${SECRET}`);
  const note = await reverie.memory.add(`Log in with ${SECRET}`, { session: id });
  await reverie.memory.edit(note, "Log in some other way");
  await reverie.memory.revert(reverie.memory.history().items[0].revision);
  await (await reverie.tasks()).add(`Rotate ${SECRET}`);
  await (await reverie.messages()).send(other, `Try ${SECRET}`);
  await reverie.search("hunter2");
  const before = await everyEvent(reverie, id);

  const report = await purge(reverie);
  expect(report.sessions.changed).toEqual([id, cut, other, fork].sort());
  expect(JSON.stringify(report)).not.toContain("hunter");
  expect(tracesOf(world, "hunter")).toEqual([]);

  const after = await everyEvent(reverie, id);
  expect(textsOf(after)).toEqual(["[purged] is the password", "hi"]);
  expect(after.map(({ seq, turn_id }) => [seq, turn_id])).toEqual(
    before.map(({ seq, turn_id }) => [seq, turn_id]),
  );
  expect((await everyEvent(reverie, fork)).at(-1).node_id).toBe(after.at(-1).node_id);
  const [revert, edit] = reverie.memory.history().items;
  expect(revert.reverts).toBe(edit.revision);
  expect(reverie.memory.get(note.id)).toMatchObject({
    content: "Log in with [purged]",
    source: { session: id },
  });
  expect((await reverie.search("hunter2")).items).toEqual([]);
  await (await reverie.sessions.resume(fork)).record("More", [said("Fine")]);
});

test("awkward text goes from escaped, large, pending and binary payloads", async () => {
  const secret = 'pässwörd "quoted"\\back\nsecond line';
  const world = newWorld();
  const reverie = world.open();
  const session = await reverie.sessions.create();
  const straddling = "a".repeat((8 << 20) - 12) + secret;
  await session.record(
    [text("Look"), image(Buffer.from(`PNG${secret}`))],
    [
      said([call("c1", { [secret]: JSON.stringify({ secret }) })]),
      returned(result("c1", straddling)),
      said("Done"),
    ],
  );
  await session.close();
  const thread = new ReverieSession(reverie, { sessionId: "chat" });
  const user = (content, more) => ({ type: "message", role: "user", content, ...more });
  await thread.addItems([
    user(`${"long ".repeat(400)}${secret}`, { providerData: { raw: Buffer.from(secret) } }),
  ]);

  await purge(reverie, secret);
  for (const part of ["pässwörd", "second line"]) expect(tracesOf(world, part)).toEqual([]);
  const [, asked, answered] = await everyEvent(reverie, session.id);
  expect(asked.content[0].input).toEqual({ "[purged]": '{"secret":"[purged]"}' });
  expect(answered.content[0].output.slice(-10)).toBe("aa[purged]");
  const [item] = await thread.getItems();
  expect(item.content.slice(-13)).toBe("long [purged]");
  expect(Buffer.from(item.providerData.raw).toString()).toMatch(/^\*+$/);
  await thread.addItems([user("Again")]);
  expect(await thread.getItems()).toHaveLength(2);
});

test("a rewind still works, and asks before it puts a marker in a file", async () => {
  const world = newWorld();
  const reverie = world.open();
  const file = join(world.at("app"), "settings");
  writeFileSync(file, `key=${SECRET}`);
  let session = await reverie.sessions.create();
  await turnOf(reverie, session, [
    ["shell", { command: `echo key=new > settings; touch ${SECRET}` }],
  ]);
  await turnOf(reverie, session, [["shell", { command: "echo key=newer > settings" }]]);
  await session.close();

  await purge(reverie);
  expect(tracesOf(world, SECRET)).toEqual([]);
  session = await reverie.sessions.resume(session.id);
  await reverie.rewind(session);
  await expect(reverie.rewind(session)).rejects.toEqual(failure("CONFLICT", "A purge changed"));
  expect(readFileSync(file, "utf8")).toBe("key=new\n");
  await reverie.rewind(session, { force: true });
  await reverie.redo(session);
  expect(readFileSync(file, "utf8")).toBe("key=new\n");
});

test("what is structure, is unconfirmed or is being driven is refused, with nothing changed", async () => {
  const world = newWorld();
  const reverie = world.open();
  const id = await idleSession(reverie, {}, `seq completed ${SECRET}`);
  const before = await everyEvent(reverie, id);
  for (const words of ["e", " \n"])
    await expect(purge(reverie, words)).rejects.toEqual(failure("INVALID_INPUT"));
  for (const words of ["seq", "completed", id, "localhost", "session.json"])
    await expect(purge(reverie, words)).rejects.toEqual(failure("UNSAFE", "cannot be removed"));
  await expect(purge(reverie, SECRET, {})).rejects.toEqual(failure("BLOCKED"));

  // The driver comes while the question waits.
  const confirm = async () => Boolean(await world.open().sessions.resume(id));
  await expect(purge(reverie, SECRET, { confirm })).rejects.toEqual(failure("SESSION_DRIVEN"));
  expect(await everyEvent(reverie, id)).toEqual(before);
});

test("it is refused while a dream reads the project", async () => {
  const world = newWorld();
  const reverie = world.open();
  await idleSession(reverie, {}, SECRET);
  await world
    .open()
    .footing.store.withLock(`dream-${reverie.projects.list()[0].id}`, () =>
      expect(purge(reverie)).rejects.toEqual(failure("BUSY", "dream")),
    );
});

test("a session that it does not touch goes on being driven, and the user's files are reported", async () => {
  const world = newWorld();
  const reverie = world.open();
  await idleSession(reverie, {}, SECRET);
  const turn = await (await world.open().sessions.create()).submit("Unrelated");
  mkdirSync(join(world.home, "worktrees"));
  writeFileSync(join(world.home, "worktrees/env"), SECRET);
  const { files } = await purge(reverie);
  expect(files.holding).toEqual([join(world.home, "worktrees/env")]);
  await turn.append(said("Still here"));
});

test("it says so when no sync can tell another machine where the text was", async () => {
  const reverie = newWorld().open();
  await reverie.loops.create("5m", `Try ${SECRET}`);
  expect(await purge(reverie)).toMatchObject({ travels: false });
  await idleSession(reverie, {}, SECRET);
  expect(await purge(reverie)).toMatchObject({ travels: true });
});

test("two copies of a store get the same commits", async () => {
  const [a, b] = [newWorld(), newWorld()];
  await idleSession(a.open(), {}, SECRET);
  await a.open().memory.add(`Use ${SECRET}`);
  await a.close();
  cpSync(a.home, b.home, { recursive: true });
  for (const world of [a, b]) await purge(world.open());
  const branches = (world) => world.git("for-each-ref", "refs/heads/sessions", "refs/heads/memory");
  expect(branches(a)).toBe(branches(b));
});

test("one that is stopped after its refs moved is completed by the next gc", async () => {
  const world = newWorld();
  await idleSession(world.open(), {}, SECRET);
  await world.close();
  const reverie = world.open();
  const stop = new AbortController();
  const onProgress = ({ phase }) => phase === "packing" && stop.abort();
  await expect(
    purge(reverie, SECRET, { ...YES, signal: stop.signal, onProgress }),
  ).rejects.toThrow();
  expect(world.git("for-each-ref", "refs/local/purging")).not.toBe("");
  expect((await reverie.store.doctor()).notes).toEqual([expect.stringContaining("unfinished")]);
  await reverie.store.gc();
  await world.close();
  expect(world.git("for-each-ref", "refs/local/purging")).toBe("");
  expect(tracesOf(world, SECRET)).toEqual([]);
});

test("a graph's state loses the text, even through a saver that has read it before", async () => {
  const world = newWorld();
  const saver = new ReverieSaver(world.open());
  const channel_values = { lines: [`Use ${SECRET}`, SECRET.repeat(200)], raw: Buffer.from(SECRET) };
  const checkpoint = {
    ...emptyCheckpoint(),
    channel_values,
    channel_versions: { lines: 1, raw: 1 },
  };
  const metadata = { source: "input", step: -1, parents: {} };
  const thread = { configurable: { thread_id: "graph" } };
  await saver.put(thread, checkpoint, metadata, checkpoint.channel_versions);
  await saver.getTuple(thread);

  await purge(world.open());
  const { lines, raw } = (await saver.getTuple(thread)).checkpoint.channel_values;
  expect(lines).toEqual(["Use [purged]", "[purged]".repeat(200)]);
  expect(Buffer.from(raw).toString()).toBe("*".repeat(SECRET.length));
  expect(tracesOf(world, SECRET)).toEqual([]);
});
