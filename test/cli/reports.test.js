import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newMachine, openTerminal, onLinux } from "../support/cli.js";
import { git } from "../support/git.js";

async function expectReports(terminal, reports) {
  for (const [line, ...expected] of reports) {
    await terminal.enter(`${line}\r`);
    for (const text of expected) await terminal.shows(text);
  }
  await terminal.enter("/quit\r");
  return (await terminal.done).stdout;
}

onLinux("every report works before the first prompt, and leaves nothing behind", async () => {
  const machine = newMachine();
  await expectReports(openTerminal(machine, ["--provider", "demo"]), [
    ["/status", "none yet", machine.project],
    ["/summary", "Git has no commits"],
    ["/insights", "0 user, 0 assistant"],
    ["/usage", "0 in, 0 out"],
    ["/cost", "$0.0000"],
    ["/files", "No file has been"],
    ["/context", "| Free space"],
    ["/ctx_viz", "Project context", "█░"],
    ["/thinkback", "no prompts yet"],
    ["/thinkback-play", "no messages yet"],
  ]);
  expect(existsSync(machine.gitDir)).toBe(false);
});

onLinux("reports show a session's work, with no request, key or control sequence", async () => {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  git(machine.project, "init");
  writeFileSync(join(machine.project, "a.txt"), "one\n");
  git(machine.project, "add", ".");
  git(machine.project, "-c", "user.name=A", "-c", "user.email=a@b.c", "commit", "-m", "Begin");
  writeFileSync(join(machine.project, "a.txt"), "two\n");
  server.script(
    { calls: [{ name: "read_file", input: { path: "a.txt" } }], usage: { input: 1000 } },
    { text: "It says \u001b]0;title\u0007two", usage: { input: 110_000 } },
  );
  await machine.json([...flags, "run", "What is in it?"]);

  const prices = 'prices={"big":{"input":2,"output":10}}';
  const screen = await expectReports(openTerminal(machine, ["--continue", "-c", prices]), [
    ["/status", "the key in OPENAI_API_KEY", "last answered"],
    ["/summary", "What is in it?", "a.txt | 2 +-", "Begin"],
    ["/insights", "1 user, 2 assistant, 1 tool", "55,500 in, 5 out", "read_file"],
    ["/usage", "111,000 in, 10 out", "110,000 in, 5 out"],
    ["/cost", "$0.2221"],
    ["/files", "exists", "a.txt"],
    ["/ctx_viz", "/compact makes room"],
    ["/thinkback 99", "What is in it?"],
    ["/thinkback many", "is not a count"],
    ["/thinkback-play", "[read_file a.txt]", "It says"],
  ]);
  expect(server.requests).toHaveLength(2);
  expect(screen).not.toContain("\u001b]0;title");
  expect(screen).not.toContain(machine.env.OPENAI_API_KEY);
});
