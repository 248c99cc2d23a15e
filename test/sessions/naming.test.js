import { existsSync, readdirSync } from "node:fs";
import { failure, idleSession, idsOf, newSession, newWorld } from "../support/library.js";

describe("labels", () => {
  test("come from the first prompt, as one short line, while its turn is still pending", async () => {
    const { reverie, session } = await newSession();
    const turn = await session.submit(`  Fix\n\0the \ud800\u202elogin ${"page ".repeat(50)}`);
    const { label } = await reverie.sessions.get(session.id);
    expect(label).toMatch(/^Fix the login (page )+page…$/);
    await turn.complete();
    await session.record("Something else", []);
    expect(session.summary().label).toBe(label);
  });

  test("from a model replace the prompt, but never a person's", async () => {
    const { reverie, session } = await newSession();
    await session.record("prompt", []);
    await session.rename("Model's", { by: "model" });
    expect(session.summary().label).toBe("Model's");
    await session.rename("Model's");
    await session.rename("Another", { by: "model" });
    expect(session.summary().label).toBe("Model's");

    const named = await reverie.sessions.create({ label: "Mine" });
    await named.rename("Another", { by: "model" });
    expect(named.summary().label).toBe("Mine");
  });

  test("may hold anything, and the session is found by what is shown", async () => {
    const reverie = newWorld().open();
    const id = await idleSession(reverie);
    const { head_node_id } = await reverie.sessions.get(id);
    for (const wanted of [
      "a\0b\ud800",
      "../../HEAD.lock",
      'x"\nSession: y',
      "🙂".repeat(100),
      "İß",
    ]) {
      const renamed = await reverie.sessions.rename(id, wanted);
      expect(renamed.label).not.toMatch(/[\p{Cc}\p{Cs}]/u);
      expect(renamed.head_node_id).toBe(head_node_id);
      expect(await reverie.sessions.resolve(renamed.label)).toBe(id);
    }
    for (const bad of ["", " \0\n", "x".repeat(201)]) {
      await expect(reverie.sessions.rename(id, bad)).rejects.toEqual(
        failure("INVALID_INPUT", "label"),
      );
    }
  });
});

test("handles are short, unique across clients, and outlast a rename", async () => {
  const world = newWorld();
  const clients = [world.open(), world.open(), world.open("other")];
  const topic = "Could you please fix the login page?";
  const sessions = await Promise.all(clients.map((client) => client.sessions.create({ topic })));
  const handles = sessions.map((session) => session.summary().handle);
  expect(handles.toSorted()).toEqual(["fix-login-1", "fix-login-2", "fix-login-3"]);

  await sessions[2].rename("Renamed");
  expect(await clients[0].sessions.resolve(handles[2])).toBe(sessions[2].id);
  expect((await clients[0].sessions.create({ topic: "?!" })).summary().handle).toBe("session-4");
});

describe("a selector", () => {
  test("is an id, a handle, a label, or the unique start of a label or id", async () => {
    const reverie = newWorld().open();
    const exact = await idleSession(reverie, { label: "Deploy" });
    const longer = await idleSession(reverie, { label: "Deploy staging" });
    const selectors = [
      longer,
      longer.toLowerCase(),
      longer.slice(0, -1),
      "deploy-staging-2",
      "deploy s",
    ];
    for (const selector of selectors) expect(await reverie.sessions.resolve(selector)).toBe(longer);
    expect(await reverie.sessions.resolve("Deploy")).toBe(exact);

    for (const selector of ["Dep", "ses_"]) {
      for (const id of [exact, longer]) {
        await expect(reverie.sessions.get(selector)).rejects.toEqual(failure("AMBIGUOUS", id));
      }
    }
    for (const selector of [
      "",
      " ",
      "s",
      "staging",
      "\0",
      "\ud800",
      "../meta",
      `ses_${"0".repeat(26)}`,
    ]) {
      await expect(reverie.sessions.resume(selector)).rejects.toEqual(failure("NOT_FOUND"));
    }
  });

  test("prefers this project, and reaches another's label only in full", async () => {
    const world = newWorld();
    const [app, other] = [world.open(), world.open("other")];
    const ours = await idleSession(app, { label: "notes" });
    await idleSession(other, { label: "notes" });
    const theirs = await idleSession(other, { label: "release" });

    expect(await app.sessions.resolve("notes")).toBe(ours);
    expect(await app.sessions.resolve("release")).toBe(theirs);
    await expect(app.sessions.resolve("rel")).rejects.toEqual(failure("NOT_FOUND"));
  });
});

describe("opening by name", () => {
  test("matches exactly, in this project, and otherwise starts a session", async () => {
    const world = newWorld();
    const reverie = world.open();
    const id = await idleSession(reverie, { label: "nightly" });
    for (const name of ["night", "Nightly"])
      expect((await reverie.sessions.open(name)).id).not.toBe(id);
    expect((await world.open("other").sessions.open("nightly")).id).not.toBe(id);
    expect((await reverie.sessions.open("nightly")).id).toBe(id);
  });

  test("from many clients at once starts one session", async () => {
    const world = newWorld();
    const opening = Array.from({ length: 6 }, () => world.open().sessions.open("shared"));
    const outcomes = await Promise.allSettled(opening);
    expect(outcomes.flatMap(({ reason }) => reason?.code ?? [])).toEqual(
      Array(5).fill("SESSION_DRIVEN"),
    );
    expect((await world.open().sessions.list()).items).toHaveLength(1);
  });
});

describe("lists", () => {
  test("of an empty home create nothing, and nor does looking for a session", async () => {
    const world = newWorld();
    const { sessions, memory } = world.open();
    for (const page of [await sessions.list({ all: true }), memory.list(), memory.history()]) {
      expect(page).toEqual({ items: [], more: false });
    }
    await expect(sessions.latest()).rejects.toEqual(failure("NOT_FOUND"));
    await expect(sessions.resume(`ses_${"0".repeat(26)}`)).rejects.toEqual(failure("NOT_FOUND"));
    await expect(memory.forget("abc")).rejects.toEqual(failure("NOT_FOUND"));
    await world.close();
    expect([existsSync(world.home), readdirSync(world.at("app"))]).toEqual([false, []]);
  });

  test("move no ref, even from a folder that the store has not seen", async () => {
    const world = newWorld();
    await idleSession(world.open());
    await world.close();
    const refs = world.git("for-each-ref");
    expect(idsOf(await world.open("new").sessions.list())).toEqual([]);
    await world.close();
    expect(world.git("for-each-ref")).toBe(refs);
  });

  test("are newest first, a page at a time, of this project or of all", async () => {
    const world = newWorld();
    const [app, other] = [world.open(), world.open("other")];
    const [first, theirs, last] = [
      await idleSession(app),
      await idleSession(other),
      await idleSession(app),
    ];

    expect(await app.sessions.list({ limit: 1 })).toMatchObject({
      items: [{ id: last }],
      more: true,
    });
    expect(await app.sessions.list({ limit: 2 })).toMatchObject({
      items: [{}, { id: first }],
      more: false,
    });
    expect(idsOf(await app.sessions.list({ all: true, limit: 0 }))).toEqual([last, theirs, first]);
    await expect(app.sessions.list({ limit: -1 })).rejects.toEqual(failure("INVALID_INPUT"));
  });

  test("show child sessions only on request", async () => {
    const reverie = newWorld().open();
    const parent = await idleSession(reverie);
    const child = await idleSession(reverie, { parent, source: "subagent" });
    expect(idsOf(await reverie.sessions.list())).toEqual([parent]);
    expect((await reverie.sessions.list({ children: true })).items).toMatchObject([
      { id: child, parent, source: "subagent" },
      { id: parent, parent: null, source: "user" },
    ]);
  });
});

describe("a removed session", () => {
  test("can be read but not driven or forked, and is restored as it was", async () => {
    const reverie = newWorld().open();
    const { sessions } = reverie;
    const id = await idleSession(reverie);
    const before = await sessions.get(id);
    expect(await sessions.remove(id)).toEqual({ ...before, removed: true });

    expect([idsOf(await sessions.list()), idsOf(await sessions.list({ removed: true }))]).toEqual([
      [],
      [id],
    ]);
    await expect(sessions.resume(id)).rejects.toEqual(failure("SESSION_REMOVED"));
    await expect(sessions.fork(id)).rejects.toEqual(failure("SESSION_REMOVED"));
    expect((await sessions.read(id)).turns().items).toHaveLength(1);
    expect(await sessions.restore(before.handle)).toEqual(before);
    expect((await sessions.list()).items).toEqual([before]);
  });

  test("gives up its name, but answers to it for restoring", async () => {
    const reverie = newWorld().open();
    const old = await idleSession(reverie, { label: "work" });
    await reverie.sessions.remove("work");
    const { id } = await reverie.sessions.open("work");
    expect(id).not.toBe(old);
    expect(await reverie.sessions.resolve("work")).toBe(id);
    expect((await reverie.sessions.restore("work")).id).toBe(old);
  });
});
