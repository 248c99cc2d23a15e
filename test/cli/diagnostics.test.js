import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newMachine } from "../support/cli.js";

const logOf = (machine) => join(machine.home, "diagnostics.log");
const entriesIn = (path) => readFileSync(path, "utf8").trim().split("\n").map(JSON.parse);

test("a failure is logged with its code and stack, and without anyone's words", async () => {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  server.script({ status: 400, message: "bad\n    at my secret plan sk-test-0123456789" });
  await machine.run([...flags, "run", "my secret plan"]);
  expect(entriesIn(logOf(machine))).toMatchObject([
    {
      level: "error",
      command: "run",
      code: "PROVIDER",
      stack: expect.arrayContaining([expect.stringMatching(/:\d+:\d+/)]),
    },
  ]);
  expect(readFileSync(logOf(machine), "utf8")).not.toMatch(/secret|sk-test/);
  expect(statSync(logOf(machine)).mode & 0o777).toBe(0o600);
});

test("a warning is logged too", async () => {
  const machine = newMachine();
  await machine.json(["run", "hi"]);
  await machine.json(["--continue", "--model", "big", "run", "again"]);
  expect(entriesIn(logOf(machine))).toMatchObject([{ level: "warning", command: "run" }]);
});

test("processes that fail at once each leave a whole line, and a full log is moved aside", async () => {
  const machine = newMachine();
  mkdirSync(machine.home);
  const log = logOf(machine);
  writeFileSync(log, "{}\n".repeat(90_000));
  await machine.run(["--nonsense"]);
  await Promise.all([1, 2, 3, 4].map(() => machine.run(["--nonsense"])));
  expect(entriesIn(`${log}.1`)).toHaveLength(90_001);
  expect(new Set(entriesIn(log).map(({ pid }) => pid)).size).toBe(4);
});

test("a log that cannot be written changes nothing, and no home is made for one", async () => {
  const machine = newMachine();
  const without = await machine.run(["--nonsense"]);
  expect([without.status, existsSync(machine.home)]).toEqual([2, false]);
  mkdirSync(logOf(machine), { recursive: true });
  expect(await machine.run(["--nonsense"])).toEqual(without);
});
