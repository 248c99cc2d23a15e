import { newMachine } from "../support/cli.js";
import { SECRET, tracesOf } from "./support.js";

test("it previews and refuses without --yes, and never shows the text", async () => {
  const machine = newMachine();
  await machine.json(["run", `${SECRET} is my password`, "--provider", "demo", "--no-dream"]);
  const input = `${SECRET}\n`;
  const runs = [
    await machine.run(["purge", "--text", SECRET]),
    await machine.run(["purge", SECRET]),
    await machine.run(["purge", "--text", "-"], { input }),
    await machine.run(["purge", "--text", "-", "--yes"], { input }),
  ];
  expect(runs.map(({ status }) => status)).toEqual([2, 2, 3, 0]);
  expect(runs[2].stdout).toContain("Rewrite 1 session");
  expect(runs[3].stdout).toContain("cannot reach");
  expect(JSON.stringify(runs)).not.toContain("hunter2");
  expect(tracesOf(machine, "hunter2")).toEqual([]);
});

test("the notes of a purged session can be retracted", async () => {
  const machine = newMachine();
  await machine.json(["run", "Hello", "--provider", "demo", "--no-dream"]);
  const [{ id, handle }] = await machine.json(["sessions"]);
  await machine.json(["purge", "--session", handle, "--yes"]);
  expect(await machine.json(["sessions"])).toEqual([]);
  expect(await machine.json(["memory", "retract", "--session", id])).toEqual([]);
});
