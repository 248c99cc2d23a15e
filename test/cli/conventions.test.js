import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { CLI, newMachine } from "../support/cli.js";

test.each([
  [["run", "- first\n- second"], "- first\n- second"],
  [["run", "--", "--help"], "--help"],
  [["run", "007"], "007"],
  [["run", "two", "words"], "two words"],
  [["hello"], "hello"],
  [["sessions show"], "sessions show"],
])("%j sends its text as typed", async (args, prompt) => {
  const { events } = await newMachine().json(args);
  expect(events[0].content).toEqual([{ type: "text", text: prompt }]);
});

test("control sequences never reach the terminal, and are stored as they came", async () => {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  const hostile = "a\u001b]0;title\u0007b\u001b[2J\u009b1mc\u202ed";
  server.script({ text: hostile });
  const outputs = [await machine.run([...flags, "run", hostile])];
  const [{ id }] = await machine.json(["sessions"]);
  const note = await machine.json(["memory", "add", hostile]);
  for (const args of [
    ["sessions"],
    ["sessions", "show", id],
    ["sessions", "log", id],
    ["sessions", "export", id],
    ["sessions", "show", hostile + "?"],
    ["memory", "show", note.id],
    ["memory", "history"],
  ]) {
    outputs.push(await machine.run(args));
  }
  for (const { stdout, stderr } of outputs)
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  const { events } = await machine.json(["sessions", "show", id]);
  expect(events.slice(0, 2).map(({ content }) => content[0].text)).toEqual([hostile, hostile]);
});

test("--stream prints each event as a line, then the result", async () => {
  const { stdout } = await newMachine().run(["run", "-", "--stream"], { input: "\ufeffhi\r\n" });
  const events = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.map(({ type }) => type)).toEqual([
    "message",
    "text_delta",
    "text_delta",
    "message",
    "turn_settled",
    "result",
  ]);
  expect(events[0].content[0].text).toBe("hi");
  expect(events[1].text + events[2].text).toBe(events[5].text);
});

test("a JSONL export is a manifest and then the events", async () => {
  const machine = newMachine();
  const { session, events } = await machine.json(["run", "hi"]);
  const { stdout } = await machine.run(["sessions", "export", session, "--format", "jsonl"]);
  const [manifest, ...lines] = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(manifest).toMatchObject({
    type: "manifest",
    format: 1,
    session: { id: session, source: "cli" },
  });
  expect(lines).toEqual(events);
});

test("a list says when there is more, and removal can be undone", async () => {
  const machine = newMachine();
  for (const name of ["one", "two"]) await machine.json(["run", "hi", "-n", name]);
  const page = await machine.run(["sessions", "--limit", "1"]);
  expect(page.stdout).toMatch(
    /^HANDLE +TURNS +UPDATED +STATE +LABEL\ntwo-2 +1 +just now +idle +two\n$/,
  );
  expect(page.stderr).toContain("--limit 0");

  await machine.json(["sessions", "remove", "two"]);
  expect(await machine.json(["sessions", "--removed"])).toMatchObject([{ label: "two" }]);
  expect((await machine.run(["--continue", "run", "hi"])).stderr).toContain("Resuming one-1");
  expect(await machine.failure(["--resume", "two", "run", "hi"])).toMatchObject({ status: 3 });
  await machine.json(["sessions", "restore", "two"]);
  expect(await machine.json(["sessions"])).toHaveLength(2);
});

test("--fork-session leaves the original as it was", async () => {
  const machine = newMachine();
  const first = await machine.json(["run", "one"]);
  const second = await machine.json(["--continue", "--fork-session", "-n", "aside", "run", "two"]);
  expect(await machine.json(["sessions"])).toMatchObject([
    { id: second.session, label: "aside", turns: 2, forked_from: { session: first.session } },
    { id: first.session, turns: 1 },
  ]);
});

test("the small model labels a session, but never over the user", async () => {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  server.script({ text: "answer" }, { text: '"Tidy title."' });
  await machine.json([...flags, "-c", "small_model=small", "run", "a long ramble"]);
  await machine.json([...flags, "-c", "small_model=small", "-n", "Mine", "run", "another"]);
  expect((await machine.json(["sessions"])).map(({ label }) => label)).toEqual([
    "Mine",
    "Tidy title",
  ]);
  expect(server.requests.map(({ body }) => body.model)).toEqual(["big", "small", "big"]);
});

test("every command that help lists has help of its own, with examples", async () => {
  const machine = newMachine();
  const names = [[]];
  for (const name of names) {
    const { status, stdout } = await machine.run([...name, "--help"]);
    expect([status, stdout]).toEqual([0, expect.stringContaining("Examples:\n  reverie ")]);
    const listed = /Commands:\n([^]*?)\n\n/.exec(stdout)?.[1] ?? "";
    for (const [, words] of listed.matchAll(/^ {2}reverie ([a-z-]+(?: [a-z-]+)?)/gm))
      names.push(words.split(" "));
  }
  expect(names).toContainEqual(["sessions", "fork"]);
});

test("a - after the prompt adds standard input to it", async () => {
  const { events } = await newMachine().json(["run", "Review this", "-"], { input: "a diff\n" });
  expect(events[0].content[0].text).toBe("Review this\n\na diff");
});

test("the command runs from its source when its bytecode is not this Node's", async () => {
  const machine = newMachine();
  const dist = join(machine.root, "dist");
  cpSync(dirname(CLI), dist, { recursive: true });
  symlinkSync(join(process.cwd(), "node_modules"), join(machine.root, "node_modules"));
  const path = join(dist, "cli/main.js.bytecode");
  writeFileSync(path, readFileSync(path).fill(0xff, 1000, 100_000));

  const wrap = ([node, , ...args]) => [node, join(dist, basename(CLI)), ...args];
  expect((await machine.json(["run", "hi"], { wrap })).text).toContain("[demo]");
});
