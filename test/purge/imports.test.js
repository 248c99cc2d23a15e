import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { answer, call, jsonl, session, user } from "../importers/support.js";
import { exported, idleSession, newWorld, textsOf } from "../support/library.js";
import { everyEvent, SECRET, tracesOf, YES } from "./support.js";

function setUp() {
  const world = newWorld();
  const reverie = world.open();
  const bring = (content, name = "a.jsonl") => {
    const path = join(world.folder("sources"), name);
    writeFileSync(path, typeof content === "string" ? content : jsonl(content));
    return reverie.import([path]);
  };
  return { world, reverie, bring };
}

test("purged text stays out when its source's pending turn grows, and says it again", async () => {
  const { world, reverie, bring } = setUp();
  const start = [user(`Use ${SECRET} here`), call("c1")];
  const [id] = (await bring(session(start))).imported;
  await reverie.store.purge({ text: SECRET }, YES);

  const more = [answer("Done"), user("Again"), answer(`It is ${SECRET}`)];
  expect((await bring(session([...start, ...more]))).updated).toEqual([id]);
  expect(world.takeWarnings()).toEqual([expect.stringContaining("was purged")]);
  expect(textsOf(await everyEvent(reverie, id)).at(-1)).toBe("It is [purged]");
  await world.close();
  expect(tracesOf(world, "hunter2")).toEqual([]);
});

test("a purged session is skipped, whether its source has grown or been copied", async () => {
  const { world, reverie, bring } = setUp();
  const start = [user(SECRET), answer("Yes")];
  const [id] = (await bring(session(start))).imported;
  const own = await exported(reverie, id, "jsonl");
  await reverie.store.purge({ session: id }, YES);
  const sources = [
    session([...start, user("More")]),
    session(start, { id: "copy", parentSession: "/a.jsonl" }),
    own,
  ];
  for (const [at, source] of sources.entries()) {
    const { imported, skipped } = await bring(source, `${at}.jsonl`);
    expect([imported, skipped[0]?.reason]).toEqual([[], expect.stringContaining("purged")]);
  }
  await world.close();
  expect(tracesOf(world, SECRET)).toEqual([]);
});

test("an export from before a purge of text adds nothing", async () => {
  const { world, reverie, bring } = setUp();
  const id = await idleSession(reverie, {}, `Use ${SECRET}`);
  const own = await exported(reverie, id, "jsonl");
  await reverie.store.purge({ text: SECRET }, YES);
  expect(await bring(own)).toMatchObject({ imported: [], unchanged: [id] });
  expect(world.takeWarnings()).toEqual([expect.stringContaining("was purged")]);
});
