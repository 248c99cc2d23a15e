import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { CLI, newMachine } from "../support/cli.js";
import { pages, runnable } from "./pages.js";
import { SETTINGS } from "./settings.js";

/** What a person would type at each question. */
const ANSWERS = [
  [/\[y\/N\] /, "y\r"],
  [/Approve[^]*Leave it for later/, "\r"],
];

const groups = [];
afterEach(() => {
  for (const child of groups.splice(0)) if (isRunning(child)) process.kill(-child.pid, "SIGKILL");
});
const isRunning = (child) => child.exitCode === null && child.signalCode === null;
const isInstalled = (program) => !spawnSync(program, ["--version"]).error;

for (const page of pages) {
  const blocks = runnable(page, "sh");
  if (blocks.length === 0) continue;
  const programs = blocks.flatMap(({ code, mark }) => [
    ...(code.match(/\b(curl|jq)\b/g) ?? []),
    ...(mark === "asks" ? ["script"] : []),
  ]);

  (programs.every(isInstalled) ? test : test.skip)(`${page.path}'s commands work`, async () => {
    const { make, before = [], standIns = {}, background, after = [] } = SETTINGS[page.path] ?? {};
    const machine = newMachine();
    const shell = shellOn(machine);
    await make?.(machine);
    await shell.run(before.join("\n"));
    if (background) await shell.leaveRunning(background);

    let withRealIds = blocks;
    for (const [shown, command] of Object.entries(standIns)) {
      const real = (await shell.run(command)).trim();
      withRealIds = withRealIds.map((block) => ({
        ...block,
        code: block.code.replace(shown, real),
      }));
    }
    for (const { code, mark } of withRealIds) {
      if (mark === "runs until stopped") await shell.leaveRunning(code);
      else await shell.run(code, { isTerminal: mark === "asks" });
    }
    await shell.run(after.join("\n"));
    await shell.stop();
  });
}

test("each setting belongs to a page that has commands", () => {
  const paths = pages.filter((page) => runnable(page, "sh").length > 0).map(({ path }) => path);
  expect(paths).toEqual(expect.arrayContaining(Object.keys(SETTINGS)));
});

/** bash in the machine's project, with the built `reverie` on its path. */
function shellOn(machine) {
  const bin = join(machine.root, "bin");
  mkdirSync(bin);
  const launcher = `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n`;
  writeFileSync(join(bin, "reverie"), launcher, { mode: 0o755 });
  const env = {
    ...machine.env,
    PATH: `${bin}:${machine.env.PATH}`,
    FIXTURES: resolve("fixtures"),
    TERM: "xterm",
    // No example may leave this machine.
    GIT_SSH_COMMAND: "false",
    npm_config_update_notifier: "false",
  };
  const running = [];

  function start(code, isTerminal) {
    const bash = 'exec bash -euo pipefail -c "$EXAMPLE"';
    const [program, ...args] = isTerminal
      ? ["script", "-qec", `stty cols 100 rows 40; ${bash}`, "/dev/null"]
      : ["sh", "-c", `${bash} < /dev/null`];
    const options = { cwd: machine.project, env: { ...env, EXAMPLE: code }, detached: true };
    const job = { child: spawn(program, args, options), stdout: "", stderr: "" };
    groups.push(job.child);
    for (const name of ["stdout", "stderr"])
      job.child[name].on("data", (text) => (job[name] += text));
    job.failure = () => new Error(`${code}\nwent wrong:\n${job.stdout}${job.stderr}`);
    return job;
  }

  async function run(code, { isTerminal = false } = {}) {
    const job = start(code, isTerminal);
    let answered = 0;
    job.child.stdout.on("data", () => {
      const answer = ANSWERS.find(([question]) => question.test(job.stdout.slice(answered)));
      if (!isTerminal || !answer) return;
      answered = job.stdout.length;
      job.child.stdin.write(answer[1]);
    });
    const [status] = await once(job.child, "close");
    if (status !== 0) throw job.failure();
    return job.stdout;
  }

  /** Runs `code`, whose last line is a command that prints something and does not end. */
  async function leaveRunning(code) {
    const lines = code.trimEnd().split("\n");
    await run(lines.slice(0, -1).join("\n"));
    const job = start(`exec ${lines.at(-1)}`);
    job.closed = once(job.child, "close");
    await Promise.race([once(job.child.stdout, "data"), job.closed]);
    running.push(job);
    if (!job.stdout.startsWith('{"url"')) return;
    const { url, token } = JSON.parse(job.stdout);
    Object.assign(env, { URL: url, TOKEN: token });
  }

  async function stop() {
    for (const job of running.reverse()) {
      if (!isRunning(job.child)) throw job.failure();
      job.child.kill("SIGTERM");
      const [status] = await job.closed;
      // curl dies of the signal, and so has no status.
      if (status) throw job.failure();
    }
  }
  return { run, leaveRunning, stop };
}
