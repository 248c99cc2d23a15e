import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expectSoundRepository, git } from "../support/git.js";
import { newWorld } from "../support/library.js";
import { scratchFolder } from "../support/scratch.js";
import { startGitServer } from "./git-server.js";

export const PASSWORD = "plum/tart 42";
export const ENV = { PATH: process.env.PATH, HOME: process.env.HOME, GIT_CONFIG_NOSYSTEM: "1" };

const [servers, repositories] = [[], []];

afterEach(async () => {
  for (const server of servers.splice(0)) await server.close();
  for (const { path, isDamaged } of repositories.splice(0))
    if (!isDamaged) expectSoundRepository(path);
});

export async function serve(root, options) {
  servers.push(await startGitServer(root, options));
  return servers.at(-1);
}

export function script(path, body) {
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

/** An empty bare repository that checks pushes as hosts do, reached by `local`, `http` or `ssh`. */
export async function newRemote(kind = "local") {
  const root = scratchFolder("remote");
  const path = join(root, kind === "ssh" ? "it's here.git" : "history.git");
  git(root, "init", "--bare", "--template=", path);
  git(path, "config", "receive.fsckObjects", "true");
  const remote = { root, path, address: path, env: ENV, git: (...args) => git(path, ...args) };
  remote.branches = () => branchesIn(path);
  repositories.push(remote);

  if (kind === "http") {
    remote.server = await serve(root, { login: `ann:${PASSWORD}` });
    remote.address = `${remote.server.url}/history.git`;
    remote.withLogin = remote.address.replace("//", `//ann:${encodeURIComponent(PASSWORD)}@`);
    // There is no git on this path.
    remote.env = { PATH: root, REVERIE_GIT_CREDENTIALS: remote.withLogin };
  } else if (kind === "ssh") {
    const run = `printf '%s\\n' "$@" > '${root}/ssh-arguments'; for last; do :; done; exec sh -c "$last"`;
    remote.address = `ann@history.invalid:${path}`;
    remote.env = { ...ENV, GIT_SSH_COMMAND: `${script(join(root, "ssh"), run)} -i key` };
  }
  return remote;
}

export function branchesIn(gitDir) {
  const lines = git(
    gitDir,
    "for-each-ref",
    "--format=%(refname:short) %(objectname)",
    "refs/heads",
  );
  return Object.fromEntries(lines.split("\n").flatMap((line) => (line ? [line.split(" ")] : [])));
}

/** A home with a checkout of the project `app`, as every other has. */
export function newHome() {
  const world = newWorld();
  world.repository("app");
  const home = {
    world,
    reverie: world.open(),
    async sync({ address, env }, options) {
      const given = { remote: address, env, confirm: () => true, confirmPurge: () => true };
      return (await home.reverie.store.sync({ ...given, ...options }))[0];
    },
    async say(id, prompt) {
      const session = await home.reverie.sessions.resume(id);
      await session.record(prompt, [{ role: "assistant", content: "noted" }]);
      await session.close();
    },
    /** Closes the store and opens it again, after which stock git sees all of it. */
    async settle() {
      await world.close();
      home.reverie = world.open();
    },
    branches: () => home.settle().then(() => branchesIn(world.gitDir)),
    /** Every object, reachable or not, as text. */
    contents: () => home.settle().then(() => contentsOf(world.gitDir)),
  };
  return home;
}

export const contentsOf = (gitDir) => git(gitDir, "cat-file", "--batch-all-objects", "--batch");
