import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { newMachine } from "../support/cli.js";
import { git } from "../support/git.js";

/** One line on stderr, which names the cause. */
function expectError(result, status, cause) {
  expect(result).toMatchObject({
    status,
    stdout: "",
    stderr: expect.stringMatching(/^error: .*\n$/),
  });
  expect(result.stderr).toMatch(cause);
}

test.each([
  [["sesions"], /Did you mean `reverie sessions`/],
  [["histroy"], /Did you mean `reverie memory history`/],
  [["list", "sessions"], /Did you mean `reverie sessions list`/],
  [["fix", "the", "bug"], /in quotes/],
  [["--continue", "--fork-session", "parts", "focus", "x"], /--fork-session is for carrying on/],
  [["status"], /no command "status"/],
  [["sessions", "frok", "x"], /Did you mean `reverie sessions fork`/],
  [["sessions", "rename", "x"], /needs <label>/],
  [["sessions", "--limit", "-1"], /--limit cannot be/],
  [["sessions", "--pin"], /has no option --pin/],
  [["--contine"], /Did you mean --continue/],
  [["-c"], /--continue/],
  [["-c", "carry on"], /--continue/],
  [["--resume", "run", "hi"], /--resume needs a session/],
  [["--resume", "nothing", "run", "hi"], /No session matches "nothing"/],
  [["--resume", "a", "--continue", "run", "hi"], /only one/],
  [["--continue", "run", "hi"], /no session to continue/],
  [["--fork-session", "run", "hi"], /no session to fork/],
  [[], /no terminal/],
  [["run"], /needs <prompt/],
  [["run", " \n"], /prompt is empty/],
  [["run", "-"], /prompt is empty/],
  [["run", "hi", "--turn-id", "a\nb"], /turn id/],
  [["run", "hi", "--model"], /--model needs a value/],
  [["run", "hi", "--provider", "opnai"], /one of demo, openai, anthropic/],
  [["run", "hi", "--provider", "openai"], /No model is chosen/],
  [["run", "hi", "-c", "modle=x"], /nearest is "model"/],
  [["run", "hi", "-C", "missing"], /missing/],
  [["memory", "add", ""], /note is empty/],
  [["memory", "add", "x", "--type", "secret"], /one of project, user/],
  [["memory", "forget", "note_zz"], /No note matches/],
])("%j is refused and leaves nothing behind", async (args, cause) => {
  const machine = newMachine();
  expectError(await machine.run(args), 2, cause);
  expect(existsSync(machine.home)).toBe(false);
});

test.each([
  ["over the context window", "word ".repeat(200_000), /too large/],
  ["over the limit", Buffer.alloc(17 << 20, "a"), /16 MiB/],
  ["not text", Buffer.from([0xff, 0xfe, 0x41, 0]), /not UTF-8/],
])("a prompt that is %s starts no session", async (_, input, cause) => {
  const machine = newMachine();
  expectError(await machine.run(["run", "-"], { input }), 2, cause);
  expect(existsSync(machine.home)).toBe(false);
});

test("an ambiguous prefix lists its matches", async () => {
  const machine = newMachine();
  const ids = [];
  for (const name of ["api one", "api two"])
    ids.push((await machine.json(["-s", name, "run", "hi"])).session);
  const { status, code, message } = await machine.failure(["sessions", "remove", "api"]);
  expect([status, code]).toEqual([2, "AMBIGUOUS"]);
  for (const id of ids) expect(message).toContain(id);
});

test("a full disk is named, and loses nothing", async () => {
  const machine = newMachine();
  await machine.json(["-s", "kept", "run", "before"]);
  const wrap = (command) => ["sh", "-c", 'ulimit -f 64 && exec "$@"', "sh", ...command];
  const input = "words ".repeat(20_000);
  const { status, code } = await machine.failure(["-s", "kept", "run", "-"], { wrap, input });
  expect([status, code]).toEqual([1, "DISK_FULL"]);

  await machine.json(["-s", "kept", "run", "after"]);
  const log = await machine.json(["sessions", "log", "kept"]);
  expect(log.map(({ prompt }) => prompt)).toEqual(["after", "before"]);
});

/** Root ignores permissions unless it gives up the capabilities to. */
const asAnyone = (command) =>
  process.getuid() === 0
    ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search", ...command]
    : command;

test("importing a file that cannot be read fails with that reason", async () => {
  const machine = newMachine();
  const path = join(machine.project, "locked.jsonl");
  writeFileSync(path, "{}", { mode: 0 });
  const { status, stdout } = await machine.run(["import", path, "--json"], { wrap: asAnyone });
  expect([status, JSON.parse(stdout).failed]).toEqual([
    1,
    [{ path, reason: "Permission to read it is denied." }],
  ]);
});

test("a store that cannot be written can still be read", async () => {
  const machine = newMachine();
  const { session } = await machine.json(["run", "before"]);
  const paths = ["", ...readdirSync(machine.home, { recursive: true })].map((path) =>
    join(machine.home, path),
  );
  for (const path of paths) chmodSync(path, 0o500);
  const options = { wrap: asAnyone };
  try {
    expect(await machine.json(["sessions"], options)).toMatchObject([{ id: session }]);
    expectError(await machine.run(["run", "after"], options), 1, /permission is denied/);
    expectError(await machine.run(["memory", "add", "x"], options), 1, /permission is denied/);
  } finally {
    for (const path of paths) chmodSync(path, 0o700);
  }
});

/** Flips one bit of the object that `revision` names, and returns its id. */
function damage(machine, revision) {
  machine.isDamaged = true;
  const oid = git(machine.gitDir, "rev-parse", revision);
  const folder = join(machine.gitDir, "objects/pack");
  for (const name of readdirSync(folder).filter((file) => file.endsWith(".pack"))) {
    const pack = join(folder, name);
    const rows = git(machine.gitDir, "verify-pack", "-v", pack).split("\n");
    const offset = rows.find((row) => row.startsWith(oid))?.split(/\s+/)[4];
    if (offset === undefined) continue;
    const bytes = readFileSync(pack);
    bytes[Number(offset) + 20] ^= 1;
    writeFileSync(pack, bytes);
  }
  return oid;
}

test("--continue does not slide past a damaged session", async () => {
  const machine = newMachine();
  await machine.json(["run", "older"]);
  const { session } = await machine.json(["run", "latest"]);
  damage(machine, `sessions/${session}:session.json`);
  const message = expect.stringContaining(session);
  expect(await machine.failure(["--continue", "run", "x"])).toMatchObject({
    code: "DAMAGED",
    message,
  });
});

test("a damaged object is reported, and hides no other session", async () => {
  const machine = newMachine();
  const { session } = await machine.json(["run", "doomed"]);
  const sound = await machine.json(["run", "sound"]);
  const chunk = damage(machine, `sessions/${session}:log/00/00/00.jsonl`);

  expectError(
    await machine.run(["sessions", "export", session]),
    1,
    `object ${chunk} cannot be read`,
  );
  expect(await machine.failure(["sessions", "show", session])).toMatchObject({ code: "DAMAGED" });
  expect((await machine.json(["--continue", "run", "more"])).session).toBe(sound.session);
});

test("a newer store is refused with the reason", async () => {
  const machine = newMachine();
  await machine.json(["run", "hi"]);
  const work = join(machine.root, "meta");
  git(machine.root, "clone", machine.gitDir, work);
  writeFileSync(join(work, "format.json"), '{"format":99}\n');
  git(work, "commit", "-am", "Upgrade");
  git(work, "push");
  expectError(await machine.run(["sessions"]), 3, /format 99.*Upgrade reverie/);
});

test("--output replaces a regular file and nothing else", async () => {
  const machine = newMachine();
  await machine.json(["-s", "talk", "run", "hi"]);
  const at = (name) => join(machine.project, name);
  writeFileSync(at("old.md"), "old");
  symlinkSync("old.md", at("link.md"));
  mkdirSync(at("folder"));

  const exportTo = (name) => machine.run(["sessions", "export", "talk", "--output", name]);
  expectError(await exportTo("link.md"), 3, /not a regular file/);
  expectError(await exportTo("folder"), 3, /not a regular file/);
  expectError(await exportTo("missing/new.md"), 2, /no folder/);
  expect(readFileSync(at("old.md"), "utf8")).toBe("old");
  expect((await exportTo("old.md")).status).toBe(0);
  expect(readFileSync(at("old.md"), "utf8")).toMatch(/^# talk\n/);
  expect(readdirSync(machine.project).sort()).toEqual(["folder", "link.md", "old.md"]);
});
