import { execFileSync } from "node:child_process";
import { newMachine, onLinux, openTerminal } from "../support/cli.js";
import { git } from "../support/git.js";
import { idleSession } from "../support/library.js";
import { newHome, newRemote } from "./support.js";

test("a script must say --yes, and a new machine needs one command and no git", async () => {
  const [remote, one, two] = [await newRemote("http"), newMachine(), newMachine()];
  // Node 20 then warns of what later ones do by default, which fails the test.
  one.env.NODE_PENDING_DEPRECATION = "1";
  await one.json(["memory", "add", "I like tea", "--type", "user"]);
  const refused = await one.run(["sync", remote.withLogin]);
  expect(refused).toMatchObject({
    status: 3,
    stderr: expect.stringMatching(/own memory[^]*--yes/),
  });
  const pushed = await one.run(["sync", remote.withLogin, "--yes"]);
  expect(await one.json(["remotes"])).toEqual([
    { address: remote.address, projects: null, approved: true },
  ]);

  await two.json(["sync", remote.address], { env: remote.env });
  expect(await two.json(["memory"])).toMatchObject([{ content: "I like tea" }]);
  const mistyped = await two.run(["sync", "origin", remote.withLogin]);
  expect(mistyped.status).toBe(2);
  expect(JSON.stringify([refused, pushed, mistyped])).not.toContain("plum");
  expect(() => execFileSync("grep", ["-r", "plum", one.root, two.root])).toThrow("Command failed");
});

test("--yes holds although nothing was to push, and agrees to your own purge", async () => {
  const [remote, home, machine] = [await newRemote(), newHome(), newMachine()];
  const id = await idleSession(home.reverie);
  await home.sync(remote);
  await machine.json(["sync", remote.path, "--yes"]);
  expect(await machine.json(["remotes"])).toMatchObject([{ approved: true }]);
  await home.reverie.store.purge({ session: id }, { confirm: () => true });
  await home.sync(remote, { publishPurge: true });
  expect((await machine.run(["sync"])).status).toBe(3);
  expect(await machine.json(["sync", "--yes"])).toMatchObject([{ purges_applied: 1 }]);
});

test("--yes does not agree to a teammate's purge", async () => {
  const [remote, home, machine] = [await newRemote(), newHome(), newMachine()];
  const id = await idleSession(home.reverie);
  const { project } = await home.reverie.sessions.get(id);
  await home.sync(remote, { projects: [project] });
  await machine.json(["sync", remote.path, "--project", project, "--yes"]);
  expect(await machine.json(["sessions", "--all"])).toMatchObject([{ id }]);
  await home.reverie.store.purge({ session: id }, { confirm: () => true });
  await home.sync(remote, { publishPurge: true });
  expect(await machine.run(["sync", "--yes"])).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("--accept-purges"),
  });
  expect(await machine.json(["sync", "--accept-purges"])).toMatchObject([{ purges_applied: 1 }]);
});

test("in a git hook, the checkout's variables do not reach the remote", async () => {
  const [remote, machine] = [await newRemote(), newMachine()];
  git(machine.project, "init");
  await machine.json(["memory", "add", "a fact"]);
  const env = { GIT_NAMESPACE: "hook", GIT_OBJECT_DIRECTORY: `${machine.project}/.git/objects` };
  await machine.json(["sync", remote.path, "--yes"], { env });
  expect(remote.git("log", "--format=%s", "--branches")).toContain("a fact");
});

test("a sync that is killed while it pushes or fetches is simply run again", async () => {
  const [remote, one, two] = [await newRemote("http"), newMachine(), newMachine()];
  await one.json(["memory", "add", "I like tea", "--type", "user"]);
  const args = ["sync", remote.withLogin, "--yes"];
  for (const machine of [one, two]) {
    const { child, done } = machine.start(args);
    remote.server.intercept = ({ method }) => void (method === "POST" && child.kill("SIGKILL"));
    expect((await done).signal).toBe("SIGKILL");
    remote.server.intercept = () => false;
    await machine.json(args);
  }
  expect(await two.json(["memory"])).toMatchObject([{ content: "I like tea" }]);
});

onLinux("a terminal is asked before the first push", async () => {
  const [remote, machine] = [await newRemote(), newMachine()];
  await machine.json(["memory", "add", "a fact"]);
  const terminal = openTerminal(machine, ["sync", remote.path]);
  await terminal.shows("Go ahead?");
  expect(remote.branches()).toEqual({});
  await new Promise((resolve) => setTimeout(resolve, 600));
  terminal.press("y\r");
  expect((await terminal.done).status).toBe(0);
  expect(remote.branches()).toHaveProperty("meta");
});
