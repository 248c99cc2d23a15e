// Homes that sync through the merge seam alone: stock git copies the objects.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { Catalog } from "../../src/indexes/catalog.ts";
import { contains } from "../../src/sync/merge/ancestry.ts";
import { offered, wanted } from "../../src/sync/merge/scope.ts";
import { takeIn } from "../../src/sync/merge/take-in.ts";
import { commitFiles } from "../../src/store/branch.ts";
import { dreamOver } from "../dreams/support.js";
import { git } from "../support/git.js";
import { newWorld } from "../support/library.js";
import { scratchFolder } from "../support/scratch.js";

const WHOLE = { projects: null };

/** Each has a clone of one project, unless `prepare` makes the folder. Their clock ticks when read. */
export async function homes(count, prepare = (world) => world.repository("app")) {
  let now = Date.parse("2026-01-05T10:00:00Z");
  const all = [];
  while (all.length < count) {
    const world = newWorld();
    const clock = { skew: 0 };
    Object.defineProperty(world, "now", { get: () => (now += 300) + clock.skew });
    prepare(world, all.length);
    const reverie = world.open("app");
    await reverie.footing.store.transact(() => {});
    all.push(Object.assign(clock, { tasks: await reverie.tasks() }, homeOf(world, reverie)));
  }
  return all;
}

function homeOf(world, reverie) {
  const { store } = reverie.footing;
  const holdings = { ...reverie.footing, catalog: new Catalog(store, join(world.home, "index")) };
  const project = () => reverie.projects.here().project;
  const self = {
    ...{ world, reverie, store, holdings, project, memory: reverie.memory },
    dream: (script, options) => dreamOver(reverie, script, options),
    heads: () => offered(holdings, WHOLE, new Map()),
    /** Fetches, merges and pushes, and checks that nothing would have to be forced. */
    async sync(remote, scope = WHOLE) {
      const theirs = wanted(scope, remote.refs);
      copyObjects(remote.gitDir, world.gitDir, theirs.values(), store.snapshot());
      const report = await takeIn(holdings, scope, theirs);
      const offers = offered(holdings, scope, remote.refs);
      if (offers.size > 0) await store.fold();
      copyObjects(world.gitDir, remote.gitDir, offers.values());
      for (const [ref, tip] of offers) {
        if (tip && remote.refs.has(ref))
          expect(contains(store, tip, remote.refs.get(ref))).toBe(true);
        if (tip) remote.refs.set(ref, tip);
        else remote.refs.delete(ref);
      }
      return { ...report, pushed: [...offers.keys()] };
    },
    async share(remote) {
      await holdings.projects.register(holdings.cwd);
      return self.sync(remote, { projects: [project()] });
    },
    /** Commits files that reverie would never write. */
    forge: (ref, files, trailers = {}) =>
      store.transact((draft) => {
        const blobs = Object.entries(files).map(([path, text]) => [
          path,
          draft.write("blob", Buffer.from(text)),
        ]);
        return commitFiles(draft, ref, blobs, { subject: "Forged", time: store.now(), trailers });
      }),
    /** Pushes branches as they are, whatever the remote has. */
    async force(remote, refs) {
      await store.fold();
      copyObjects(world.gitDir, remote.gitDir, Object.values(refs));
      for (const [ref, tip] of Object.entries(refs)) remote.refs.set(ref, tip);
    },
  };
  return self;
}

export function newRemote() {
  const gitDir = scratchFolder("remote");
  git(gitDir, "init", "--bare");
  return {
    gitDir,
    refs: new Map(),
    everything: () => git(gitDir, "cat-file", "--batch-all-objects", "--batch"),
  };
}

/** Syncs each in turn until a round pushes nothing. They must then have the same branches. */
export async function converge(remote, ...all) {
  const reports = [];
  for (let round = 0, isQuiet = false; !isQuiet; round++) {
    expect(round).toBeLessThan(4);
    for (const home of all) reports.push(await home.sync(remote));
    isQuiet = reports.slice(1 - all.length).every(({ pushed }) => pushed.length === 0);
  }
  for (const home of all) expect(home.heads()).toEqual(remote.refs);
  return reports;
}

/** Each takes in what the other had before, as if they synced at the same moment. */
export async function cross(a, b) {
  const [left, right] = [newRemote(), newRemote()];
  await a.sync(left);
  await b.sync(right);
  return [await a.sync(right), await b.sync(left)];
}

function copyObjects(from, to, tips, present) {
  const held = new Set(present?.list("refs/heads/").values());
  const lacking = [...tips].filter((tip) => tip && !held.has(tip));
  if (lacking.length === 0) return;
  const options = { cwd: from, env: { PATH: process.env.PATH }, input: `${lacking.join("\n")}\n` };
  execFileSync(
    "git",
    ["pack-objects", "--revs", "--quiet", "--window=0", join(to, "objects/pack/pack")],
    options,
  );
}
