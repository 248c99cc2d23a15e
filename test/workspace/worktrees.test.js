import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { newMachine } from "../support/cli.js";
import { git } from "../support/git.js";
import { failure, idsOf, newWorld } from "../support/library.js";

function commitAll(folder) {
  git(folder, "add", "--all");
  git(folder, "commit", "--message", "Work");
}

function startRepository(root) {
  git(root, "init");
  mkdirSync(join(root, "src"));
  writeFileSync(join(root, "src/a.txt"), "one\n");
  writeFileSync(join(root, ".gitignore"), ".env\n");
  commitAll(root);
}

async function sessionInWorktree() {
  const world = newWorld();
  const root = world.folder("app");
  startRepository(root);
  const reverie = world.open("app/src");
  const session = await reverie.sessions.create({ worktree: true });
  await session.close();
  const { id, place } = session;
  return { world, root, sessions: reverie.sessions, id, place, path: dirname(place.cwd) };
}

const branchesIn = (root) => git(root, "branch", "--list", "reverie/*", "--format=%(refname)");

test("a worktree session starts in the same subfolder, stays in the project, and resumes there", async () => {
  const { world, sessions, id, place, path } = await sessionInWorktree();
  expect([dirname(path), place.subfolder]).toEqual([join(world.home, "worktrees"), "src"]);
  expect(readFileSync(join(place.cwd, "a.txt"), "utf8")).toBe("one\n");
  expect(idsOf(await sessions.list())).toEqual([id]);
  expect((await world.open("elsewhere").sessions.resume(id)).place).toEqual(place);
});

test("a clean worktree goes with its branch", async () => {
  const { root, sessions, id, path } = await sessionInWorktree();
  expect(await sessions.removeWorktree(id)).toEqual({ keptBranch: false });
  expect([existsSync(path), branchesIn(root)]).toEqual([false, ""]);
  expect(await sessions.worktree(id)).toBeUndefined();
});

test.each([
  ["1 uncommitted path", (path) => writeFileSync(join(path, "src/a.txt"), "two\n")],
  ["1 uncommitted path", (path) => writeFileSync(join(path, "new.txt"), "")],
  ["ignored files (.env)", (path) => writeFileSync(join(path, ".env"), "KEY=1\n")],
  ["1 unmerged commit", (path) => git(path, "commit", "--allow-empty", "--message", "More")],
  [
    "1 unmerged commit",
    (path) => {
      git(path, "checkout", "--detach");
      git(path, "commit", "--allow-empty", "--message", "More");
    },
  ],
])("a worktree with %s is removed only by force", async (words, work) => {
  const { sessions, id, path } = await sessionInWorktree();
  work(path);
  await expect(sessions.removeWorktree(id)).rejects.toEqual(failure("UNSAFE", words));
  expect(existsSync(path)).toBe(true);
  await sessions.removeWorktree(id, { force: true });
  expect(existsSync(path)).toBe(false);
});

test("a branch outlives its worktree until its commits are merged", async () => {
  const { root, sessions, id, path } = await sessionInWorktree();
  git(path, "commit", "--allow-empty", "--message", "More");
  const { branch } = await sessions.worktree(id);
  expect(await sessions.removeWorktree(id, { force: true })).toEqual({ keptBranch: true });
  expect(git(root, "log", "-1", "--format=%s", branch)).toBe("More");

  const merged = await sessionInWorktree();
  git(merged.path, "commit", "--allow-empty", "--message", "More");
  git(merged.root, "merge", (await merged.sessions.worktree(merged.id)).branch);
  expect(await merged.sessions.removeWorktree(merged.id)).toEqual({ keptBranch: false });
});

test("a worktree stays while its session is driven, or a fork works in it", async () => {
  const { world, sessions, id } = await sessionInWorktree();
  const driven = await world.open().sessions.resume(id);
  await expect(sessions.removeWorktree(id)).rejects.toEqual(failure("SESSION_DRIVEN"));
  await driven.close();

  const fork = await sessions.fork(id);
  await expect(sessions.removeWorktree(id)).rejects.toEqual(failure("NOT_FOUND", "of its own"));
  await sessions.remove(fork.id);
  expect(await sessions.removeWorktree(id)).toEqual({ keptBranch: false });
});

test("a folder with no commit gets neither a worktree nor a session", async () => {
  const { sessions } = newWorld().open();
  await expect(sessions.create({ worktree: true })).rejects.toEqual(
    failure("INVALID_INPUT", "not a git repository with a commit"),
  );
  expect(idsOf(await sessions.list())).toEqual([]);
});

test("without a terminal, removing a session keeps its worktree unless asked", async () => {
  const machine = newMachine();
  startRepository(machine.project);
  writeFileSync(join(machine.project, "draft.txt"), "");
  const args = ["-s", "side", "--worktree", "--no-dream", "run", "hi"];
  expect((await machine.run(args)).stderr).toContain("without what is uncommitted");
  await machine.json(args);
  const [{ id, cwd }] = await machine.json(["sessions"]);
  expect(readdirSync(join(machine.home, "worktrees"))).toHaveLength(1);

  writeFileSync(join(cwd, "work.txt"), "");
  const remove = ["sessions", "remove", id];
  expect(await machine.failure([...remove, "--worktree"])).toMatchObject({ status: 3 });
  expect(await machine.json(["sessions"])).toHaveLength(1);
  expect((await machine.run(remove)).stderr).toContain("1 uncommitted path");
  expect(existsSync(cwd)).toBe(true);
  await machine.json([...remove, "--worktree", "--force"]);
  expect(existsSync(cwd)).toBe(false);
});
