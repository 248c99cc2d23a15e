import { spawn } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expectSoundRepository } from "./git.js";
import { scratchFolder } from "./scratch.js";
import { startWireServer } from "./wire-server.js";

export const CLI = join(process.cwd(), "dist/reverie.cjs");

/** For tests that need util-linux's `script`. */
export const onLinux = process.platform === "linux" ? test : test.skip;

const machines = [];
const servers = [];
/** What Node itself has warned of, such as a deprecation, in any command of this test. */
const nodeWarnings = [];

afterEach(async () => {
  for (const server of servers.splice(0)) await server.close();
  for (const { gitDir, isDamaged, children } of machines.splice(0)) {
    for (const child of children) child.kill("SIGKILL");
    if (!isDamaged && existsSync(join(gitDir, "HEAD"))) expectSoundRepository(gitDir);
  }
  expect(nodeWarnings.splice(0)).toEqual([]);
});

/** A user with an empty home and one project folder. Its store is checked after the test. */
export function newMachine() {
  const root = scratchFolder("cli");
  const [userHome, project] = [join(root, "home"), join(root, "project")];
  for (const folder of [userHome, project]) mkdirSync(folder);

  const machine = {
    root,
    project,
    home: join(userHome, ".reverie"),
    gitDir: join(userHome, ".reverie/store.git"),
    env: { PATH: process.env.PATH, HOME: userHome },
    children: [],
    /** Added to every command. */
    flags: [],
    /** Set by a test that damages the store on purpose. */
    isDamaged: false,

    /** Starts the built command. `wrap` can put another program in front of it. */
    start(args, { cwd = project, input = "", env, wrap = (command) => command } = {}) {
      const [program, ...rest] = wrap([process.execPath, CLI, ...machine.flags, ...args]);
      const child = spawn(program, rest, { cwd, env: { ...machine.env, ...env } });
      machine.children.push(child);
      child.stdin.on("error", () => {});
      if (input !== null) child.stdin.end(input);
      return watch(child);
    },
    run: (args, options) => machine.start(args, options).done,

    /** The value that a command prints under --json. It must succeed. */
    async json(args, options) {
      const { status, stdout, stderr } = await machine.run(["--json", ...args], options);
      if (status !== 0) throw new Error(`Exit ${status}: ${stdout}${stderr}`);
      return JSON.parse(stdout);
    },

    /** The exit status and error of a command that is expected to fail. */
    async failure(args, options) {
      const { status, stdout } = await machine.run(["--json", ...args], options);
      return { status, ...JSON.parse(stdout).error };
    },

    /**
     * Starts a local model server, and returns it with the flags that choose it. Unless
     * `isDreaming`, it gets no request that a test did not ask for.
     */
    async serve(provider = "openai", { isDreaming = false } = {}) {
      machine.flags = isDreaming ? [] : ["--no-dream"];
      const server = await startWireServer();
      servers.push(server);
      const prefix = provider.toUpperCase();
      machine.env[`${prefix}_BASE_URL`] = `${server.url}/v1`;
      machine.env[`${prefix}_API_KEY`] = "sk-test-0123456789";
      return { server, flags: ["--provider", provider, "--model", "big"] };
    },
  };
  machines.push(machine);
  return machine;
}

/** What the prompt writes each time that it starts to wait for a person. */
const READY = "\u001b[0m\u001b[?2004h";

/**
 * Runs the command on a pseudo-terminal, which util-linux's `script` provides. `shell` makes the
 * line that the terminal runs out of the command's.
 */
export function openTerminal(
  machine,
  args,
  { isFirstStart = false, shell = (line) => `exec ${line}` } = {},
) {
  const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
  const wrap = (command) => [
    "script",
    "-qec",
    `stty cols 100 rows 40; ${shell(command.map(quoted).join(" "))}`,
    "/dev/null",
  ];
  const terminal = machine.start(args, {
    wrap,
    input: null,
    env: { TERM: "xterm", NO_COLOR: "1", REVERIE_SKIP_FIRST_START: isFirstStart ? "" : "1" },
  });
  const press = (keys) => terminal.child.stdin.write(keys);
  return {
    ...terminal,
    press,
    /** Types `keys` at the next prompt. */
    async enter(keys) {
      await terminal.shows(READY);
      press(keys);
    },
  };
}

function watch(child) {
  const seen = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => (seen[name] += text));
  }
  child.on("close", () => {
    nodeWarnings.push(...((seen.stdout + seen.stderr).match(/\(node:\d+\) .*/g) ?? []));
  });
  const done = new Promise((resolve) =>
    child.on("close", (status, signal) => resolve({ status, signal, ...seen })),
  );

  let consumed = 0;
  /** Resolves once `text` appears on stdout, after whatever was last waited for. */
  const shows = (text) =>
    new Promise((resolve, reject) => {
      const look = () => {
        const at = seen.stdout.indexOf(text, consumed);
        if (at < 0) return;
        consumed = at + text.length;
        child.stdout.off("data", look);
        resolve();
      };
      child.stdout.on("data", look);
      look();
      done.then(() => reject(new Error(`Never saw ${text} in:\n${seen.stdout}${seen.stderr}`)));
    });
  return { child, done, shows };
}
