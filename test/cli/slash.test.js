import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openReverie } from "../../src/index.ts";
import { treeOf } from "../rewind/support.js";
import { newMachine, openTerminal, onLinux } from "../support/cli.js";
import { putFiles } from "../tools/support.js";

const [ESC, CTRL_A, CTRL_D, CTRL_F] = ["\u001b", "\u0001", "\u0004", "\u0006"];
const [DOWN, PAGE_DOWN, END] = ["\u001b[B", "\u001b[6~", "\u001b[F"];

/** Waits for each text in turn, and presses its keys. */
async function follow(terminal, ...steps) {
  for (const [shown, keys = ""] of steps) {
    await terminal.shows(shown);
    terminal.press(keys);
  }
}

async function leave(terminal) {
  await terminal.enter(CTRL_D);
  expect((await terminal.done).status).toBe(0);
}

async function promptsOf(machine, session) {
  return (await machine.json(["sessions", "log", session])).map(({ prompt }) => prompt).reverse();
}

/** A session in which each prompt had the model run its command. */
async function sessionThatRan(commands) {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  for (const [prompt, command] of Object.entries(commands)) {
    server.script({ calls: [{ name: "shell", input: { command } }] }, { text: "Done." });
    await machine.json(["-s", "work", "run", prompt, ...flags, "--permission-mode", "allow-all"]);
  }
  return { machine, server, terminal: openTerminal(machine, ["--continue"]) };
}

onLinux("the picker filters, pages to an old turn, and carries on in a fork of it", async () => {
  const machine = newMachine();
  const talk = openTerminal(machine, ["--no-dream", "-s", "orchard"]);
  for (let turn = 1; turn <= 17; turn++) await talk.enter(`apple ${turn}.\r`);
  await leave(talk);
  await machine.json(["run", "About pears"]);

  const terminal = openTerminal(machine, ["--no-dream", "--resume"]);
  await follow(
    terminal,
    ["About pears", "zzz"],
    ["Nothing matches", `\r\u007f\u007f\u007fORCH${CTRL_F}`],
    ["apple 17.", PAGE_DOWN],
    ["apple 1.", "\r"],
    ["You said: apple 2."],
  );
  await terminal.enter("cider\r");
  await terminal.enter("/sessions\r");
  await follow(terminal, ["FORK OF"], ["current"], ["Esc leaves", ESC]);
  await leave(terminal);

  const [fork] = await machine.json(["sessions"]);
  expect(await promptsOf(machine, fork.id)).toEqual(["apple 1.", "apple 2.", "cider"]);
});

onLinux("the picker forks the very session that the prompt is driving", async () => {
  const machine = newMachine();
  const terminal = openTerminal(machine, ["--no-dream", "-s", "first"]);
  for (const line of ["one", "two", "/resume"]) await terminal.enter(`${line}\r`);
  await follow(terminal, ["Esc leaves", CTRL_F], ["Enter forks", `${DOWN}\r`], ["Resuming"]);
  await terminal.enter("other\r");
  await leave(terminal);

  const [fork] = await machine.json(["sessions"]);
  expect(await promptsOf(machine, fork.id)).toEqual(["one", "other"]);
  expect(await promptsOf(machine, "first")).toEqual(["one", "two"]);
});

onLinux("a refused switch leaves the old session usable", async () => {
  const machine = newMachine();
  const holder = openTerminal(machine, ["--no-dream", "-s", "taken", "Mine alone"]);
  await holder.shows("You said");
  const terminal = openTerminal(machine, ["--no-dream", "-s", "own"]);
  for (const line of ["before", "/resume"]) await terminal.enter(`${line}\r`);
  await follow(terminal, ["driven", "taken\r"], ["error:"]);
  await terminal.enter("after\r");
  await Promise.all([leave(terminal), leave(holder)]);
  expect(await promptsOf(machine, "own")).toEqual(["before", "after"]);
});

onLinux("after a switch, /memory and /export work in that session's folder", async () => {
  const machine = newMachine();
  const cwd = join(machine.root, "other");
  mkdirSync(cwd);
  await machine.json(["run", "Near by"]);
  await machine.json(["run", "Far away"], { cwd });
  const terminal = openTerminal(machine, ["--no-dream"]);
  await terminal.enter("/resume\r");
  await follow(terminal, ["Near by", CTRL_A], ["Far away", "\r"], [`It works in ${cwd}`]);
  await terminal.enter(`/memory add don't push --pin --description "On pushing"\r`);
  await terminal.enter("/memory add -\r");
  await terminal.shows("no standard input");
  await terminal.enter("/memory pni x\r");
  await terminal.shows("`/memory pin`");
  await terminal.enter(`/export jsonl "my talk.txt"\r`);
  await leave(terminal);

  expect(await machine.json(["memory"])).toEqual([]);
  expect(await machine.json(["memory"], { cwd })).toMatchObject([
    { content: "don't push", pinned: true, description: "On pushing" },
  ]);
  expect(readFileSync(join(cwd, "my talk.txt"), "utf8")).toMatch(/^{"type":"manifest".*Far away/);
});

onLinux("/rewind lists what each prompt would undo, and hands the chosen one back", async () => {
  const { machine, terminal } = await sessionThatRan({
    "Make a": "touch a",
    "Make b": "touch b",
    "Make c and d": "touch c d",
  });
  await terminal.enter("/rewind\r");
  await follow(
    terminal,
    ["4 items, 2 files"],
    ["8 items, 3 files"],
    ["12 items, 4 files", `${DOWN}\r`],
    ["Only the files (3 files)", "\r"],
    ["/redo takes this back"],
    ["Make b", " again\r"],
  );
  await leave(terminal);
  expect(Object.keys(treeOf(machine.project))).toEqual(["a"]);
  expect(await promptsOf(machine, "work")).toEqual(["Make a", "Make b again"]);
});

onLinux("/rewind reads further back as it is scrolled", async () => {
  const machine = newMachine();
  const reverie = openReverie({ home: machine.home, cwd: machine.project });
  const session = await reverie.sessions.open("work");
  for (let turn = 1; turn <= 60; turn++) await session.record(`apple ${turn}.`, []);
  await reverie.close();

  const terminal = openTerminal(machine, ["--continue", "--provider", "demo"]);
  await terminal.enter("/rewind\r");
  await follow(terminal, ["1/50+", END], ["50/60", END], ["60/60", "\r"], ["/redo takes"]);
  terminal.press("\u0015");
  await leave(terminal);
  expect(await promptsOf(machine, "work")).toEqual([]);
});

onLinux("/rewind overwrites someone else's change only when told to", async () => {
  const { machine, terminal } = await sessionThatRan({ "Make a": "echo theirs > a" });
  putFiles(machine.project, { a: "mine" });
  await terminal.enter("/rewind 1 files\r");
  await follow(terminal, ["overwrite them", "\r"], ["Nothing was changed"]);
  expect(treeOf(machine.project)).toEqual({ a: "mine" });
  await terminal.enter("/rewind 1 files\r");
  await follow(terminal, ["overwrite them", "2\r"], ["/redo takes this back"]);
  expect(treeOf(machine.project)).toEqual({});
  await terminal.enter("/redo\r");
  await leave(terminal);
  expect(treeOf(machine.project)).toEqual({ a: "mine" });
});

onLinux(
  "/retry finishes a turn that no model took, and rewinds before it repeats one",
  async () => {
    const machine = newMachine();
    const { server, flags } = await machine.serve();
    server.script({ status: 401, message: "not yet" }, { text: "First take" }, { text: "Retake" });
    const terminal = openTerminal(machine, [...flags, "-s", "film", "Act now"]);
    await terminal.shows("error:");
    await terminal.enter("/retry\r");
    await terminal.shows("First take");
    await terminal.enter("/retry\r");
    await follow(terminal, ["Leave it as it is", ESC]);
    await terminal.enter("/retry\r");
    await terminal.shows("Leave it as it is");
    expect(server.requests).toHaveLength(2);
    await follow(terminal, ["Esc goes back", "\r"], ["Retake"]);
    await leave(terminal);

    expect(JSON.stringify(server.requests.at(-1).body)).not.toContain("First take");
    expect(await promptsOf(machine, "film")).toEqual(["Act now"]);
  },
);

onLinux("memory history is browsed from the prompt, to a diff and a revert", async () => {
  const machine = newMachine();
  const terminal = openTerminal(machine, ["--no-dream", "About staging"]);
  for (const line of ["/remember Use staging", "/remember Never skip it", "/memory-history"])
    await terminal.enter(`${line}\r`);
  await follow(
    terminal,
    ["Esc leaves", `${DOWN}\r`],
    ["+Use staging"],
    ["Revert it", "2\r"],
    ["You said: About staging"],
    ["Revert it", "3\r"],
    ["Revert: Remember: Use staging", ESC],
  );
  await leave(terminal);
  expect(await machine.json(["memory"])).toMatchObject([{ content: "Never skip it" }]);
});
