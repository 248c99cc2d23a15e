import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ReverieSession } from "../../src/adapters/openai-agents/index.ts";
import { publish } from "../../src/purge/publish.ts";
import { turnOf } from "../rewind/support.js";
import { failure, idleSession, idsOf, newWorld, said, textsOf } from "../support/library.js";
import { everyEvent, SECRET, tracesOf, YES } from "./support.js";

test("a session goes with what is its own, and its forks keep only the shape of it", async () => {
  const world = newWorld();
  const reverie = world.open();
  const session = await reverie.sessions.create({ topic: SECRET });
  const command = `echo ${SECRET} > file`;
  await turnOf(reverie, session, [["shell", { command }]], { prompt: `${SECRET} please` });
  await session.close();
  const { id } = session;
  const child = await idleSession(reverie, { parent: id, source: "subagent" }, SECRET);
  const whole = await reverie.sessions.resume((await reverie.sessions.fork(id)).id);
  await whole.record("My own", [said("Yours")]);
  await whole.close();
  const cut = await reverie.sessions.fork(id, { seq: 2 });
  await reverie.sessions.rename(id, `About ${SECRET}`);
  await (await reverie.messages()).send(id, SECRET);
  const note = await reverie.memory.add("Deploy on Fridays", { session: id });
  const shape = ({ seq, type, turn_id, content }) => [seq, type, turn_id, content?.[0].id];
  const before = (await everyEvent(reverie, whole.id)).map(shape);

  const report = await reverie.store.purge({ session: id }, YES);
  expect(report.sessions).toEqual({
    removed: [id, child].sort(),
    changed: [whole.id, cut.id].sort(),
  });
  expect(report.taught).toEqual([{ note: note.id, session: id }]);
  expect(tracesOf(world, "hunter2")).toEqual([]);
  await expect(reverie.sessions.get(id)).rejects.toEqual(failure("NOT_FOUND"));
  const after = await everyEvent(reverie, whole.id);
  expect(after.map(shape)).toEqual(before);
  expect(textsOf(after)).toEqual(["[purged]", "[purged]", "My own", "Yours"]);
  await turnOf(reverie, await reverie.sessions.resume(cut.id), []);
  expect(await reverie.memory.retract(id)).toHaveLength(1);
});

test("purging a fork leaves its original as it was", async () => {
  const world = newWorld();
  const reverie = world.open();
  const id = await idleSession(reverie);
  const fork = await reverie.sessions.resume((await reverie.sessions.fork(id)).id);
  await fork.record(SECRET, [said("Noted")]);
  await fork.close();
  const before = await everyEvent(reverie, id);
  await reverie.store.purge({ session: fork.id }, YES);
  expect(await everyEvent(reverie, id)).toEqual(before);
  expect(tracesOf(world, SECRET)).toEqual([]);
});

test("an adapter's thread goes with its session, and can start again", async () => {
  const world = newWorld();
  const reverie = world.open();
  const thread = new ReverieSession(reverie, { sessionId: "chat" });
  await thread.addItems([{ type: "message", role: "user", content: SECRET }]);
  await reverie.store.purge({ session: "chat" }, YES);
  expect(tracesOf(world, SECRET)).toEqual([]);
  expect(await thread.getItems()).toEqual([]);
  await thread.addItems([{ type: "message", role: "user", content: "Anew" }]);
  expect(await thread.getItems()).toHaveLength(1);
});

test("a note goes in every version, even once forgotten, and no import brings it back", async () => {
  const world = newWorld();
  const reverie = world.open();
  const kept = await reverie.memory.add("Keep this");
  for (const folder of ["notes", "copy"])
    writeFileSync(join(world.folder(folder), "login.md"), `Use ${SECRET}`);
  const [id] = (await reverie.memory.import(world.at("notes"))).imported;
  await reverie.memory.edit(reverie.memory.get(id), `Now ${SECRET} twice`);
  await reverie.memory.forget(id);

  await reverie.store.purge({ note: id.slice(0, 12) }, YES);
  for (const folder of ["notes", "copy"])
    expect((await reverie.memory.import(world.at(folder))).skipped[0].reason).toContain("purged");
  expect(tracesOf(world, SECRET)).toEqual([]);
  expect(idsOf(reverie.memory.list())).toEqual([kept.id]);
  for (const { revision } of reverie.memory.history().items) reverie.memory.revision(revision);
  expect(reverie.memory.blame(kept.id)).toHaveLength(1);
});

test("a project goes whole, leaves the others alone, and can be worked in again", async () => {
  const world = newWorld();
  const [doomed, other] = [world.open(SECRET), world.open()];
  await idleSession(doomed, {}, SECRET);
  await doomed.memory.add(SECRET);
  await (await doomed.tasks()).add(SECRET);
  const [id, note] = [await idleSession(other), await doomed.memory.add("Mine", { type: "user" })];

  await other.store.purge({ project: world.at(SECRET) }, YES);
  expect(tracesOf(world, SECRET)).toEqual([]);
  expect(idsOf(await other.sessions.list({ all: true }))).toEqual([id]);
  expect(idsOf(other.memory.list())).toEqual([note.id]);
  expect(other.projects.list()).toHaveLength(1);
  await idleSession(doomed);
  expect((await doomed.sessions.list()).items).toHaveLength(1);
});

test("no ref moves if a fork was made since the rewrite began", async () => {
  const reverie = newWorld().open();
  const { store, projects } = reverie.footing;
  const id = await idleSession(reverie);
  const before = store.snapshot().list("refs/");
  const after = new Map([...before].filter(([ref]) => !ref.endsWith(id)));
  await reverie.sessions.fork(id);
  await expect(publish({ store, projects }, { before, after }, [])).rejects.toEqual(
    failure("CONFLICT"),
  );
  expect((await reverie.sessions.get(id)).id).toBe(id);
});

test("a loop outlasts a session that ran it, and goes with its project", async () => {
  const world = newWorld();
  world.now = Date.parse("2027-05-03T10:00:30Z");
  const reverie = world.open();
  const job = await reverie.loops.create("5m", "Check the build");
  world.now += 5 * 60_000;
  const [due] = await reverie.loops.claimDue();
  const id = await idleSession(reverie);
  await due.deliver(async () => ({ outcome: "completed", session: id }));
  expect((await reverie.loops.list())[0].last.session).toBe(id);

  await reverie.store.purge({ session: id }, YES);
  expect(await reverie.loops.list()).toMatchObject([{ id: job.id, last: null }]);
  const { loops } = await reverie.store.purge({ project: world.at("app") }, YES);
  expect(loops).toEqual([job.id]);
  expect(tracesOf(world, "Check the build")).toEqual([]);
});
