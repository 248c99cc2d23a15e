import { execFileSync } from "node:child_process";
import { exported, failure, idleSession, idsOf } from "../support/library.js";
import { contentsOf, newHome, newRemote } from "./support.js";

const SECRET = "hunter2-plum";
const purge = (home, target) => home.reverie.store.purge(target, { confirm: () => true });

async function expectClean(home) {
  expect(await home.contents()).not.toContain(SECRET);
  expect(() => execFileSync("grep", ["-r", SECRET, home.world.home])).toThrow("Command failed");
}

/** Two homes that share a session with the secret in it. The second has gone on with it since. */
async function withSecret(kind, options) {
  const [remote, first, stale] = [await newRemote(kind), newHome(), newHome()];
  const id = await idleSession(first.reverie, {}, `the password is ${SECRET}`);
  const bystander = await idleSession(first.reverie);
  for (const home of [first, stale]) await home.sync(remote, options);
  await stale.say(id, `later-work, again ${SECRET}`);
  return { remote, first, stale, id, bystander };
}

async function expectPurged({ remote, first, stale, id }, options) {
  const newcomer = newHome();
  for (const home of [stale, first, stale, newcomer]) {
    expect(await home.sync(remote, options)).toMatchObject({ held_back: [] });
  }
  for (const home of [first, stale, newcomer]) {
    await expectClean(home);
    expect(await exported(home.reverie, id)).toContain("later-work");
    expect((await home.reverie.sessions.list()).items).toHaveLength(2);
  }
  remote.git("gc", "--prune=now");
  expect(contentsOf(remote.path)).not.toContain(SECRET);
}

test.each([
  ["whole", {}],
  ["shared", { projects: ["."] }],
])("a purge published to a %s remote reaches a stale machine, once it agrees", async (_, terms) => {
  const scene = await withSecret("local", terms);
  const { remote, first, stale, id } = scene;
  await purge(first, { text: SECRET });
  const { pushed } = await first.sync(remote, { publishPurge: true });
  expect(pushed.forced).toEqual([`sessions/${id}`]);

  const before = [await stale.branches(), remote.branches()];
  await expect(stale.sync(remote, { confirmPurge: undefined })).rejects.toEqual(
    failure("BLOCKED", "purge"),
  );
  expect([await stale.branches(), remote.branches()]).toEqual(before);
  expect(await stale.sync(remote)).toMatchObject({ purges_applied: 1, pushed: { forced: [] } });
  await expectPurged(scene, terms);
});

test("a machine that only follows a purge has nothing to push", async () => {
  const [remote, first, follower] = [await newRemote(), newHome(), newHome()];
  await idleSession(first.reverie, {}, `the password is ${SECRET}`);
  for (const home of [first, follower]) await home.sync(remote);
  await purge(first, { text: SECRET });
  await first.sync(remote, { publishPurge: true });

  for (const home of [follower, newHome()]) {
    // At the same moment, it would make the very commit that the remote has.
    home.world.now = Date.now() + 60_000;
    expect(await home.sync(remote)).toMatchObject({ purges_applied: 1, pushed: { branches: [] } });
    expect(await home.branches()).toEqual(remote.branches());
  }
});

test("what a stale machine pushed first is taken in clean, and forced only on request", async () => {
  const scene = await withSecret("http");
  const { remote, first, stale, id, bystander } = scene;
  await purge(first, { text: SECRET });
  await stale.sync(remote);
  const branch = `sessions/${id}`;
  const before = remote.branches()[branch];
  await first.say(bystander, "unrelated");
  expect(await first.sync(remote)).toMatchObject({
    held_back: [branch],
    pushed: { branches: expect.arrayContaining([`sessions/${bystander}`]), forced: [] },
  });
  expect(remote.branches()[branch]).toBe(before);
  await expectClean(first);

  // The lease: a push that lands between the fetch and the forced push is not lost.
  remote.server.intercept = ({ url, method }) => {
    if (method === "POST" && url.endsWith("receive-pack")) {
      remote.server.intercept = () => false;
      remote.git("fetch", stale.world.gitDir, `${branch}:${branch}`);
    }
  };
  await stale.say(id, "at-the-last-moment");
  await stale.settle();
  await first.sync(remote, { publishPurge: true });
  expect(await exported(first.reverie, id)).toContain("at-the-last-moment");
  await expectPurged(scene);
});

test("a purged session does not come back, and publishing deletes its branch", async () => {
  const { remote, first, stale, id, bystander } = await withSecret("local");
  await stale.sync(remote);
  await purge(first, { session: id });
  expect((await first.sync(remote)).held_back).toContain(`sessions/${id}`);
  await stale.sync(remote, { publishPurge: true });
  expect(remote.branches()).not.toHaveProperty([`sessions/${id}`]);
  for (const home of [first, stale]) {
    await home.sync(remote);
    expect(idsOf(await home.reverie.sessions.list())).toEqual([bystander]);
    await expectClean(home);
  }
});

test("a teammate's purge costs a new machine nothing unasked, though it meets the team first", async () => {
  const [own, team] = [await newRemote(), await newRemote()];
  const [old, mate, fresh] = [newHome(), newHome(), newHome()];
  const terms = { projects: ["."], confirmPurge: undefined };
  const id = await idleSession(old.reverie);
  await old.sync(own);
  for (const home of [old, mate]) await home.sync(team, terms);
  await purge(mate, { session: id });
  await mate.sync(team);

  expect((await fresh.sync(team, terms)).held_back).toEqual([`sessions/${id}`]);
  expect(idsOf(await fresh.reverie.sessions.list())).toEqual([]);
  expect((await fresh.sync(own)).held_back).toEqual([]);
  expect(idsOf(await fresh.reverie.sessions.list())).toEqual([id]);
  await expect(fresh.sync(team, terms)).rejects.toEqual(failure("BLOCKED", "purge"));
});
