import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { newMachine, openTerminal, onLinux } from "../support/cli.js";
import { isRunning, putFiles, read, shell, until, write } from "./support.js";

const QUESTION = "[n] deny: ";

/** A machine whose model makes `calls` in each turn. */
async function machineCalling(...calls) {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  machine.flags.push(...flags);
  server.answerWith(({ messages }) =>
    messages.at(-1).role === "tool"
      ? { text: "Finished" }
      : { calls: calls.map(([name, input]) => ({ name, input })) },
  );
  const has = (name) => existsSync(join(machine.project, name));
  const told = () => server.requests.at(-1).body.messages.at(-1).content;
  return { machine, has, told };
}

test("without a terminal, a call is named, refused and explained on stderr", async () => {
  const { machine, has, told } = await machineCalling(shell("touch f"));
  const { status, stdout, stderr } = await machine.run(["run", "go"], { input: "y\n" });
  expect([status, stdout, has("f")]).toEqual([0, "Finished\n", false]);
  expect(stderr).toMatch(/· shell touch f\nwarning: Refused shell.*allow rule/);
  expect(told()).toContain("Permission denied");
});

test("a project's file denies at once, but allows only when it is trusted", async () => {
  const { machine, has, told } = await machineCalling(shell("touch f"), read("key"));
  const config = 'allow = ["shell(touch *)"]\ndeny = ["read(key)"]\n';
  putFiles(machine.project, { ".reverie/config.toml": config, key: "hidden" });
  await machine.run(["run", "go"]);
  expect([has("f"), told()]).toEqual([false, expect.stringContaining("read(key)")]);
  await machine.json(["config", "trust"]);
  await machine.run(["run", "go"]);
  expect(has("f")).toBe(true);
});

test("rules add up over layers, and a list of several lines can be set anew", async () => {
  const machine = newMachine();
  putFiles(machine.home, { "config.toml": 'deny = [\n  "write",\n]\nmode = "solo"\n' });
  await machine.json(["config", "set", "deny", '["shell(rm)", "read(a)"]']);
  const flags = ["-c", "deny=read(b)", "-c", "deny=read(c)"];
  const { value } = await machine.json([...flags, "config", "get", "deny"]);
  expect(value).toEqual(["shell(rm)", "read(a)", "read(b)", "read(c)"]);
});

onLinux("a command gets the user's environment less keys, and dies with reverie", async () => {
  const command = 'trap "" TERM; sleep 600 & echo "$! $HOME [$OPENAI_API_KEY]" >t; mv t f; wait';
  const { machine, has } = await machineCalling(shell(command));
  const { child } = machine.start(["--permission-mode", "allow-all", "run", "go"]);
  await until(() => has("f"));
  const [pid, ...seen] = readFileSync(join(machine.project, "f"), "utf8").trim().split(" ");
  expect([isRunning(pid), ...seen]).toEqual([true, machine.env.HOME, "[]"]);
  child.kill("SIGKILL");
  await until(() => !isRunning(pid));
  // Lets the store settle what the killed process left in its journal.
  await machine.json(["memory", "add", "after"]);
});

onLinux("run shows all of a command, ignores earlier keys, and keeps an always", async () => {
  const command = "touch f #\u001b[8m\r\u202e\ntouch g";
  const { machine, has } = await machineCalling(shell("touch no"), shell(command));
  const terminal = openTerminal(machine, ["run", "go"]);
  terminal.press("y\ry");
  await terminal.shows(QUESTION);
  terminal.press("\r");
  await terminal.shows("│ touch f #␛[8m␍\\u{202e}\r\n  │ touch g");
  await terminal.shows(QUESTION);
  terminal.press("a\r");
  expect((await terminal.done).status).toBe(0);
  expect(["no", "f", "g"].map(has)).toEqual([false, true, true]);

  expect(await machine.json(["permissions"])).toMatchObject([{ rule: `shell(${command})` }]);
  await machine.json(["permissions", "revoke", "1"]);
  expect(await machine.json(["permissions"])).toEqual([]);
});

onLinux("Ctrl+C at run's question interrupts the turn, and no later call is named", async () => {
  const { machine, has } = await machineCalling(write("f"), shell("touch later"));
  const terminal = openTerminal(machine, ["run", "go"]);
  await terminal.shows(QUESTION);
  terminal.press("\u0003");
  const { status, stdout } = await terminal.done;
  expect([status, has("f"), stdout.includes("later")]).toEqual([130, false, false]);
});

onLinux(
  "the prompt shows a diff, survives Ctrl+C there, and keeps what was typed ahead",
  async () => {
    const { machine, has } = await machineCalling(write("f", "hello\n"), write("g"));
    const terminal = openTerminal(machine, ["go"]);
    await terminal.shows("+hello");
    await terminal.shows(QUESTION);
    terminal.press("\u0003");
    await terminal.shows("Turn interrupted");
    await terminal.enter("again\ry");
    await terminal.shows(QUESTION);
    expect(has("f")).toBe(false);
    terminal.press("s\r");
    await terminal.shows("Finished");
    await terminal.enter("");
    await terminal.shows("y");
    terminal.press("\u0015\u0004");
    expect([(await terminal.done).status, has("f"), has("g")]).toEqual([0, true, true]);
  },
);
