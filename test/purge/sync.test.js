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
