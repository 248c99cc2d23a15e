import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gate } from "../dreams/support.js";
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

test("a Stop hook's objection is never the user's word, in the log or to a dream", async () => {
  const { machine, sent } = await machineWith(hook("Stop", "echo tests fail >&2; exit 2"));
  const { events } = await machine.json(["run", "go"]);
  const kinds = events.flatMap(({ role, kind }) => role ?? kind ?? []);
  expect(kinds.join(" ")).toBe(`user ${"assistant stop_hook ".repeat(3)}assistant`);
  await machine.json(["dream"]);
  expect(sent()).toContain("<user>go</user>");
  expect(sent()).not.toContain("tests fail");
});

test("queued messages are put to the hooks, whose output is not the user's word", async () => {
  const guard = "if grep -q secret; then echo withheld >&2; exit 2; fi; echo on main";
  const { machine, server, sent } = await machineWith(hook("UserPromptSubmit", guard));
  const first = gate();
  server.answerWith(() => (server.requests.length === 1 ? first.opened : { text: "Heard" }));
  const terminal = openTerminal(machine, ["look around"]);
  await server.received(1);
  terminal.press("a secret\ra secret too\rthe docs\r");
  await terminal.shows("queued: the docs");
  first.open({ calls: [{ name: "glob", input: { pattern: "*" } }] });
  await terminal.shows("Heard");
  await terminal.enter("/quit\r");
  expect((await terminal.done).stdout.match(/blocked the prompt: withheld/g)).toHaveLength(2);
  expect(sent()).toMatch(/the docs.*<context>on main/);
  expect(sent()).not.toContain("a secret");

  await machine.json(["dream"]);
  expect(sent()).toContain("<user>look around\\nthe docs</user>");
});

test("switching to a session in another folder ends one, starts one, and tells of the move", async () => {
  const events = ["SessionEnd", "SessionStart", "CwdChanged"];
  const { machine, at, textOf } = await machineWith("");
  putFiles(machine.project, { "sub/file": "" });
  const { session } = await machine.json(["run", "below"], { cwd: at("sub") });
  const config = events.map((event) => hook(event, `cat >> ${machine.root}/log`)).join("");
  putFiles(machine.home, { "config.toml": config });
  const terminal = openTerminal(machine, []);
  for (const line of ["one", `/resume ${session}`, "/quit"]) await terminal.enter(`${line}\r`);
  await terminal.done;
  const log = textOf("log").trim().split("\n");
  expect(log.slice(1, 4).map((line) => JSON.parse(line))).toMatchObject([
    { reason: "resume", cwd: machine.project },
    { source: "resume", session_id: session },
    { old_cwd: machine.project, new_cwd: at("sub") },
  ]);
});

test("a PreCompact hook can refuse `compact`, before any model is asked", async () => {
  const config = hook("PreCompact", "cat >&2; exit 2", 'matcher = "manual"');
  const { machine, server } = await machineWith(config);
  for (let turn = 0; turn < 3; turn++)
    await machine.json(["-s", "long", "run", "word ".repeat(3000)]);
  expect(await machine.failure(["--continue", "compact", "Keep names"])).toMatchObject({
    status: 3,
    message: expect.stringContaining('"custom_instructions":"Keep names"'),
  });
  expect(server.requests).toHaveLength(3);
});

test("hooks hear the speaker of several parts, and none of their private calls", async () => {
  const config = ["PreToolUse", "Stop"].map((event) => hook(event, "cat >> ../log")).join("");
  const calls = [
    ["state_report", { activation: 0.5, note: "unspoken" }],
    ["remember", { content: "unspoken", type: "private" }],
    ["glob", { pattern: "*" }],
  ];
  const { machine, textOf } = await machineWith(config, ...calls);
  await machine.json(["--mode", "freudian", "run", "go"]);
  expect(textOf("log").match(/glob|Stop|unspoken/g)).toEqual(["glob", "Stop"]);
});
