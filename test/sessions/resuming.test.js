import { renameSync, rmSync } from "node:fs";
import { eventsOf, failure, idleSession, idsOf, newSession, newWorld } from "../support/library.js";

function twoCheckouts() {
  const world = newWorld();
  for (const name of ["one", "two"]) world.repository(name, "app");
  return world;
}

describe("the latest session", () => {
  test("is this checkout's, else this project's, and never another project's", async () => {
    const world = twoCheckouts();
    const [one, two] = [world.open("one/src"), world.open("two")];
    await idleSession(one);
    const inOne = await idleSession(one);
    await idleSession(world.open("other"));
    expect(await two.sessions.latest()).toBe(inOne);

    const inTwo = await idleSession(two);
    expect([await world.open("one").sessions.latest(), await two.sessions.latest()]).toEqual([
      inOne,
      inTwo,
    ]);
    await expect(world.open("third").sessions.latest()).rejects.toEqual(failure("NOT_FOUND"));
  });

  test("goes by the order of the work when the clock is set back or stands still", async () => {
    const world = newWorld();
    const reverie = world.open();
    world.now = Date.UTC(2030, 0);
    const first = await idleSession(reverie);
    world.now = Date.UTC(2020, 0);
    const second = await idleSession(world.open());
    expect(await reverie.sessions.latest()).toBe(second);

    await (await reverie.sessions.resume(first)).record("back", []);
    expect(await reverie.sessions.latest()).toBe(first);
    expect(idsOf(await reverie.sessions.list())).toEqual([first, second]);
  });

  test("may have its first turn still pending, and is then refused, not passed over", async () => {
    const { world, reverie, session } = await newSession();
    await idleSession(reverie);
    await session.submit("first");
    const { sessions } = world.open();
    expect(await sessions.latest()).toBe(session.id);
    await expect(sessions.resume(session.id)).rejects.toEqual(failure("SESSION_DRIVEN"));
  });

  test("is none that was removed, or only renamed, forked or driven by an agent", async () => {
    const reverie = newWorld().open();
    const older = await idleSession(reverie);
    const wanted = await idleSession(reverie, { source: "cli" });
    await reverie.sessions.remove(await idleSession(reverie));
    await reverie.sessions.rename(older, "renamed");
    const fork = await reverie.sessions.fork(older);
    for (const source of ["subagent", "schedule", "teammate", "import"])
      await idleSession(reverie, { source });
    expect(await reverie.sessions.latest()).toBe(wanted);

    await (await reverie.sessions.resume(fork.id)).record("mine now", []);
    expect(await reverie.sessions.latest()).toBe(fork.id);
  });

  test("is not one that a schedule opens again by name", async () => {
    const reverie = newWorld().open();
    const wanted = await idleSession(reverie);
    for (const night of ["Monday", "Tuesday"]) {
      const session = await reverie.sessions.open("nightly", { source: "schedule" });
      await session.record(night, []);
      await session.close();
    }
    expect(await reverie.sessions.latest()).toBe(wanted);
  });
});

describe("the working directory", () => {
  test("is restored from anywhere, and resuming alone records nothing", async () => {
    const world = twoCheckouts();
    const id = await idleSession(world.open("one/src"));
    const session = await world.open("two").sessions.resume(id);
    expect(session).toMatchObject({ place: { cwd: world.at("one/src") }, movedFrom: undefined });
    expect(eventsOf(session)).toHaveLength(3);
  });

  test("once gone, gives way to the same subfolder of this checkout", async () => {
    const world = twoCheckouts();
    const id = await idleSession(world.open("one/src"));
    const cwd = world.folder("two/src");
    rmSync(world.at("one"), { recursive: true });

    const { sessions } = world.open("two");
    const session = await sessions.resume(id);
    expect(session).toMatchObject({ place: { cwd }, movedFrom: world.at("one/src") });
    const turn = await session.record("here now", []);
    expect(session.read().turn(turn.turn_id)).toEqual(turn);
    await session.close();
    expect(await sessions.resume(id)).toMatchObject({ place: { cwd }, movedFrom: undefined });
  });

  test("gives way to the current folder if this checkout lacks that subfolder", async () => {
    const world = twoCheckouts();
    const id = await idleSession(world.open("one/src"));
    rmSync(world.at("one/src"), { recursive: true });
    const session = await world.open("two/docs").sessions.resume(id);
    expect(session).toMatchObject({
      place: { cwd: world.at("two/docs") },
      movedFrom: world.at("one/src"),
    });
  });

  test("follows a renamed project, even if another has taken its old path", async () => {
    const world = newWorld();
    world.repository("app");
    const id = await idleSession(world.open("app/src"));
    renameSync(world.at("app"), world.at("renamed"));
    world.repository("app", "unrelated");
    world.folder("app/src");

    const { sessions } = world.open("renamed");
    const session = await sessions.resume(await sessions.latest());
    expect(session).toMatchObject({ id, place: { cwd: world.at("renamed/src") } });
  });
});

test("a session fetched from another store leaves its permission mode behind", async () => {
  const { world: there, session } = await newSession({
    settings: { model: "m", permission_mode: "accept-edits" },
  });
  const turn = await session.submit("go");
  await session.configure({ permission_mode: "allow-all" });
  await turn.append({ role: "assistant", content: "one" }, { role: "assistant", content: "two" });
  await turn.complete();
  await there.close();

  const here = newWorld();
  await idleSession(here.open());
  await here.close();
  here.git("fetch", there.gitDir, `sessions/${session.id}:sessions/${session.id}`);

  const { sessions } = here.open();
  const without = { model: "m", permission_mode: null };
  expect((await sessions.list({ all: true })).items).toContainEqual(
    expect.objectContaining(without),
  );
  for (const point of [{}, { seq: 3 }])
    expect(await sessions.fork(session.id, point)).toMatchObject(without);
  const resumed = await sessions.resume(session.id);
  await resumed.record("carry on", []);
  expect(resumed.summary()).toMatchObject(without);
  await resumed.configure({ permission_mode: "allow-all" });
  expect(resumed.summary().permission_mode).toBe("allow-all");
});
