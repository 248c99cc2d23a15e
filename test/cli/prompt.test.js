import { newMachine, openTerminal, onLinux } from "../support/cli.js";

const CTRL_C = "\u0003";
const CTRL_D = "\u0004";

onLinux("a conversation survives Ctrl+C and an error, and says how to resume", async () => {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  server.script(
    { text: "First answer" },
    { text: "Endless", hang: true },
    { status: 400, message: "no thanks" },
  );
  const terminal = openTerminal(machine, [...flags, "Say something"]);
  await terminal.shows("First answer");
  await terminal.enter("go on\r");
  await terminal.shows("Endless");
  terminal.press(CTRL_C);
  await terminal.shows("Turn interrupted");
  await terminal.enter("again\r");
  await terminal.shows("no thanks");
  await terminal.enter("\u001b[200~one\r\ttwo\u001b[201~\r");
  await terminal.enter(CTRL_D);
  await terminal.shows("reverie --resume say-something-1");
  expect((await terminal.done).status).toBe(0);

  const log = await machine.json(["sessions", "log", "say-something-1"]);
  expect(log.map(({ prompt, settlement }) => `${settlement}: ${prompt}`)).toEqual([
    "completed: one\n\ttwo",
    "interrupted: again",
    "interrupted: go on",
    "completed: Say something",
  ]);
  expect(await machine.json(["sessions"])).toMatchObject([{ source: "user" }]);
});

onLinux(
  "choices at the prompt are remembered until `config set`, and start no session",
  async () => {
    const machine = newMachine();
    const { server } = await machine.serve();
    const terminal = openTerminal(machine, []);
    for (const line of ["/model openai chosen", "/effort low", "/modle", "/quit"])
      await terminal.enter(`${line}\r`);
    expect((await terminal.done).stdout).toContain("There is no command /modle.");
    expect(await machine.json(["sessions"])).toEqual([]);

    await machine.json(["run", "hi"]);
    await machine.json(["config", "set", "effort", "high"]);
    await machine.json(["run", "hi"]);
    expect(server.requests.map(({ body }) => [body.model, body.reasoning_effort])).toEqual([
      ["chosen", "low"],
      ["chosen", "high"],
    ]);
  },
);

onLinux("--resume offers a choice, shows the last turn, and /fork carries on apart", async () => {
  const machine = newMachine();
  const apples = await machine.json(["run", "About apples"]);
  await machine.json(["run", "About pears"]);
  const terminal = openTerminal(machine, ["--resume"]);
  await terminal.shows("About apples");
  terminal.press("\u001b[B\r");
  await terminal.shows("You said: About apples");
  for (const line of ["/fork Cider", "press them", "/remember Use a press"])
    await terminal.enter(`${line}\r`);
  await terminal.enter(CTRL_D);
  await terminal.done;

  const [fork] = await machine.json(["sessions"]);
  expect(fork).toMatchObject({
    label: "Cider",
    turns: 2,
    forked_from: { session: apples.session },
  });
  expect(await machine.json(["memory", "list"])).toMatchObject([{ source: { session: fork.id } }]);
});

onLinux("what is typed ahead waits for its own prompt", async () => {
  const machine = newMachine();
  const terminal = openTerminal(machine, []);
  await terminal.enter("one\rtwo\rdraft");
  await terminal.shows("You said: two");
  await terminal.enter("");
  await terminal.shows("draft");
  terminal.press(`${CTRL_C}exit\r`);
  expect((await terminal.done).status).toBe(0);
  expect(await machine.json(["sessions"])).toMatchObject([{ turns: 2 }]);
});

onLinux("memory history can be browsed to a diff, its conversation and a revert", async () => {
  const machine = newMachine();
  const talk = openTerminal(machine, ["--no-dream", "-s", "lesson", "About staging"]);
  for (const line of ["/remember Use staging", "/remember Never skip it", "/quit"])
    await talk.enter(`${line}\r`);
  await talk.done;

  const browser = openTerminal(machine, ["memory", "history"]);
  for (const [shown, keys] of [
    ["Remember: Use staging", "\r"],
    ["+Never skip it", ""],
    ["Revert it", "2\r"],
    ["You said: About staging", ""],
    ["Revert it", "3\r"],
    ["Revert: Remember: Never skip it", CTRL_C],
  ]) {
    await browser.shows(shown);
    browser.press(keys);
  }
  expect((await browser.done).status).toBe(0);
  expect(await machine.json(["memory", "retract", "--session", "lesson"])).toMatchObject([
    { content: "Use staging" },
  ]);
  expect(await machine.json(["memory", "list"])).toEqual([]);
});
