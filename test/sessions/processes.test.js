import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";
import { INTERRUPTION_MARKER } from "../../src/index.ts";
import {
  answering,
  eventsOf,
  failure,
  idleSession,
  newWorld,
  textsOf,
} from "../support/library.js";
import { scratchFolder } from "../support/scratch.js";

const children = [];
let driver;

beforeAll(() => {
  const folder = scratchFolder("driver");
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  driver = join(folder, "driver.mjs");
  const entryPoints = ["test/sessions/support/driver.js"];
  buildSync({
    entryPoints,
    outfile: driver,
    bundle: true,
    platform: "node",
    format: "esm",
    packages: "external",
  });
});
afterEach(() => children.splice(0).forEach((child) => child.kill("SIGKILL")));

const argumentsFor = (world, job) => [driver, world.home, world.folder("app"), job];

async function start(world, job) {
  const child = spawn(process.execPath, argumentsFor(world, job), { env: {} });
  children.push(child);
  const [line] = await once(child.stdout, "data");
  const kill = () => child.kill("SIGKILL") && once(child, "close");
  return { pid: child.pid, said: String(line).trim(), kill };
}

test("processes that open one name on an empty home agree on one session and one driver", async () => {
  const world = newWorld();
  const drivers = await Promise.all(Array.from({ length: 4 }, () => start(world, "idle")));
  expect(drivers.map(({ said }) => said).sort()).toEqual([
    ...Array(3).fill("SESSION_DRIVEN"),
    "driving",
  ]);

  const { sessions } = world.open();
  const { pid } = drivers.find(({ said }) => said === "driving");
  expect((await sessions.list()).items).toMatchObject([{ label: "shared", presence: "driven" }]);
  await expect(sessions.resume("shared")).rejects.toEqual(
    failure("SESSION_DRIVEN", `process ${pid} `),
  );
});

test("after kill -9 in a tool call the session resumes at once, and that turn is not repeated", async () => {
  const world = newWorld();
  await (await start(world, "midTool")).kill();
  const { sessions } = world.open();
  expect((await sessions.list()).items).toMatchObject([{ presence: "idle", turns: 0 }]);

  const session = await sessions.resume(await sessions.latest());
  expect(eventsOf(session)).toMatchObject([
    { seq: 1, turn_id: "job" },
    { seq: 2, content: [{ input: { script: "x".repeat(100_000) } }] },
    { seq: 3, turn_id: "job", marker: INTERRUPTION_MARKER },
  ]);
  expect(session.read().context().at(-1).content).toMatchObject([{ id: "c", is_error: true }]);
  await expect(session.submit("work", { turnId: "job" })).rejects.toEqual(
    failure("TURN_DISPATCHED"),
  );
});

test("a turn that was killed while it waited out a refusal can be finished", async () => {
  const world = newWorld();
  await (await start(world, "refused")).kill();
  await (await start(world, "refused")).kill();

  const reverie = world.open();
  const session = await reverie.sessions.resume("shared");
  const model = answering("done");
  expect(await reverie.run(session, "work", { model, turnId: "job" })).toMatchObject({
    text: "done",
    reused: false,
  });
  expect(textsOf(model.requests[0].messages)).toEqual(["work"]);
  expect(session.summary().turns).toBe(1);
});

test("the library prints nothing, whatever goes wrong, and lets its process end", async () => {
  const world = newWorld();
  writeFileSync(join(world.folder("home"), "index"), "not a folder");
  const options = { env: {}, encoding: "utf8", timeout: 60_000 };
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    argumentsFor(world, "troubled"),
    options,
  );
  expect({ status, stdout, stderr }).toEqual({ status: 0, stdout: "", stderr: "" });
  expect(await world.open().sessions.get("shared")).toMatchObject({ turns: 14 });
});

test("a turn whose driver was killed settles for the first reader, and stays in its place", async () => {
  const world = newWorld();
  await (await start(world, "midTool")).kill();
  const reverie = world.open();
  const later = await idleSession(reverie);

  const { items } = (await reverie.sessions.read("shared")).turns();
  expect(items).toMatchObject([{ settlement: "interrupted" }]);
  expect(await reverie.sessions.latest()).toBe(later);
});
