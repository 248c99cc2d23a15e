// Stores that exchange sessions with no transport: stock git copies the objects.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { Catalog } from "../../src/indexes/catalog.ts";
import { offeredSessions } from "../../src/sync/merge/sessions/offered-sessions.ts";
import { takeInSessions } from "../../src/sync/merge/sessions/take-in-sessions.ts";
import { newWorld, said } from "../support/library.js";

export const WHOLE = { projects: null };
export const refOf = (id) => `refs/heads/sessions/${id}`;

/** Machines with a clone each of one project, and one clock that moves with every turn. */
export async function machines(count, clock = { now: Date.parse("2026-01-05T10:00:00Z") }) {
  const all = [];
  while (all.length < count) all.push(await machine(clock));
  return all;
}

async function machine(clock) {
  const world = newWorld();
  Object.defineProperty(world, "now", { get: () => clock.now });
  const root = world.repository("app");
  const reverie = world.open("app");
  const { store, projects } = reverie.footing;
  const { project } = await projects.register(root);
  const holdings = { store, catalog: new Catalog(store, join(world.home, "index")) };
  const self = {
    ...{ world, root, reverie, store, project, clock },
    offered: (scope = WHOLE) => offeredSessions(holdings, scope),
    takeIn: (theirs, scope = WHOLE) => takeInSessions(holdings, scope, theirs),
    async copyFrom(other) {
      await other.store.fold();
      const packs = join(world.gitDir, "objects/pack/pack");
      const options = { cwd: other.world.gitDir, env: { PATH: process.env.PATH }, input: "" };
      execFileSync("git", ["pack-objects", "--all", "--quiet", packs], options);
    },
    async pull(other, scope = WHOLE, theirs = other.offered(scope)) {
      await self.copyFrom(other);
      return self.takeIn(theirs, scope);
    },
    /** Runs `work` on a session, or with `undefined` on a new one, and gives its id. */
    async drive(id, work, options) {
      clock.now += 1500;
      const session = await (id ? reverie.sessions.resume(id) : reverie.sessions.create(options));
      await work(session);
      await session.close();
      return session.id;
    },
    say: (id, prompt, options) =>
      self.drive(id, (session) => session.record(prompt, [said("ok")]), options),
    async prompts(id) {
      const { items } = (await reverie.sessions.read(id)).turns({ limit: 0 });
      return items.map(({ prompt }) => prompt).reverse();
    },
    list: async () => (await reverie.sessions.list({ all: true, limit: 0 })).items,
    /** Each session's prompts in one string, in order. */
    async lines() {
      const lines = [];
      for (const { id } of await self.list()) lines.push((await self.prompts(id)).join(" "));
      return lines.sort();
    },
  };
  return self;
}

/** Each takes in what the other had before, as if they synced at once. They must then agree. */
export async function cross(a, b) {
  const [ours, theirs] = [a.offered(), b.offered()];
  await Promise.all([a.copyFrom(b), b.copyFrom(a)]);
  const reports = [await a.takeIn(theirs), await b.takeIn(ours)];
  expect(a.offered()).toEqual(b.offered());
  return reports;
}
