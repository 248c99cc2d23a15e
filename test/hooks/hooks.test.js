import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { newMachine, openTerminal } from "../support/cli.js";
import { isRunning, putFiles, shell, until, write } from "../tools/support.js";

const hook = (event, command, more = "") =>
  `[[hooks.${event}]]\ncommand = ${JSON.stringify(command)}\n${more}\n`;

/** A machine with `config`, whose model makes `calls` at the start of a session. */
async function machineWith(config, ...calls) {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  machine.flags.push(...flags);
  putFiles(machine.home, { "config.toml": config });
  server.answerWith(({ messages }) =>
    calls.length === 0 || messages.some(({ role }) => role === "tool")
      ? { text: "Finished" }
      : { calls: calls.map(([name, input]) => ({ name, input })) },
  );
  const sent = () => JSON.stringify(server.requests.at(-1).body.messages);
  const at = (name) => join(machine.project, name);
  const textOf = (name) => readFileSync(join(machine.root, name), "utf8");
  return { machine, server, sent, at, textOf };
}

test("each event gets its JSON in order, without the provider's key", async () => {
  const events = [
    "UserPromptSubmit",
    "SessionStart",
    "PreToolUse",
    "PostToolUse",
    "Stop",
    "SessionEnd",
    "CwdChanged",
  ];
  const command = 'cat /dev/stdin >> ../log; echo "known:$OPENAI_API_KEY:"';
  const config = events.map((event) => hook(event, command)).join("");
  const { machine, sent, textOf } = await machineWith(config, write("a"));
  const { session } = await machine.json(["--permission-mode", "allow-all", "run", "go"]);
  const log = () =>
    textOf("log")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  expect(log().map(({ hook_event_name }) => hook_event_name)).toEqual(events.slice(0, -1));
  expect(log()[3]).toMatchObject({
    session_id: session,
    tool_name: "write_file",
    tool_input: { path: "a" },
  });
  expect(sent()).toContain("known::");

  putFiles(machine.root, { log: "" });
  await machine.json(["--resume", session, "run", "again"], { cwd: machine.root });
  expect(log().slice(1, 3)).toMatchObject([
    { source: "resume" },
    { old_cwd: machine.root, new_cwd: machine.project },
  ]);
});

test("a blocked prompt records nothing and exits 3", async () => {
  const { machine, server } = await machineWith(hook("UserPromptSubmit", "echo nope >&2; exit 2"));
  expect(await machine.failure(["run", "go"])).toMatchObject({
    status: 3,
    code: "BLOCKED",
    message: expect.stringMatching(/nope$/),
  });
  expect([server.requests, existsSync(machine.gitDir)]).toEqual([[], false]);
});

test("a hook can block a call, and can never allow one", async () => {
  const allow = `echo '{"hookSpecificOutput":{"permissionDecision":"allow"}}'`;
  const config =
    hook("PreToolUse", "echo no shells >&2; exit 2", 'matcher = "Bash"') +
    hook("PreToolUse", allow);
  const { machine, sent, at } = await machineWith(config, shell("touch a"), write("b"));
  await machine.json(["run", "go"]);
  expect(sent()).toMatch(/blocked this call: no shells.*Permission denied/);
  expect([existsSync(at("a")), existsSync(at("b"))]).toEqual([false, false]);
});

test("what a formatter makes of an edit is rewound with it", async () => {
  const { machine, at } = await machineWith(hook("PostToolUse", "echo tidy >> a"), write("a"));
  await machine.json(["--permission-mode", "accept-edits", "run", "go"]);
  expect(readFileSync(at("a"), "utf8")).toBe("newtidy\n");
  await machine.json(["--continue", "rewind"]);
  expect(existsSync(at("a"))).toBe(false);
});

test("a Stop hook has the model go on three times at most, in one turn", async () => {
  const { machine, server, sent } = await machineWith(hook("Stop", "echo tests fail >&2; exit 2"));
  expect((await machine.json(["run", "go"])).text).toBe("Finished");
  expect([server.requests.length, sent().split("tests fail").length - 1]).toEqual([4, 3]);
});

test("a hook that fails or overruns only warns, and leaves nothing running", async () => {
  const slow = hook("Stop", "sleep 600 & echo $! > ../pid; wait", "timeout = 1");
  const { machine, textOf } = await machineWith(hook("Stop", "echo oops >&2; exit 1") + slow);
  const { status, stderr } = await machine.run(["run", "go"]);
  expect([status, stderr]).toEqual([0, expect.stringMatching(/status 1. oops[^]*timed out/)]);
  await until(() => !isRunning(textOf("pid")));
});

test("Ctrl+C stops a hook, and the prompt is not sent", async () => {
  const { machine, server, at } = await machineWith(
    hook("UserPromptSubmit", "touch up; sleep 600"),
  );
  const { child, done } = machine.start(["run", "go"]);
  await until(() => existsSync(at("up")));
  child.kill("SIGINT");
  expect([(await done).status, server.requests]).toEqual([130, []]);
});

test("Ctrl+C in a resumed session's start hook ends the run", async () => {
  const config = hook("SessionStart", "touch up; sleep 600", 'matcher = "resume"');
  const { machine, server, at } = await machineWith(config);
  await machine.json(["run", "go"]);
  const { child, done } = machine.start(["--continue", "run", "again"]);
  await until(() => existsSync(at("up")));
  child.kill("SIGINT");
  expect([(await done).status, server.requests.length]).toEqual([130, 1]);
});

test("at the prompt, each session that starts also ends", async () => {
  const { machine, textOf } = await machineWith(
    hook("SessionStart", "cat >> ../log") + hook("SessionEnd", "cat >> ../log"),
  );
  const terminal = openTerminal(machine, []);
  for (const line of ["one", "/fork", "/clear", "two", "/quit"]) await terminal.enter(`${line}\r`);
  await terminal.done;
  const said = [...textOf("log").matchAll(/"(?:source|reason)":"(\w+)"/g)].map(([, why]) => why);
  expect(said).toEqual(["startup", "fork", "fork", "clear", "clear", "prompt_input_exit"]);
});

test("a PreCompact hook can keep a summary from being made, and the turn goes on", async () => {
  const config = hook("PreCompact", "echo keep it >&2; exit 2", 'matcher = "auto"');
  const { machine, server } = await machineWith(`context_window = 4000\n${config}`);
  let said = "";
  for (let turn = 0; turn < 4; turn++)
    said += (await machine.run(["-s", "long", "run", "word ".repeat(700)])).stderr;
  expect([said, server.requests.length]).toEqual([
    expect.stringContaining("blocked the summary: keep it"),
    4,
  ]);
});

test("a project's hooks run only as they were trusted", async () => {
  const { machine, at } = await machineWith("");
  const set = (command) =>
    putFiles(machine.project, { ".reverie/config.toml": hook("Stop", command) });
  set("touch a");
  expect((await machine.run(["config", "trust"])).stdout).toContain('"touch a"');
  await machine.json(["run", "go"]);
  set("touch b");
  await machine.json(["run", "go"]);
  expect([existsSync(at("a")), existsSync(at("b"))]).toEqual([true, false]);
});
