import { existsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { failure, idleSession, idsOf, newWorld, said } from "../support/library.js";
import { answersOf, indexOf, rebuiltAnswersOf, replaceFolder } from "./support/answers.js";

const LABELS = ["alpha", "Alpha two", "beta", "ünï"];

test.each([1, 2])(
  "catching up gives what rebuilding gives, under random work (seed %i)",
  async (seed) => {
    const world = newWorld();
    const open = () => [world.open(), world.open("other")];
    let clients = open();
    const ids = [await idleSession(clients[0])];
    const actions = {
      create: async ({ client, label }) => ids.push(await idleSession(client, {}, label)),
      child: async ({ client, id }) =>
        ids.push(await idleSession(client, { parent: id, source: "subagent" })),
      fork: async ({ client, id }) => ids.push((await client.sessions.fork(id)).id),
      rename: ({ client, id, label }) => client.sessions.rename(id, label),
      remove: ({ client, id }) => client.sessions.remove(id),
      restore: ({ client, id }) => client.sessions.restore(id),
      leavePending: async ({ client, id }) => (await client.sessions.resume(id)).submit("pending"),
      async turn({ client, id }) {
        const session = await client.sessions.resume(id);
        await session.record("more", [said("yes")]);
        await session.close();
      },
      async restart({ label }) {
        await world.close();
        if (label !== "beta") world.git("pack-refs", "--all");
        clients = open();
      },
    };

    const step = fc.tuple(
      fc.constantFrom(...Object.keys(actions)),
      fc.noBias(fc.nat()),
      fc.constantFrom(...LABELS),
    );
    for (const [position, [action, pick, label]] of fc
      .sample(step, { seed, numRuns: 50 })
      .entries()) {
      const target = { client: clients[position % 2], id: ids[pick % ids.length], label };
      await actions[action](target).catch((error) => expect(error.code).toMatch(/^SESSION_/));
      if (pick % 3 > 0) continue;
      const [client] = clients;
      const answers = await answersOf(client, [label]);
      expect(answers).toEqual(await rebuiltAnswersOf(world, client, [label]));
      for (const item of answers.all.items)
        expect(item).toEqual(await client.sessions.get(item.id));
    }
    const { all, removed } = await answersOf(clients[0]);
    expect([...idsOf(all), ...idsOf(removed)].sort()).toEqual(ids.sort());

    const origins = new Map(
      [...all.items, ...removed.items].map(({ id, forked_from }) => [id, forked_from?.session]),
    );
    const rootOf = (id) => (origins.get(id) ? rootOf(origins.get(id)) : id);
    for (const id of ids) {
      const family = (await clients[0].sessions.graph(id)).sessions.map((one) => one.id);
      expect(family.sort()).toEqual(ids.filter((other) => rootOf(other) === rootOf(id)));
    }
  },
);

test("it follows when the store packs its own refs", async () => {
  const world = newWorld();
  const reverie = world.open();
  const first = await idleSession(reverie);
  await reverie.sessions.list();
  await Promise.all(Array.from({ length: 120 }, () => reverie.sessions.fork(first)));
  await reverie.sessions.remove(first);
  await world.close();

  expect(existsSync(join(world.gitDir, "packed-refs"))).toBe(true);
  const ids = idsOf(await world.open().sessions.list({ limit: 0 }));
  expect([ids.length, ids.includes(first)]).toEqual([120, false]);
});

test("it follows when an older copy of the store is put back", async () => {
  const world = newWorld();
  const kept = await idleSession(world.open(), { label: "kept" });
  const before = await answersOf(world.open(), ["kept", "later"]);
  await world.close();
  replaceFolder(world.at("backup"), world.gitDir);

  const reverie = world.open();
  await reverie.sessions.rename(kept, "renamed");
  await idleSession(reverie, { label: "later" });
  await reverie.sessions.list();
  await world.close();
  replaceFolder(world.gitDir, world.at("backup"));
  expect(await answersOf(world.open(), ["kept", "later"])).toEqual(before);
});

test("it follows when stock git moves, deletes or packs refs", async () => {
  const world = newWorld();
  const [moved, deleted] = [await idleSession(world.open()), await idleSession(world.open())];
  const listed = async () => {
    const { items } = await world.open().sessions.list();
    await world.close();
    return items.map(({ id, turns }) => [id, turns]);
  };
  await listed();
  world.git("update-ref", `refs/heads/sessions/${moved}`, `sessions/${moved}^`);
  expect(await listed()).toEqual([
    [deleted, 1],
    [moved, 0],
  ]);
  world.git("gc", "--quiet");
  world.git("branch", "-D", `sessions/${deleted}`);
  world.git("branch", "sessions/my-own", `sessions/${moved}`);
  expect(await listed()).toEqual([[moved, 0]]);
});

test("it drops permission modes when the same branches turn up in another store", async () => {
  const world = newWorld();
  await idleSession(world.open(), { settings: { permission_mode: "allow-all" } });
  await world.open().sessions.list();
  await world.close();
  // A plain clone takes the branches and none of the local refs.
  world.git("clone", "--bare", ".", world.at("clone"));
  replaceFolder(world.gitDir, world.at("clone"));
  expect((await world.open().sessions.list({ all: true })).items).toMatchObject([
    { permission_mode: null },
  ]);
});

test("writes never touch it, and it is private once a question has made it", async () => {
  const world = newWorld();
  const reverie = world.open();
  const { sessions } = reverie;
  const id = await idleSession(reverie);
  await sessions.rename(id, "renamed");
  await sessions.remove((await sessions.fork(id)).id);
  await (await sessions.resume(id)).record("more", []);
  await reverie.memory.add("note");
  expect(existsSync(indexOf(world))).toBe(false);

  await sessions.list();
  expect(statSync(indexOf(world)).mode & 0o777).toBe(0o700);
});

test.each([
  ["names a lost commit", () => "1".repeat(40)],
  ["is no session", () => "meta"],
  ["is another session", (sound) => `sessions/${sound}`],
])(
  "a branch that %s is reported, hides no other, and returns once it is mended",
  async (_, target) => {
    const world = newWorld();
    const [sound, broken] = [await idleSession(world.open()), await idleSession(world.open())];
    await world.close();
    const [ref, head] = [
      `refs/heads/sessions/${broken}`,
      world.git("rev-parse", `sessions/${broken}`),
    ];
    writeFileSync(join(world.gitDir, ref), `${world.git("rev-parse", target(sound))}\n`);

    const { sessions } = world.open();
    expect(idsOf(await sessions.list())).toEqual([sound]);
    expect(world.takeWarnings()).toEqual([expect.stringContaining(broken)]);
    await expect(sessions.resume(broken)).rejects.toEqual(failure("DAMAGED"));
    writeFileSync(join(world.gitDir, ref), `${head}\n`);
    expect(idsOf(await sessions.list())).toEqual([broken, sound]);
  },
);
