import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "smol-toml";
import { newMachine } from "../support/cli.js";
import { expectSoundRepository } from "../support/git.js";
import { scratchFolder } from "../support/scratch.js";
import { pages, runnable } from "./pages.js";

const blocks = pages.flatMap((page) => page.blocks);
const examples = (language) => pages.flatMap((page) => runnable(page, language));

/** `@openai/agents` is its core with OpenAI as the default model. Here that model is offline. */
const OFFLINE_AGENTS = `
  import { setDefaultModelProvider, setTracingDisabled, Usage } from "@openai/agents-core";
  export * from "@openai/agents-core";
  const content = [{ type: "output_text", text: "Yes." }];
  const output = [{ type: "message", role: "assistant", status: "completed", content }];
  const model = { getResponse: async () => ({ usage: new Usage(), output }) };
  setTracingDisabled(true);
  setDefaultModelProvider({ getModel: () => model });`;

function newProgram() {
  const folder = scratchFolder("example");
  const inModules = (path) => join(folder, "node_modules", path);
  mkdirSync(inModules("@openai/agents"), { recursive: true });
  writeFileSync(inModules("@openai/agents/package.json"), '{"type":"module","exports":"./a.js"}');
  writeFileSync(inModules("@openai/agents/a.js"), OFFLINE_AGENTS);
  for (const name of ["@openai/agents-core", "@langchain"]) {
    symlinkSync(resolve("node_modules", name), inModules(name));
  }
  symlinkSync(process.cwd(), inModules("reverie"));
  return folder;
}

test.each(examples("js"))("$place prints what its comments say, and nothing else", ({ code }) => {
  const cwd = newProgram();
  writeFileSync(join(cwd, "example.mjs"), code);
  const options = { cwd, env: { HOME: scratchFolder("home") }, encoding: "utf8" };
  const output = execFileSync(process.execPath, ["example.mjs"], options);

  const comments = [...code.matchAll(/console\.log.* \/\/ (.*)/g)];
  expect(output.trimEnd().split("\n")).toEqual(
    comments.flatMap(([, text]) => text.split(", then ")),
  );
  expectSoundRepository(join(cwd, "history/store.git"));
});

function machineWith(path, text) {
  const machine = newMachine();
  mkdirSync(join(machine.home, path, ".."), { recursive: true, mode: 0o700 });
  writeFileSync(join(machine.home, path), text);
  return machine;
}

test.each(examples("toml"))("$place loads as configuration", async ({ code }) => {
  const { status, stdout, stderr } = await machineWith("config.toml", code).run(["config"]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  for (const key of Object.keys(parse(code))) {
    expect(stdout).toMatch(new RegExp(`^${key}\\b.*config\\.toml`, "m"));
  }
});

test.each(examples("markdown"))("$place defines an agent", async ({ code }) => {
  const { items } = await machineWith("agents/reviewer.md", code).json(["agents"]);
  expect(items.map(({ name }) => name)).toContain("reviewer");
});

test("every example of JSON or TOML parses", () => {
  const parsers = { json: JSON.parse, toml: parse };
  for (const { language, code } of blocks) parsers[language]?.(code);
});

test("no block escapes these tests by its language or by a mistyped mark", () => {
  const isKnown = ({ language, mark }) =>
    /^(sh|js|toml|json|markdown|text|)$/.test(language) &&
    /^(|asks|runs until stopped|not run, needs .+)$/.test(mark);
  expect(blocks.filter((block) => !isKnown(block))).toEqual([]);
});
