import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newMachine, openTerminal } from "../support/cli.js";
import { git } from "../support/git.js";
import { putFiles } from "../tools/support.js";
import { treeOf } from "./support.js";

/** A user whose project holds `files`, and whose model runs whatever command it is given. */
async function newUser(files = {}) {
  const machine = newMachine();
  putFiles(machine.project, files);
  const { server, flags } = await machine.serve();
  const turn = (command, { prompt = "Do it", more = [] } = {}) => {
    server.script({ calls: [{ name: "shell", input: { command } }] });
    return machine.run(["run", prompt, ...flags, "--permission-mode", "allow-all", ...more]);
  };
  const turns = async () => (await machine.json(["sessions"]))[0].turns;
  return { machine, server, flags, turn, turns, tree: () => treeOf(machine.project) };
}

/** Options under which the command runs `statement` in place of putting the file `name` there. */
function failingAt({ root }, name, statement) {
  const preload = join(root, "fault.cjs");
  const source = `const fs = require("node:fs");
    const rename = fs.renameSync;
    fs.renameSync = (from, to) => {
      if (String(to).endsWith("/project/${name}")) { ${statement} }
      rename(from, to);
    };`;
  writeFileSync(preload, source);
  return { wrap: ([node, ...rest]) => [node, "--require", preload, ...rest] };
}

const FILES = { a: "a", "d/x": "x", m: "m", z: "z" };
const UPHEAVAL = "echo 2 > a; rm -r d; echo 2 > d; mkdir n; touch n/new; echo 2 > m; rm z";

test("checkpoints shows diffs, and rewind previews, lists conflicts, forces and is redone", async () => {
  const { machine, turn, tree } = await newUser({ a: "one\ntwo\n" });
  const { stdout } = await turn("sed -i s/two/2/ a; printf '\\0' > b", { more: ["--json"] });
  const { node_id } = JSON.parse(stdout);
  const shown = await machine.run(["checkpoints", node_id]);
  expect(shown.stdout).toContain("modified a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n");
  expect(shown.stdout).toContain("added    b\nBinary, 0 to 1 bytes");

  putFiles(machine.project, { a: "mine" });
  const rewind = ["--continue", "rewind", node_id];
  const report = { prompt: "Do it", restored: ["a"], deleted: ["b"], conflicts: ["a"] };
  expect(await machine.json([...rewind, "--dry-run"])).toMatchObject(report);
  const refusal = await machine.run(["--json", ...rewind]);
  expect([refusal.status, JSON.parse(refusal.stdout).conflicts]).toEqual([3, ["a"]]);
  expect(tree()).toEqual({ a: "mine", b: "\0" });

  expect(await machine.json([...rewind, "--force"])).toMatchObject(report);
  expect(tree()).toEqual({ a: "one\ntwo\n" });
  await machine.json(["--continue", "redo"]);
  expect(tree()).toEqual({ a: "mine", b: "\0" });
});

test("what is unprotected is said when the command runs, and again at the rewind", async () => {
  const { machine, turn } = await newUser({ ".gitignore": ".env", ".env": "1" });
  const notice = "A command changed ignored files, which a rewind cannot restore: .env.";
  expect((await turn("echo 2 > .env")).stderr).toContain(notice);
  expect((await machine.run(["--continue", "rewind"])).stderr).toContain(notice);
});

test("a rewind that is killed halfway is rolled back by the next command", async () => {
  const { machine, turn, turns, tree } = await newUser(FILES);
  const original = tree();
  await turn(UPHEAVAL);
  const changed = tree();
  const kill = failingAt(machine, "m", `process.kill(process.pid, "SIGKILL")`);
  expect((await machine.run(["--continue", "rewind"], kill)).signal).toBe("SIGKILL");
  expect(tree()).toMatchObject({ a: "a", m: "2\n" });

  expect((await machine.run(["sessions"])).stderr).toContain("has been rolled back");
  expect([tree(), await turns()]).toEqual([changed, 1]);
  await machine.json(["--continue", "rewind"]);
  expect([tree(), await turns()]).toEqual([original, 0]);
});

test("a file tool that is killed leaves no temporary file once its session is resumed", async () => {
  const { machine, server, flags, tree } = await newUser({ a: "a" });
  server.script({ calls: [{ name: "write_file", input: { path: "m", content: "new" } }] });
  const kill = failingAt(machine, "m", `process.kill(process.pid, "SIGKILL")`);
  await machine.run(["run", "Do it", ...flags, "--permission-mode", "allow-all"], kill);
  expect(Object.keys(tree())).toHaveLength(2);
  await machine.run(["--continue", "rewind", "--dry-run"]);
  expect(tree()).toEqual({ a: "a" });
});

test("rolling back keeps what a person has changed since the kill", async () => {
  const { machine, turn, tree } = await newUser(FILES);
  await turn(UPHEAVAL);
  const changed = tree();
  const kill = failingAt(machine, "m", `process.kill(process.pid, "SIGKILL")`);
  await machine.run(["--continue", "rewind"], kill);
  putFiles(machine.project, { a: "mine" });
  await machine.run(["sessions"]);
  expect(tree()).toEqual({ ...changed, a: "mine" });
});

test("a rewind that cannot write a file puts the others back", async () => {
  const { machine, turn, turns, tree } = await newUser(FILES);
  await turn(UPHEAVAL);
  const changed = tree();
  const error = `Object.assign(new Error("full"), { code: "ENOSPC", errno: -28, syscall: "rename" })`;
  const full = failingAt(machine, "z", `throw ${error}`);
  expect(await machine.failure(["--continue", "rewind"], full)).toMatchObject({
    code: "DISK_FULL",
  });
  expect([tree(), await turns()]).toEqual([changed, 1]);
});

test("what a command did before reverie was killed can be rewound, by force", async () => {
  const { machine, turn, tree } = await newUser(FILES);
  const original = tree();
  const pidFile = join(machine.root, "pid");
  const running = turn(
    `${UPHEAVAL}; until [ -s ${pidFile} ]; do sleep 0.01; done; kill -9 $(cat ${pidFile})`,
  );
  writeFileSync(pidFile, String(machine.children.at(-1).pid));
  expect((await running).signal).toBe("SIGKILL");

  const rewind = ["--continue", "rewind"];
  expect(await machine.failure(rewind)).toMatchObject({ status: 3, code: "CONFLICT" });
  await machine.json([...rewind, "--force"]);
  expect(tree()).toEqual(original);
});

test("/rewind puts a prompt of several lines back, to be edited and sent", async () => {
  const { machine, server, turn, tree } = await newUser();
  await turn("touch a", { prompt: "first line\nsecond line" });
  server.script({ text: "Answered anew." });
  const terminal = openTerminal(machine, ["--continue"]);
  await terminal.enter("/rewind 1\r");
  await terminal.shows("takes this back");
  await terminal.shows("second line");
  terminal.press(", edited\r");
  await terminal.shows("anew.");
  await terminal.enter("\u0004");
  await terminal.done;

  const prompts = server.requests.at(-1).body.messages.filter(({ role }) => role === "user");
  expect(JSON.stringify(prompts)).toContain("first line\\nsecond line, edited");
  expect([prompts.length, tree()]).toEqual([1, {}]);
});

test("removing a session names the work in its worktree, which goes only on a yes", async () => {
  const { machine, turn } = await newUser({ a: "1" });
  for (const args of [["init"], ["add", "."], ["commit", "-m", "First"]])
    git(machine.project, ...args);
  await turn("echo 2 > a", { more: ["--worktree"] });
  const [{ id, cwd }] = await machine.json(["sessions"]);
  const answer = async (keys) => {
    const terminal = openTerminal(machine, ["sessions", "remove", id]);
    await terminal.shows("1 uncommitted path");
    await terminal.shows("Delete that too?");
    terminal.press(keys);
    expect((await terminal.done).status).toBe(0);
  };

  await answer("\r");
  expect(readFileSync(join(cwd, "a"), "utf8")).toBe("2\n");
  await answer("y\r");
  expect(existsSync(cwd)).toBe(false);
});
