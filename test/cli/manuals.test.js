import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { manPages } from "../../scripts/man-pages.js";
import { CLI, newMachine } from "../support/cli.js";

const ifInstalled = (program) => (spawnSync(program, ["--version"]).error ? test.skip : test);
const everyCommand = (manual) => [manual, ...manual.commands.flatMap(everyCommand)];

test("the man pages are those that `npm run man` would write", async () => {
  const kept = readdirSync("man").map((name) => [name, readFileSync(join("man", name), "utf8")]);
  expect(Object.fromEntries(kept)).toEqual(manPages(await newMachine().json(["--help"])));
});

test("the package installs every man page", () => {
  const { man } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(man.toSorted()).toEqual(
    readdirSync("man")
      .map((name) => `man/${name}`)
      .sort(),
  );
});

ifInstalled("groff")("every man page renders without a warning", () => {
  for (const name of readdirSync("man")) {
    const { stdout, stderr } = spawnSync("groff", ["-man", "-ww", "-Tutf8", join("man", name)]);
    expect([name, String(stderr), stdout.length > 0]).toEqual([name, "", true]);
  }
});

test("help as JSON describes every command, each with an example of itself", async () => {
  const machine = newMachine();
  const all = everyCommand(await machine.json(["--help"]));
  const lacking = all.filter(
    ({ name, examples }) => !examples.some((one) => one.includes(name.replace(/ list$/, ""))),
  );
  expect(lacking.map(({ name }) => name)).toEqual([]);
  expect(all).toContainEqual(await machine.json(["help", "sessions", "fork"]));
});

test.each([
  [["help", "sesions"], "`reverie sessions`"],
  [["sessions", "frok", "--help"], "`reverie sessions fork`"],
  [["memory", "rm", "x"], "`reverie memory forget`"],
  [["sessions", "banana"], "`reverie sessions --help`"],
  [["--permission", "ask"], "--permission-mode"],
  [["completion", "fish"], "bash or zsh"],
])("%j is refused with a way on", async (args, hint) => {
  const failure = await newMachine().failure(args);
  expect(failure).toMatchObject({ status: 2, hint: expect.stringContaining(hint) });
});

/** Runs `script` in a shell that finds the built command as `reverie`. */
function inShell(machine, shell, script, ...args) {
  const bin = join(machine.root, "bin");
  mkdirSync(bin, { recursive: true });
  const launcher = `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`;
  writeFileSync(join(bin, "reverie"), launcher, { mode: 0o755 });
  const env = { ...machine.env, PATH: `${bin}:${machine.env.PATH}` };
  const options = { cwd: machine.project, env, encoding: "utf8" };
  const { stdout, stderr } = spawnSync(shell, ["-c", script, shell, ...args], options);
  expect(stderr).toBe("");
  return stdout.split("\n").filter(Boolean);
}

test("bash completes commands, flags, values, handles and paths", async () => {
  const machine = newMachine();
  await machine.json(["run", "fix login"]);
  writeFileSync(join(machine.project, "old chat.jsonl"), "");
  const script = `eval "$(reverie completion bash)"
    COMP_WORDS=(reverie "$@") COMP_CWORD=$#
    _reverie reverie "\${!#}"
    printf '%s\\n' "\${COMPREPLY[@]}"`;
  const offers = (...words) => inShell(machine, "bash", script, ...words);
  expect(offers("--model", "big", "sess")).toEqual(["sessions"]);
  expect(offers("sessions", "fork", "--la")).toEqual(["--label"]);
  expect(offers("--provider", "=", "an")).toEqual(["anthropic"]);
  expect(offers("-c", "dream_on_exit", "=")).toEqual(["true", "false"]);
  expect(offers("sessions", "show", "")).toEqual(["fix-login-1"]);
  expect(offers("import", "old")).toEqual(["old chat.jsonl"]);
  expect(offers("run", "--", "--")).toEqual([]);
});

ifInstalled("zsh")("zsh is given each match with its summary", () => {
  const script = `compdef() {}; compset() {}; _describe() { print -rl -- "\${(@P)2}" }
    eval "$(reverie completion zsh)"
    words=(reverie sessions fo) CURRENT=3
    _reverie`;
  expect(inShell(newMachine(), "zsh", script)).toEqual([expect.stringMatching(/^fork:\w/)]);
});
