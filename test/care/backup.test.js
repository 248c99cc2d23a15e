import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openReverie } from "../../src/index.ts";
import { nodeDisk } from "../../src/store/disk/node-disk.ts";
import { promptsOf, turnOf } from "../rewind/support.js";
import { newMachine } from "../support/cli.js";
import { expectSoundRepository, git } from "../support/git.js";
import { exported, failure, idleSession, idsOf, newWorld, said } from "../support/library.js";

async function backedUp(options) {
  const world = newWorld();
  const reverie = world.open();
  const session = await reverie.sessions.create();
  await turnOf(reverie, session, [["write_file", { path: "a.txt", content: "one" }]]);
  await session.close();
  const file = world.at("home.bundle");
  await reverie.store.backup(file, options);
  return { world, reverie, id: session.id, file };
}

/** A second home, whose user works in the same folder. */
async function inNewHome(world, use) {
  const reverie = openReverie({ home: world.at("new-home"), cwd: world.at("app") });
  await use(reverie).finally(() => reverie.close());
  expectSoundRepository(join(world.at("new-home"), "store.git"));
}

test("a backup is a private bundle that git clones, with no checkpoint, grant or counter", async () => {
  const { world, id, file } = await backedUp();
  expect(statSync(file).mode & 0o777).toBe(0o600);
  git(world.folder("app"), "clone", "--mirror", file, world.at("clone"));
  git(world.at("clone"), "bundle", "verify", file);
  expectSoundRepository(world.at("clone"));
  const refs = git(world.at("clone"), "for-each-ref", "--format=%(refname)").split("\n");
  expect(refs).toContain(`refs/heads/sessions/${id}`);
  expect(refs.filter((ref) => !ref.startsWith("refs/heads/"))).toEqual(["refs/local/projects"]);
});

test("it removes what a killed backup left, and spares a running one's", async () => {
  const { world, reverie } = await backedUp();
  writeFileSync(world.at(".reverie-backup-0123456789ab.tmp"), "half a store");
  await Promise.all([1, 2, 3].map((n) => reverie.store.backup(world.at(`${n}.bundle`))));
  const running = world.at(".reverie-backup-ba9876543210.tmp");
  writeFileSync(running, "half a store");
  const file = nodeDisk.open(running, "read");
  file.tryLock("shared");
  await reverie.store.backup(world.at("4.bundle")).finally(() => file.close());
  const left = readdirSync(world.at(".")).filter((name) => name.endsWith(".tmp"));
  expect(left.map((name) => world.at(name))).toEqual([running]);
});

test("it replaces no file unasked, and leaves none when it is stopped", async () => {
  const { world, reverie, file } = await backedUp();
  const backup = (...args) => expect(reverie.store.backup(...args)).rejects;
  const before = readdirSync(world.at("."));
  writeFileSync(file, "mine");
  await backup(file).toEqual(failure("UNSAFE", "there already"));
  await backup(file, { force: true, signal: AbortSignal.abort() }).toEqual(failure("INTERRUPTED"));
  await backup(join(world.gitDir, "HEAD"), { force: true }).toEqual(failure("UNSAFE", "inside"));
  expect([readFileSync(file, "utf8"), readdirSync(world.at("."))]).toEqual(["mine", before]);
  await reverie.store.backup(file, { force: true });
  expect(readFileSync(file, "latin1")).toMatch(/^# v2 git bundle/);
});

test("a new home gets sessions, their project, checkpoints and the turn in progress", async () => {
  const { world, reverie, id, file } = await backedUp();
  const live = await reverie.sessions.create();
  await live.submit("still thinking");
  await reverie.store.backup(file, { checkpoints: true, force: true });

  await inNewHome(world, async (restored) => {
    const report = await restored.store.restore(file);
    expect(report).toMatchObject({ checkpoints: [id], turns_in_progress: [live.id], left_out: [] });
    expect(restored.projects.list()).toEqual(reverie.projects.list());
    expect(idsOf(await restored.sessions.list()).sort()).toEqual([id, live.id].sort());
    expect(await exported(restored, id, "jsonl")).toBe(await exported(reverie, id, "jsonl"));
    expect(promptsOf(await restored.sessions.resume(live.id))).toEqual(["still thinking"]);
    const session = await restored.sessions.resume(id);
    expect(await restored.rewind(session)).toMatchObject({ deleted: ["a.txt"] });
  });
});

test("restoring an older backup changes no ref, and gc drops its second copies", async () => {
  const { world, reverie, id, file } = await backedUp();
  const session = await reverie.sessions.resume(id);
  const turn = await session.submit("newer");
  await reverie.store.backup(file, { checkpoints: true, force: true });
  await turn.complete(said("done"));
  await turnOf(reverie, session, [["write_file", { path: "b.txt", content: "two" }]]);
  await session.close();
  await reverie.store.gc();
  const local = ["refs/heads/sessions", "refs/checkpoints", "refs/pending"];
  const refs = world.git("for-each-ref", ...local);

  await reverie.store.restore(file);
  expect((await reverie.store.stats()).kinds.unreachable).toBeGreaterThan(0);
  await reverie.store.gc();
  expect(world.git("for-each-ref", ...local)).toBe(refs);
  expect((await reverie.store.stats()).kinds.unreachable).toBe(0);
});

test("a session that went on in both places keeps both lines", async () => {
  const { world, reverie, id, file } = await backedUp();
  const goOn = async (client, prompt) => {
    const session = await client.sessions.resume(id);
    await session.record(prompt, [said("fine")]);
    await session.close();
  };
  await inNewHome(world, async (restored) => {
    await restored.store.restore(file);
    await goOn(restored, "here");
    await goOn(reverie, "there");
    await reverie.store.backup(file, { force: true });
    await restored.store.restore(file);
    const ids = idsOf(await restored.sessions.list());
    const last = async (each) => promptsOf(await restored.sessions.resume(each)).at(-1);
    expect((await Promise.all(ids.map(last))).sort()).toEqual(["here", "there"]);
  });
});

test.each([
  ["a turn", "echo hunter2-plum > key.txt"],
  ["checkpoints alone", "rm secret.txt"],
])("an older backup does not bring back text that was purged from %s", async (_, command) => {
  const { world, reverie, id, file } = await backedUp();
  writeFileSync(join(world.at("app"), "secret.txt"), "hunter2-plum");
  const session = await reverie.sessions.resume(id);
  await turnOf(reverie, session, [["shell", { command }]]);
  await session.close();
  await reverie.store.backup(file, { checkpoints: true, force: true });
  await reverie.store.purge({ text: "hunter2-plum" }, { confirm: () => true });

  expect((await reverie.store.restore(file)).predates_purge).toBe(true);
  await world.close();
  expect(world.git("cat-file", "--batch-all-objects", "--batch")).not.toContain("hunter2-plum");
});

test("a backup made after a purge carries it out in a stale home, with consent", async () => {
  const { world, reverie, id, file } = await backedUp();
  const doomed = await idleSession(reverie, {}, "hunter2-plum");
  await reverie.store.backup(file, { force: true });
  await inNewHome(world, async (stale) => {
    await stale.store.restore(file);
    await reverie.store.purge({ text: "hunter2-plum" }, { confirm: () => true });
    await reverie.store.backup(file, { checkpoints: true, force: true });
    await expect(stale.store.restore(file)).rejects.toEqual(failure("BLOCKED"));
    const report = await stale.store.restore(file, { confirmPurge: () => true });
    expect(report).toMatchObject({ purges_applied: 1, predates_purge: false, checkpoints: [id] });
    expect(await exported(stale, doomed, "jsonl")).not.toContain("hunter2-plum");
  });
});

test("a file that is cut short, altered, foreign or too new is refused and changes nothing", async () => {
  const { world, file } = await backedUp();
  const bytes = readFileSync(file);
  const flipped = Buffer.from(bytes);
  flipped[bytes.length - 100] ^= 1;
  const code = world.repository("code");
  git(code, "commit", "--allow-empty", "-m", "code");
  git(code, "bundle", "create", "foreign", "--all");
  git(code, "switch", "--orphan", "meta");
  writeFileSync(join(code, "format.json"), '{"format":99,"store":"reverie"}\n');
  git(code, "add", "format.json");
  git(code, "commit", "-m", "future");
  git(code, "bundle", "create", "future", "meta");

  const target = newWorld();
  const reverie = target.open();
  await idleSession(reverie);
  await reverie.store.gc();
  const state = () => [target.git("for-each-ref"), target.git("count-objects", "-v")];
  const before = state();
  for (const [content, error] of [
    [bytes.subarray(0, 60), failure("DAMAGED", "cut short")],
    [bytes.subarray(0, -300), failure("DAMAGED", file)],
    [flipped, failure("DAMAGED", file)],
    ["hello", failure("INVALID_INPUT", "not a reverie backup")],
    [readFileSync(join(code, "foreign")), failure("INVALID_INPUT", "other git repository")],
    [readFileSync(join(code, "future")), failure("STORE_TOO_NEW", "format 99")],
  ]) {
    writeFileSync(file, content);
    await expect(reverie.store.restore(file)).rejects.toEqual(error);
  }
  expect(state()).toEqual(before);
});

test("the commands work from the shell", async () => {
  const [machine, other] = [newMachine(), newMachine()];
  expect((await machine.run(["gc"])).status).toBe(0);
  expect(await machine.failure(["backup", "a.bundle"])).toMatchObject({ code: "NOT_FOUND" });
  expect(existsSync(machine.home)).toBe(false);
  await machine.json(["run", "hello there"]);
  const { file } = await machine.json(["backup", "a.bundle"]);
  expect((await other.run(["restore", file])).stdout).toContain("Restored 1 session");
  expect((await other.run(["stats"])).stdout).toContain("hello there");
  expect((await other.run(["restor", file])).stderr).toContain("`reverie restore`");
});
