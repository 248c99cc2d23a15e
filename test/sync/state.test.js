import { cardPath, readCard } from "../../src/sessions/cards.ts";
import { offered, wanted } from "../../src/sync/merge/scope.ts";
import { takeIn } from "../../src/sync/merge/take-in.ts";
import { contents } from "../dreams/support.js";
import { git } from "../support/git.js";
import { idleSession } from "../support/library.js";
import { converge, cross, homes, newRemote } from "./homes.js";

const titles = ({ tasks }) => tasks.list().map(({ id, title }) => `${id} ${title}`);
const labels = async ({ reverie }, options) =>
  (await reverie.sessions.list(options)).items.map(({ label }) => label).sort();
const URL = "https://user:s3cret-plum@example.com/app.git";

async function pair(prepare) {
  const [[a, b], remote] = [await homes(2, prepare), newRemote()];
  return { a, b, remote, settle: () => converge(remote, a, b) };
}

test("the later label wins, and a removal goes with a rename", async () => {
  const { a, b, settle } = await pair();
  const [kept, removed] = [await idleSession(a.reverie), await idleSession(a.reverie)];
  await settle();
  await b.reverie.sessions.rename(kept, "zulu");
  await a.reverie.sessions.rename(kept, "later");
  await a.reverie.sessions.rename(removed, "renamed");
  await b.reverie.sessions.remove(removed);
  await settle();
  expect(await labels(b)).toEqual(["later"]);
  const card = readCard(a.store, { id: removed, project: a.project() });
  expect(card).toMatchObject({ removed: true, label: { text: "renamed" } });
});

test("colliding task ids are reassigned alike, and both sides are told", async () => {
  const { a, b, settle } = await pair();
  await a.tasks.add("older");
  await b.tasks.add("newer");
  await b.tasks.add("waits", { blockedBy: [1] });
  const reports = await settle();
  expect(titles(a)).toEqual(["1 older", "2 waits", "3 newer"]);
  expect(a.tasks.get(2).blocked_by).toEqual([3]);
  expect(reports[1].renumbered_tasks).toMatchObject([{ from: 1, to: 3, title: "newer" }]);
  expect((await a.tasks.add("next")).id).toBe(4);

  await b.tasks.add("clash");
  const [, , told] = await converge(newRemote(), b, a);
  expect(told.renumbered_tasks).toMatchObject([{ from: 4, to: 5, title: "clash" }]);
});

test("tasks merge field by field, an edit outlives a deletion, and no cycle is made", async () => {
  const { a, b, settle } = await pair();
  for (const title of ["one", "two", "edited", "deleted"]) await a.tasks.add(title);
  await settle();
  await a.tasks.update(1, { status: "completed", title: "early", depend: [2] });
  await b.tasks.update(1, { description: "details", title: "late" });
  await b.tasks.update(2, { depend: [1, 4] });
  await b.tasks.update(3, { status: "in_progress" });
  for (const id of [3, 4]) await a.tasks.delete(id);
  const [{ decided }] = await cross(a, b);
  expect(a.heads()).toEqual(b.heads());
  expect(a.tasks.list()).toMatchObject(
    [
      { title: "late", description: "details", status: "completed", blocked_by: [2] },
      { title: "two", blocked_by: [] },
      { title: "edited" },
    ].map((task, at) => ({ ...task, id: at + 1 })),
  );
  expect(decided).toHaveLength(3);
});

test("malformed cards and tasks are set aside, and a cycle that arrives is broken", async () => {
  const { a, b, remote, settle } = await pair();
  const id = await idleSession(a.reverie, { label: "fine" });
  await settle();
  const at = "2026-01-01T00:00:00.000Z";
  const task = (uid, needs) =>
    JSON.stringify({
      id: 1,
      uid,
      title: uid,
      description: "",
      status: "pending",
      needs,
      created_at: at,
      updated_at: at,
    });
  const ref = `refs/heads/state/${a.project()}`;
  const tip = await a.forge(ref, {
    [cardPath(id)]: '{"label":7}',
    "tasks/open/a/task_a.json": task("task_a", ["task_b"]),
    "tasks/open/b/task_b.json": task("task_b", ["task_a"]),
    "tasks/open/c/task_c.json": "{",
    "verdicts/x/y/cand_xy.json": "null",
    "parts/solo/relationships/rel_x.json": '{"id":"rel_x"}',
    "project.json": '{"merged_into":"../x"}',
  });
  await a.force(remote, { [ref]: tip });
  await b.sync(remote);
  expect([await labels(b), titles(b)]).toEqual([["fine"], ["1 task_a", "2 task_b"]]);
  expect(b.tasks.list().flatMap(({ blocked_by }) => blocked_by)).toHaveLength(1);
  expect([b.memory.parts.relationships("solo"), b.reverie.projects.list().length]).toEqual([[], 1]);
});

test("jobs, grants and trust neither leave nor arrive", async () => {
  const { a, b, remote } = await pair();
  await a.memory.add("note");
  const local = {};
  for (const name of ["loops", "choices"])
    local[`refs/local/${name}`] = await a.forge(`refs/local/${name}`, { x: "local-only" });
  await a.sync(remote);
  await a.share(remote);
  expect(remote.everything()).not.toContain("local-only");
  await a.force(remote, local);
  for (const projects of [null, [a.project()]]) {
    expect([...wanted({ projects }, remote.refs).keys()].join()).not.toContain("local");
    await takeIn(b.holdings, { projects }, new Map(Object.entries(local)));
    expect([...offered(a.holdings, { projects }, new Map()).keys()].join()).not.toContain("local");
  }
  expect(b.store.refs(Object.keys(local))).toEqual([undefined, undefined]);
});

describe("projects", () => {
  const plain = (world) => git(world.folder("app"), "init");

  test("one that arrives is listed, and can be linked to", async () => {
    const { a, b, settle } = await pair(plain);
    await a.memory.add("note");
    await idleSession(a.reverie, { label: "work" });
    const [, { projects }] = await settle();
    expect(projects).toEqual([{ id: a.project(), name: "app" }]);
    expect(b.reverie.projects.list()).toMatchObject([{ name: "app", folders: [] }]);
    expect([contents(b.memory), await labels(b, { all: true })]).toEqual([[], ["work"]]);
    expect(b.memory.list({ all: true }).items).toHaveLength(1);
    await b.reverie.projects.link("app");
    expect([contents(b.memory), await labels(b)]).toEqual([["note"], ["work"]]);
  });

  test.each([false, true])(
    "a clone finds one that began without a remote (used before: %s)",
    async (isUsed) => {
      const { a, b, remote, settle } = await pair(plain);
      await a.memory.add("early");
      await a.tasks.add("first");
      await idleSession(a.reverie, { label: "a" });
      for (const { world } of [a, b]) git(world.at("app"), "remote", "add", "origin", URL);
      if (isUsed) {
        await b.memory.add("late");
        await b.tasks.add("second");
        await idleSession(b.reverie, { label: "b" });
      }
      await settle();
      const count = isUsed ? 2 : 1;
      for (const home of [a, b]) {
        expect(contents(home.memory)).toEqual(["early", "late"].slice(0, count));
        expect(titles(home)).toEqual(["1 first", "2 second"].slice(0, count));
        expect(await labels(home)).toEqual(["a", "b"].slice(0, count));
        expect(home.reverie.projects.list()).toMatchObject([
          { id: a.project(), remote: "example.com/app" },
        ]);
      }
      expect(remote.everything()).not.toContain("s3cret");
    },
  );

  test.each([0, 1])(
    "a link travels, with what was done meanwhile to the project that went (%s)",
    async (first) => {
      const { a, b, remote, settle } = await pair();
      const host = a.world.open("host");
      await host.memory.add("host's");
      await (await host.tasks()).add("host's");
      const note = await a.memory.add("forgotten meanwhile");
      for (const title of ["deleted", "finished"]) await a.tasks.add(title);
      await settle();
      const former = a.project();
      await a.reverie.projects.link("../host");
      await a.tasks.delete(a.tasks.list().find(({ title }) => title === "deleted").id);
      await b.memory.add("added meanwhile");
      await b.memory.forget(note.id);
      await b.tasks.update(2, { status: "completed" });
      await b.tasks.add("new");
      await [a, b][first].sync(remote);
      await settle();
      expect(b.project()).toBe(host.projects.here().project);
      expect(contents(b.memory)).toEqual(["added meanwhile", "host's"]);
      expect(b.tasks.list().map(({ title, status }) => `${title} ${status}`)).toEqual([
        "host's pending",
        "finished completed",
        "new pending",
      ]);

      await a.reverie.projects.link(former);
      await settle();
      expect(b.project()).toBe(former);
    },
  );

  test("two that were linked each to the other become one", async () => {
    const { a, b, settle } = await pair(plain);
    await a.memory.add("a");
    await b.memory.add("b");
    await settle();
    const ids = [a.project(), b.project()];
    await a.reverie.projects.link(ids[1]);
    await b.reverie.projects.link(ids[0]);
    await a.memory.add("c");
    await b.memory.add("d");
    await settle();
    expect(a.project()).toBe(b.project());
    expect(contents(a.memory)).toEqual(["a", "b", "c", "d"]);
  });
});
