import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { newMachine, onLinux, openTerminal } from "../support/cli.js";

const chat = (sessionId, turns = 1) =>
  JSON.stringify({
    sessionId,
    projectHash: "0",
    messages: Array.from({ length: turns * 2 }, (_, index) => ({
      id: `m${index}`,
      type: index % 2 ? "gemini" : "user",
      content: `${sessionId} ${index}`,
    })),
  });

function save(folder, name, text) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
}

test("with no path it shows the usual folders, and imports from those alone", async () => {
  const machine = newMachine();
  const home = machine.env.HOME;
  save(home, ".gemini/tmp/cafe/chats/session-1.json", chat("soup"));
  save(home, ".gemini/tmp/cafe/outside.json", chat("outside"));
  save(home, ".pi/agent/sessions/unused.json", chat("unused"));
  save(machine.root, "pi/sessions/s.jsonl", '{"type":"session","id":"p"}\n');
  machine.env.PI_CODING_AGENT_DIR = join(machine.root, "pi");

  const dry = await machine.run(["import", "--dry-run"]);
  expect(dry.stdout).toMatch(/^Gemini CLI +1 +\d+ B +~\/\.gemini\/tmp\/\*\/chats$/m);
  expect(dry.stdout).toContain("Would import 2 sessions");
  expect(existsSync(machine.gitDir)).toBe(false);

  const { status, stdout, stderr } = await machine.run(["import"]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/Imported 2 sessions;.*\n\d+ B of files took [\d.]+ (Ki)?B in the store/);
  expect(stderr).toMatch(/--resume \S+.*\n.*reverie search/);
  expect(stdout + stderr).not.toMatch(/\r|Reading/);
  expect((await machine.json(["import"])).unchanged).toHaveLength(2);
});

test("if it finds nothing it says where it looked", async () => {
  const machine = newMachine();
  const [claude, codex, data] = ["c", "x", "d"].map((name) => join(machine.root, name));
  const env = { CLAUDE_CONFIG_DIR: claude, CODEX_HOME: codex, XDG_DATA_HOME: data };
  const { status, stdout } = await machine.run(["import"], { env });
  expect(status).toBe(0);
  expect(stdout.split(/\n */)).toEqual([
    ...["Found nothing to import in:", `${claude}/projects`, `${codex}/sessions`],
    ...[`${codex}/archived_sessions`, "~/.gemini/tmp/*/chats", "~/.pi/agent/sessions"],
    ...[`${data}/opencode/opencode.db`, "~/.koder/koder.db", ""],
  ]);
  expect(await machine.json(["import"])).toMatchObject({ imported: [], failed: [] });
});

test("failed files are named, and many skipped ones are counted", async () => {
  const machine = newMachine();
  save(machine.project, "all/good.json", chat("soup"));
  save(machine.project, "all/\u001b[2Jempty", "");
  for (let index = 0; index < 12; index++) save(machine.project, `all/${index}.txt`, "words");
  const { status, stdout } = await machine.run(["import", "all", "gone.json"]);
  expect(status).toBe(1);
  expect(stdout).toMatch(/^Skipped: 12 files, such as \S+0\.txt: It is not a session/m);
  expect(stdout).toMatch(/^Skipped: .*empty: It is empty/m);
  expect(stdout).toMatch(/^Failed: \S+gone\.json: There is no such file/m);
  expect(stdout).toContain(
    "Imported 1 session; 0 updated, 0 unchanged, 13 files skipped, 1 failed.",
  );
  expect(stdout).not.toContain("\u001b");
});

onLinux("a terminal gets a progress bar, and Ctrl+C stops with a summary", async () => {
  const machine = newMachine();
  for (let index = 0; index < 300; index++)
    save(machine.project, `${index}.json`, chat(`s${index}`, 100));
  const terminal = openTerminal(machine, ["import", "."]);
  await terminal.shows("Reading ");
  terminal.press("\u0003");
  const { status, stdout } = await terminal.done;
  expect(status).toBe(130);
  expect(stdout).toMatch(/Reading [█░]{20} \d+%[^]*Imported \d+ session[^]*Stopped early/);
  expect(Number(/Imported (\d+)/.exec(stdout)[1])).toBeLessThan(300);
});

onLinux("/backfill-sessions imports from the usual folders and from paths", async () => {
  const machine = newMachine();
  save(machine.env.HOME, ".gemini/tmp/cafe/chats/session-1.json", chat("soup"));
  save(machine.env.HOME, "old chat.json", chat("bread"));
  const terminal = openTerminal(machine, []);
  await terminal.enter("/backfill-sessions\r");
  await terminal.shows("/resume soup");
  await terminal.enter('/backfill-sessions "~/old chat.json" gone\r');
  await terminal.shows("Imported 1 session; 0 updated, 0 unchanged, 0 files skipped, 1 failed.");
  await terminal.enter("/quit\r");
  expect((await terminal.done).status).toBe(0);
});

test("a session whose folder is gone can be dreamed over, and a removed one is not offered", async () => {
  const machine = newMachine();
  const header = '{"type":"session","id":"p","cwd":"/srv/gone"}\n';
  save(machine.project, "s.jsonl", header);
  // Only a file that needs a copy needs a temporary folder.
  const env = { TMPDIR: join(machine.project, "s.jsonl/none") };
  expect((await machine.run(["import", "s.jsonl"], { env })).status).toBe(0);
  const [id] = (await machine.json(["import", "s.jsonl"])).unchanged;
  expect((await machine.run(["dream", "--resume", id])).status).toBe(0);
  await machine.json(["sessions", "remove", id]);
  expect((await machine.run(["import", "s.jsonl"])).stderr).not.toContain("--resume");
});
