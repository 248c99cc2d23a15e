import { readFileSync } from "node:fs";
import { join } from "node:path";
import { newMachine, openTerminal, onLinux } from "../support/cli.js";
import { KEY, promptsAfterLeaving } from "./support.js";

onLinux(
  "text is edited by whole characters, over several lines and under chosen keys",
  async () => {
    const machine = newMachine();
    const terminal = openTerminal(machine, ["--no-dream", "-c", 'keys={"newline":"ctrl+o"}']);
    await terminal.enter(`a👩‍👩‍👧日${KEY.left}\u007f\u0005\\\rb\u000fc wrong\u0017right\r`);
    const long = "a line of a long paste\n".repeat(5000);
    await terminal.enter(`\u001b[200~${long}\u001b[201~end\r`);
    await terminal.shows("and 4971 more lines");
    expect(await promptsAfterLeaving(machine, terminal)).toEqual(["a日\nb\nc right", `${long}end`]);
  },
);

onLinux("history outlives the process, and Tab completes a command", async () => {
  const machine = newMachine();
  machine.flags.push("--no-dream");
  const first = openTerminal(machine, ["about apples"]);
  await first.enter("about pears\r");
  await promptsAfterLeaving(machine, first);

  const second = openTerminal(machine, []);
  await second.enter(`${KEY.up} again\r`);
  await second.enter("appl\u0012\r");
  await second.enter("/renam\tFruit\r");
  expect(await promptsAfterLeaving(machine, second)).toEqual(["about pears again", "about apples"]);
  expect((await machine.json(["sessions"]))[0].label).toBe("Fruit");
});

onLinux("Esc twice on an empty line runs /rewind", async () => {
  const terminal = openTerminal(newMachine(), []);
  await terminal.enter(KEY.esc + KEY.esc);
  await terminal.shows("> /rewind");
  await terminal.enter(KEY.ctrlC + KEY.ctrlC);
  expect((await terminal.done).status).toBe(0);
});

test.each([
  '{"jump":"ctrl+o"}',
  '{"newline":"ctrl+c"}',
  '{"newline":"enter"}',
  '{"up":"ctrl+o","down":"ctrl+o"}',
])("the key bindings %s are refused", async (keys) => {
  const failure = await newMachine().failure(["config", "set", "keys", keys]);
  expect(failure).toMatchObject({ code: "INVALID_CONFIG" });
});

onLinux("the first start saves only a choice that works, never a key, and comes once", async () => {
  const machine = newMachine();
  const { server } = await machine.serve();
  delete machine.env.OPENAI_BASE_URL;
  server.script({ status: 404, message: "no such model" });
  const terminal = openTerminal(machine, [], { isFirstStart: true });
  for (const [shown, keys] of [
    ["Anthropic", "2\r"],
    ["Server URL", `${server.url}/v1\r`],
    ["Model name", "bgi\r"],
    ["no such model", ""],
    ["Anthropic", "\r"],
    ["Server URL", "\r"],
    ["Model name", "big\r"],
  ]) {
    await terminal.shows(shown);
    terminal.press(keys);
  }
  await terminal.enter(KEY.ctrlD);
  const saved = readFileSync(join(machine.home, "config.toml"), "utf8");
  expect(server.requests.map(({ body }) => body.model)).toEqual(["bgi", "big"]);
  expect(saved).toContain(server.url);
  expect(saved + (await terminal.done).stdout).not.toContain(machine.env.OPENAI_API_KEY);

  const again = openTerminal(machine, [], { isFirstStart: true });
  await again.shows("openai big");
});
