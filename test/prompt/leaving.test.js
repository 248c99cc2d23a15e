import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openTerminal, onLinux } from "../support/cli.js";
import { KEY, servedMachine } from "./support.js";

/** The prompt in the middle of a turn, under a shell that runs `after` once it has ended or stopped. */
async function inTurn(after = "") {
  const { machine, server } = await servedMachine();
  const [preload, pidFile] = [join(machine.root, "preload.cjs"), join(machine.root, "pid")];
  writeFileSync(
    preload,
    `require("fs").writeFileSync(${JSON.stringify(pidFile)}, String(process.pid));
    process.on("SIGURG", () => { throw new Error("A crash"); });`,
  );
  machine.env.NODE_OPTIONS = `--require ${preload}`;
  server.script({ text: "Endless", hang: true });
  const shell = (line) =>
    `ulimit -c 0; ${after && "set -m;"} ${line}; stty -a; echo Listed; ${after}`;
  const terminal = openTerminal(machine, ["go"], { shell });
  await terminal.shows("Endless");
  return { terminal, pid: Number(readFileSync(pidFile, "utf8")) };
}

function expectSane(output) {
  const shown = output.slice(0, output.indexOf("Listed"));
  for (const mode of ["icanon", "echo", "isig"]) expect(shown).toMatch(new RegExp(`\\s${mode}\\s`));
  expect(shown.lastIndexOf("[?2004l")).toBeGreaterThan(shown.lastIndexOf("[?2004h"));
  expect(shown.lastIndexOf("[?25h")).toBeGreaterThan(shown.lastIndexOf("[?25l"));
}

onLinux.each(["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])(
  "%s leaves the terminal sane",
  async (signal) => {
    const { terminal, pid } = await inTurn();
    process.kill(pid, signal);
    expectSane((await terminal.done).stdout);
  },
);

onLinux("a crash leaves the terminal sane, and its message whole", async () => {
  const { terminal, pid } = await inTurn();
  process.kill(pid, "SIGURG");
  const { stdout } = await terminal.done;
  expectSane(stdout);
  expect(stdout.slice(stdout.lastIndexOf("[?2004l"))).toContain("A crash");
});

onLinux.each([
  ["Ctrl+D", KEY.ctrlD],
  ["Ctrl+C twice", KEY.ctrlC + KEY.ctrlC],
  ["/quit", "/quit\r"],
])("%s leaves the terminal sane, and says how to resume", async (_, keys) => {
  const { terminal } = await inTurn();
  terminal.press(KEY.ctrlC);
  await terminal.enter(keys);
  const { stdout } = await terminal.done;
  expectSane(stdout);
  expect(stdout).toContain("reverie --resume");
});

onLinux("Ctrl+Z gives the shell a sane terminal, and fg brings back the draft", async () => {
  const { terminal } = await inTurn("fg");
  terminal.press("my draft\u001a");
  await terminal.shows("Listed");
  await terminal.shows("> my draft");
  terminal.press(KEY.ctrlC);
  await terminal.enter(KEY.ctrlC + KEY.ctrlD);
  expectSane((await terminal.done).stdout);
});
