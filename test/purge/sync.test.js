import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { answer, jsonl, session, user } from "../importers/support.js";
import { idleSession, textsOf } from "../support/library.js";
import { branchesIn, newHome, newRemote } from "../sync/support.js";
import { everyEvent, SECRET, YES } from "./support.js";

test("a fork that a sync made can be purged, although its original's history holds its turns", async () => {
  const [a, b, remote] = [newHome(), newHome(), await newRemote()];
  const id = await idleSession(a.reverie);
  await a.sync(remote);
  await b.sync(remote);
  await a.say(id, "First");
  await b.say(id, SECRET);
  for (const home of [a, b, a]) await home.sync(remote);
  const fork = (await a.reverie.sessions.list()).items.find((one) => one.id !== id);

  await a.reverie.store.purge({ session: fork.id }, YES);
  await a.sync(remote, { publishPurge: true });
  // Each machine records the purge at its own time, so the first has that record still to fetch.
  for (const home of [b, a]) await home.sync(remote);
  for (const home of [a, b]) {
    expect(await home.contents()).not.toContain(SECRET);
    expect(await home.branches()).toEqual(branchesIn(remote.path));
    expect(textsOf(await everyEvent(home.reverie, id))).toContain("First");
  }
});

test("a stale machine reads the text back, and takes it out of its own new work too", async () => {
  const [a, b, remote] = [newHome(), newHome(), await newRemote()];
  const id = await idleSession(a.reverie, { topic: SECRET }, `${SECRET} it is`);
  await a.sync(remote);
  await b.sync(remote);
  await b.say(id, `Again ${SECRET}`);
  await b.reverie.memory.add(`Use ${SECRET}`);

  await a.reverie.store.purge({ text: SECRET }, YES);
  for (const home of [a, b, a]) await home.sync(remote, { publishPurge: true });
  for (const home of [a, b]) {
    expect(await home.contents()).not.toContain("hunter2");
    expect((await home.reverie.sessions.list()).items).toHaveLength(1);
    expect(textsOf(await everyEvent(home.reverie, id))).toContain("Again [purged]");
  }
});

async function twoHomes() {
  const [a, b, remote] = [newHome(), newHome(), await newRemote()];
  const sync = async (...homes) => {
    for (const home of homes) await home.sync(remote, { publishPurge: true });
  };
  return { a, b, sync };
}

test("purges made on two machines at once both hold, even within one prompt or note", async () => {
  const { a, b, sync } = await twoHomes();
  const id = await idleSession(a.reverie, {}, `Log in as walnut-77 with ${SECRET} now`);
  const note = await a.reverie.memory.add("Ask almond-3 for pecan-1234 first");
  await sync(a, b);
  for (const text of [SECRET, "pecan-1234"]) await a.reverie.store.purge({ text }, YES);
  for (const text of ["walnut-77", "almond-3"]) await b.reverie.store.purge({ text }, YES);
  await sync(a, b, a);
  for (const home of [a, b]) {
    expect(await home.contents()).not.toMatch(/hunter2|walnut|almond|pecan/);
    expect((await home.reverie.sessions.list()).items).toHaveLength(1);
    const [prompt] = textsOf(await everyEvent(home.reverie, id));
    expect(prompt).toBe("Log in as [purged] with [purged] now");
    expect(home.reverie.memory.get(note.id).content).toBe("Ask [purged] for [purged] first");
  }
});

test("a machine that imported the same source by itself loses the text too", async () => {
  const { a, b, sync } = await twoHomes();
  const start = [user("Hello"), answer("Hi"), user(`Use ${SECRET}`)];
  for (const [home, records] of [
    [a, start],
    [b, [...start, answer("Done")]],
  ]) {
    const path = join(home.world.folder("sources"), "a.jsonl");
    writeFileSync(path, jsonl(session(records)));
    await home.reverie.import([path]);
  }
  await a.reverie.store.purge({ text: SECRET }, YES);
  await sync(a, b, a);
  for (const home of [a, b]) {
    expect(await home.contents()).not.toContain("hunter2");
    expect((await home.reverie.sessions.list({ all: true })).items).toHaveLength(1);
  }
});
