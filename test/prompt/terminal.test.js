import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newMachine, openTerminal, onLinux } from "../support/cli.js";
import { until } from "../tools/support.js";
import { configureHook, KEY, promptsAfterLeaving, servedMachine } from "./support.js";

onLinux("a line that was entered before the prompt appeared is sent", async () => {
  const machine = newMachine();
  const terminal = openTerminal(machine, ["--no-dream"], {
    shell: (line) => `read first; exec ${line}`,
  });
  terminal.press("for the shell\rearly bird\r");
  await terminal.shows("You said: early bird");
  expect(await promptsAfterLeaving(machine, terminal)).toEqual(["early bird"]);
});

onLinux("a dumb terminal gets a conversation and menus, and no control sequence", async () => {
  const { machine, server } = await servedMachine();
  server.script({ text: "An answer" });
  const terminal = openTerminal(machine, ["About pears"], {
    shell: (line) => `TERM=dumb exec ${line}`,
  });
  await terminal.shows("An answer");
  terminal.press("/resume\r");
  await terminal.shows("Esc leaves");
  terminal.press("pearz");
  await terminal.shows("Nothing matches");
  terminal.press("\u007f");
  await terminal.shows("About pears");
  terminal.press("\r");
  await terminal.shows("That is the session you are in.");
  terminal.press(KEY.ctrlD);
  const { status, stdout } = await terminal.done;
  expect(status).toBe(0);
  expect(stdout).not.toContain(KEY.esc);
});

onLinux("a resumed session's last answer is rendered as it was when it arrived", async () => {
  const { machine, server } = await servedMachine();
  server.script({ text: "# Plan\n- **bold** \u001b]0;title\u0007" });
  await machine.json(["-s", "earlier", "run", "Make a plan"]);
  const terminal = openTerminal(machine, []);
  await terminal.enter("/resume earlier\r");
  await terminal.enter(KEY.ctrlD);
  expect((await terminal.done).stdout).toContain(
    "> Make a plan\r\n\r\nreverie\r\nPlan\r\n• bold ␛]0;title␇\r\n",
  );
});

onLinux("errors at the prompt name slash commands, and break between words", async () => {
  const terminal = openTerminal(newMachine(), [], {
    shell: (line) => `stty cols 30; exec ${line}`,
  });
  await terminal.enter("/memory show\r");
  await terminal.enter(KEY.ctrlD);
  expect((await terminal.done).stdout).toContain(
    "error: `/memory show` needs\r\n<id>. Usage: /memory show <id>\r\n",
  );
});

onLinux.each([
  ["SessionEnd", "/clear"],
  ["SessionStart", "/resume other"],
])("Esc stops a %s hook that holds up %s", async (event, command) => {
  const machine = newMachine();
  machine.flags.push("--no-dream");
  await machine.json(["-s", "other", "run", "Elsewhere"]);
  const hold = "rm ../armed; sleep 600";
  configureHook(machine, event, `if test -e ../armed; then ${hold}; fi`);
  const terminal = openTerminal(machine, ["Here"]);
  await terminal.enter("");
  writeFileSync(join(machine.root, "armed"), "");
  terminal.press(`${command}\r`);
  await until(() => !existsSync(join(machine.root, "armed")));
  terminal.press(KEY.esc);
  await terminal.enter(KEY.ctrlD);
  const { status, stdout } = await terminal.done;
  expect(status).toBe(0);
  expect(stdout).not.toMatch(/timed out/);
});
