import { openTerminal, onLinux } from "../support/cli.js";
import { configureHook, KEY, promptsAfterLeaving, servedMachine } from "./support.js";

/** Holds the server's first answer back until the function that this returns gives it. */
function holdFirstAnswer(server) {
  let give;
  const first = new Promise((resolve) => (give = resolve));
  server.answerWith(() => (server.requests.length === 1 ? first : { text: "Heard" }));
  return give;
}

onLinux("a queued message reaches the model when the step ends, within the same turn", async () => {
  const { machine, server } = await servedMachine("anthropic");
  const give = holdFirstAnswer(server);
  const terminal = openTerminal(machine, ["--effort", "low", "-s", "talk", "look around"]);
  await server.received(1);
  terminal.press("only the docs\r");
  await terminal.shows("queued: only the docs");
  give({ reasoning: "Pondering", calls: [{ name: "glob", input: { pattern: "*" } }] });
  await terminal.shows("· glob *");
  await terminal.shows("> only the docs");
  await terminal.shows("Heard");
  expect(await promptsAfterLeaving(machine, terminal)).toEqual(["look around"]);

  const { messages } = server.requests[1].body;
  expect(JSON.stringify(messages.at(-1))).toMatch(/tool_result.*only the docs/);
  expect(JSON.stringify(messages)).not.toContain("Pondering");
  await machine.json(["-s", "talk", "run", "next"]);
  expect(JSON.stringify(server.requests[2].body.messages)).toMatch(/look around.*only the docs/);
  const [, { node_id }] = await machine.json(["sessions", "log", "talk"]);
  const rewound = await machine.json(["--resume", "talk", "rewind", node_id]);
  expect(rewound.prompt).toBe("look around");
});

onLinux("what is left in the queue is the next turn, and nothing overtakes a command", async () => {
  const { machine, server } = await servedMachine();
  const give = holdFirstAnswer(server);
  const terminal = openTerminal(machine, ["one"]);
  await server.received(1);
  terminal.press("two\rthree\r/effort low\rfour\r");
  await terminal.shows("and 1 more");
  give({ text: "Done" });
  expect(await promptsAfterLeaving(machine, terminal)).toEqual(["one", "two\n\nthree", "four"]);
  const efforts = server.requests.map(({ body }) => body.reasoning_effort);
  expect(efforts).toEqual([undefined, undefined, "low"]);
});

onLinux("/retry resends what was queued in the turn too, but not a hook's objection", async () => {
  const { machine, server } = await servedMachine();
  configureHook(
    machine,
    "Stop",
    "test -e ../seen || { touch ../seen; echo Objection >&2; exit 2; }",
  );
  const give = holdFirstAnswer(server);
  const terminal = openTerminal(machine, ["look around"]);
  await server.received(1);
  terminal.press("only the docs\r");
  await terminal.shows("queued: only the docs");
  give({ calls: [{ name: "glob", input: { pattern: "*" } }] });
  await terminal.enter("/retry\r");
  await terminal.shows("Esc goes back");
  terminal.press("\r");
  expect(await promptsAfterLeaving(machine, terminal)).toEqual(["look around\n\nonly the docs"]);
  expect(JSON.stringify(server.requests[2].body)).toContain("Objection");
  expect((await terminal.done).stdout).not.toMatch(/^\r?> .*Objection/m);
});

onLinux("a command's synonym is never delivered to the model as a message", async () => {
  const { machine, server } = await servedMachine();
  const give = holdFirstAnswer(server);
  const terminal = openTerminal(machine, ["one"]);
  await server.received(1);
  terminal.press("/?\r");
  await terminal.shows("queued: /?");
  give({ calls: [{ name: "glob", input: { pattern: "*" } }] });
  await promptsAfterLeaving(machine, terminal);
  expect(JSON.stringify(server.requests[1].body.messages)).not.toContain("/?");
  expect((await terminal.done).stdout).toContain("Reports, with no model call");
});

onLinux("Esc interrupts a turn, and hands what was queued back to the input", async () => {
  const { machine, server } = await servedMachine();
  server.script({ text: "Endless", hang: true });
  const terminal = openTerminal(machine, ["one"]);
  await terminal.shows("Endless");
  terminal.press(`two\r${KEY.esc}`);
  await terminal.shows("Turn interrupted");
  await terminal.enter(", edited\r");
  expect(await promptsAfterLeaving(machine, terminal)).toEqual(["one", "two, edited"]);
});

onLinux("an answer is rendered under its speaker's name, with no control sequence", async () => {
  const { machine, server } = await servedMachine();
  const table = "| a | b |\n|---|--:|\n| 日本 | 10 |";
  const text = `# Plan\n- **bold** \u001b]0;title\u0007 &#x202e;\n\`\`\`\n**kept**\n\`\`\`\n${table}`;
  server.script({ text });
  const terminal = openTerminal(machine, ["go"]);
  await terminal.enter(KEY.ctrlD);
  const { stdout } = await terminal.done;
  for (const line of ["reverie", "• bold ␛]0;title␇ \ufffd", "**kept**", "a      b", "日本  10"])
    expect(stdout).toContain(`${line}\r\n`);
  for (const unwanted of ["\u001b]", "\u0007", "\u202e", "# Plan"])
    expect(stdout).not.toContain(unwanted);
});
