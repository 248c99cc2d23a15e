import { newMachine, openTerminal } from "../support/cli.js";
import { putFiles } from "../tools/support.js";

const flagsOf = (...pairs) => pairs.flatMap((pair) => ["-c", pair]);

test("the entries that several -c flags give a table are judged together", async () => {
  const machine = newMachine();
  const get = async (key, ...pairs) =>
    (await machine.json([...flagsOf(...pairs), "config", "get", key])).value;
  expect(await get("keys", "keys.newline=enter", "keys.submit=ctrl+j")).toEqual({
    newline: "enter",
    submit: "ctrl+j",
  });
  expect(await get("prices.m", "prices.m.input=1", "prices.m.output=2")).toEqual({
    input: 1,
    output: 2,
  });
  const clash = flagsOf("keys.undo=ctrl+g", "keys.yank=ctrl+g");
  expect((await machine.failure([...clash, "config"])).code).toBe("INVALID_CONFIG");
});

test("a higher layer cannot take away the only key that submits", async () => {
  const machine = newMachine();
  putFiles(machine.home, { "config.toml": 'keys.submit = "ctrl+g"\n' });
  putFiles(machine.project, { ".reverie/config.toml": 'keys.undo = "ctrl+g"\n' });
  expect((await machine.failure(["config"])).message).toContain(machine.project);
});

test("a permission mode chosen at the prompt goes to no other session", async () => {
  const machine = newMachine();
  await machine.json(["-s", "other", "run", "before"]);
  const terminal = openTerminal(machine, ["--no-dream"]);
  for (const leaving of ["/clear", "/resume other"]) {
    await terminal.enter("/permissions allow-all\r");
    await terminal.shows("permissions allow-all");
    for (const line of ["hello", leaving, "again", "/status"]) await terminal.enter(`${line}\r`);
    await terminal.shows("Permissions");
  }
  await terminal.enter("/quit\r");
  const { stdout } = await terminal.done;
  expect(stdout.match(/(?<=Permissions:? +)[\w-]+/g)).toEqual(["ask", "ask"]);
});
