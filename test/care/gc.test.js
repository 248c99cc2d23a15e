import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { turnOf } from "../rewind/support.js";
import { newMachine } from "../support/cli.js";
import { failure, idleSession, image, newWorld, said } from "../support/library.js";
import { seededBytes } from "../support/simulated-disk.js";

const DAY = 86_400_000;
const OLD = { checkpointsOlderThan: "30d" };
const noise = (seed) => seededBytes(seed, 20_000).toString("hex");
const write = (path, content) => ["write_file", { path, content }];

/** An idle session whose first two turns are 40 days old. A command made and removed a large file. */
async function agedSession() {
  const world = newWorld();
  const reverie = world.open();
  const session = await reverie.sessions.create();
  writeFileSync(join(world.at("app"), "large.txt"), noise(1));
  world.now = Date.now() - 40 * DAY;
  const first = await turnOf(reverie, session, [["shell", { command: "rm large.txt" }]]);
  await turnOf(reverie, session, [write("a.txt", "old")]);
  world.now = undefined;
  const recent = await turnOf(reverie, session, [write("b.txt", "recent")]);
  await session.close();
  return { world, reverie, id: session.id, first, recent };
}

test("gc keeps every checkpoint unless asked, and shortens the chains of scans", async () => {
  const { world, id, first } = await agedSession();
  await world.close();
  const reverie = world.open();
  const report = await reverie.store.gc();
  expect(report.checkpoints.dropped).toBe(0);
  expect(report.dropped_objects).toBeGreaterThan(0);
  expect(world.git("fsck", "--unreachable")).toBe("");
  expect(world.git("rev-list", "--count", "--glob=refs/workspaces/*")).toBe("1");
  expect((await reverie.store.gc()).dropped_objects).toBe(0);

  await reverie.rewind(await reverie.sessions.resume(id), { node: first });
  expect(readFileSync(join(world.at("app"), "large.txt"), "utf8")).toBe(noise(1));
});

test("old checkpoints go only with consent, and a rewind past them is refused whole", async () => {
  const { world, reverie, id, first, recent } = await agedSession();
  await reverie.store.gc();
  const refs = world.git("for-each-ref");
  const preview = await reverie.store.gc({ ...OLD, dryRun: true });
  expect(preview.checkpoints).toMatchObject({ dropped: 2, sessions: [id] });
  expect(preview.freed_bytes).toBeGreaterThan(20_000);
  await expect(reverie.store.gc(OLD)).rejects.toEqual(failure("BLOCKED", "2 checkpoints"));
  expect(world.git("for-each-ref")).toBe(refs);

  const report = await reverie.store.gc({ ...OLD, confirm: () => true });
  expect(report.dropped_objects).toBe(preview.dropped_objects);
  expect(report.freed_bytes).toBeGreaterThan(20_000);
  expect((await reverie.store.gc(OLD)).checkpoints.dropped).toBe(0);

  const session = await reverie.sessions.resume(id);
  await expect(reverie.rewind(session, { node: first })).rejects.toEqual(
    failure("UNSAFE", "gc has dropped"),
  );
  expect(await reverie.rewind(session, { node: recent })).toMatchObject({ deleted: ["b.txt"] });
  await reverie.rewind(session, { node: first, only: "conversation" });
  await turnOf(reverie, session, [["shell", { command: "echo new > c.txt" }]]);
  expect(await reverie.rewind(session)).toMatchObject({ deleted: ["c.txt"] });
});

test("dropped checkpoints that changed nothing stop no rewind, and the rest stop a fork's too", async () => {
  const world = newWorld();
  const reverie = world.open();
  const session = await reverie.sessions.create();
  world.now = Date.now() - 40 * DAY;
  const first = await turnOf(reverie, session, [write("a.txt", "old")]);
  const idle = await turnOf(reverie, session, [["shell", { command: "ls" }]]);
  world.now = undefined;
  await turnOf(reverie, session, [write("b.txt", "recent")]);
  await session.close();
  await reverie.store.gc({ ...OLD, confirm: () => true });

  const rewind = async (id, node) => reverie.rewind(await reverie.sessions.resume(id), { node });
  const fork = await reverie.sessions.fork(session.id, { node: first });
  await expect(rewind(fork.id, first)).rejects.toEqual(failure("UNSAFE", "gc has dropped"));
  expect(await rewind(session.id, idle)).toMatchObject({ deleted: ["b.txt"] });
});

test("a backup brings dropped checkpoints back, under those made since", async () => {
  const { world, reverie, id, first } = await agedSession();
  const { file } = await reverie.store.backup(world.at("home.bundle"), { checkpoints: true });
  await reverie.store.gc({ ...OLD, confirm: () => true });
  const later = await reverie.sessions.resume(id);
  await turnOf(reverie, later, [write("c.txt", "later")]);
  expect((await reverie.store.restore(file)).left_out).toEqual([id]);
  await later.close();

  expect((await reverie.store.restore(file)).checkpoints).toEqual([id]);
  expect(await reverie.rewind(await reverie.sessions.resume(id), { node: first })).toMatchObject({
    restored: ["large.txt"],
    deleted: ["a.txt", "b.txt", "c.txt"],
  });
});

test("a session in use keeps its checkpoints, and its turn outlives a gc", async () => {
  const { world, reverie, id, first } = await agedSession();
  const session = await reverie.sessions.resume(id);
  let report;
  const onPermission = async () => {
    report = await world.open().store.gc({ ...OLD, confirm: () => true });
    return "allow";
  };
  const calls = [["shell", { command: "echo new > c.txt" }]];
  await turnOf(reverie, session, calls, { permissionMode: "ask", onPermission });
  expect(report.checkpoints).toMatchObject({ dropped: 0, in_use: [id] });
  expect(await reverie.rewind(session, { node: first })).toMatchObject({ restored: ["large.txt"] });
});

test("search follows a store from which its passages were dropped", async () => {
  const reverie = newWorld().open();
  const session = await reverie.sessions.create();
  const turn = await session.submit("about plums");
  await reverie.store.gc();
  expect((await reverie.search("plums")).items).toHaveLength(1);
  await turn.complete(said("done"));
  await reverie.store.gc();
  expect((await reverie.search("plums")).items).toHaveLength(1);
});

test("gc refuses an age that is none, and stops when told to", async () => {
  const reverie = newWorld().open();
  await idleSession(reverie);
  const gc = (options) => expect(reverie.store.gc(options)).rejects;
  await gc({ checkpointsOlderThan: "30" }).toEqual(failure("INVALID_INPUT"));
  await gc({ signal: AbortSignal.abort() }).toEqual(failure("INTERRUPTED"));
});

test("stats shares the space out by kind, project and session", async () => {
  const { world, reverie, id } = await agedSession();
  const other = world.open("other");
  const pictured = await other.sessions.create();
  await pictured.record("look", [said([image(seededBytes(2, 60_000))])]);
  await pictured.close();
  await other.sessions.fork(pictured.id);
  await reverie.store.gc();

  const { bytes, kinds, projects, sessions } = await reverie.store.stats({ limit: 2 });
  expect(kinds.unreachable).toBe(0);
  expect(Math.floor(kinds.attachments / 10_000)).toBe(6);
  expect(Math.floor(kinds.checkpoints / 10_000)).toBe(2);
  expect(bytes).toBe(Object.values(kinds).reduce((a, b) => a + b));
  expect(projects).toMatchObject([
    { name: "other", session_count: 2, kinds: { attachments: kinds.attachments } },
    { name: "app", session_count: 1, kinds: { checkpoints: kinds.checkpoints } },
  ]);
  expect(sessions.map((session) => session.id)).toEqual([pictured.id, id]);
});

test("where there is no store, the command says that there is nothing to free", async () => {
  expect((await newMachine().run(["gc"])).stdout).toBe("There is nothing to free.\n");
});
