import { execFileSync, spawnSync } from "node:child_process";

const env = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test@localhost",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test@localhost",
};

/** Runs stock git in `folder` and returns what it printed. */
export function git(folder, ...args) {
  const options = { cwd: folder, env, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 30 };
  return execFileSync("git", args, options).trimEnd();
}

/** What `git fsck --strict` has against the repository. */
export function complaintsOfFsck(gitDir) {
  const args = ["--git-dir", gitDir, "fsck", "--strict", "--no-dangling", "--no-progress"];
  const { status, stdout, stderr } = spawnSync("git", args, { env, encoding: "utf8" });
  const complaints = (stdout + stderr).split("\n").filter((line) => !/^(notice:|$)/.test(line));
  return status === 0 ? complaints : [...complaints, `exit status ${status}`];
}

/** Fails the test unless `git fsck --strict` accepts the repository without complaint. */
export function expectSoundRepository(gitDir) {
  expect(complaintsOfFsck(gitDir)).toEqual([]);
}
