import { existsSync } from "node:fs";
import { failure } from "../support/library.js";
import { isRunning, newProject, refused, shell, until, write } from "./support.js";

test("a command has no input, and gives its output in order with its exit status", async () => {
  const project = await newProject({}, {}, { folder: "app/sub" });
  expect(
    await project.turn([
      shell("cat; pwd; echo two >/dev/stderr; echo three; wait"),
      shell("echo no >&2; exit 3"),
      shell("true"),
    ]),
  ).toEqual([
    `${project.at("sub")}\ntwo\nthree\n`,
    "ERROR Exit status 3.\nno",
    "[It succeeded, with no output.]",
  ]);
});

test("output that is not text does not fail the turn", async () => {
  const project = await newProject();
  expect(await project.turn([shell("printf 'a\\0\\377'")])).toEqual(["a\0\ufffd"]);
});

test("of long output, the start and the end are kept", async () => {
  const [output] = await (await newProject()).turn([shell("seq 500000")]);
  expect(output).toMatch(/^1\n2\n[^]*bytes are left out[^]*\n500000\n$/);
  expect(output.length).toBeLessThan(31_000);
});

test("what a command leaves running is stopped, and what it changed can be rewound", async () => {
  const project = await newProject({ f: "kept" });
  const [pid] = await project.turn([shell("rm f; sleep 600 & echo $!")]);
  expect(pid).toMatch(/^\d+\n$/);
  await until(() => !isRunning(pid));
  await project.reverie.rewind(project.session);
  expect(project.textOf("f")).toBe("kept");
});

test("a command is killed at its time limit, even if it ignores SIGTERM", async () => {
  const project = await newProject();
  const stubborn = shell("trap '' TERM; echo $$; sleep 600", { timeout_seconds: 1 });
  const results = await project.turn([stubborn, shell("true", { timeout_seconds: 601 })]);
  expect(results).toEqual([refused("timed out"), refused("over 600")]);
  await until(() => !isRunning(results[0].split("\n")[1]));
});

test("an interruption stops the group, keeps its output, and runs no later call", async () => {
  const project = await newProject();
  const controller = new AbortController();
  const command = "trap 'echo tidied; exit' TERM; sleep 600 & echo $!; touch started; wait";
  const turn = project.turn([shell(command), write("later")], { signal: controller.signal });
  await until(() => existsSync(project.at("started")));
  controller.abort();
  await expect(turn).rejects.toEqual(failure("INTERRUPTED"));

  const [result] = project.results();
  expect(result).toEqual(refused("interrupted.*\n\\d+\n[^]*tidied"));
  await until(() => !isRunning(result.split("\n")[1]));
  expect(existsSync(project.at("later"))).toBe(false);
  expect(await project.turn([shell("echo again")])).toEqual(["again\n"]);
});

test("provider keys reach neither a command nor the transcript", async () => {
  const key = "sk-test-0123456789";
  const shellEnvironment = {
    PATH: "/usr/bin:/bin",
    OPENAI_API_KEY: key,
    COPY: `Bearer ${key}`,
    ANTHROPIC_AUTH_TOKEN: "t",
    OTHER_API_KEY: "k",
    OPENAI_BASE_URL: "http://me:pass@127.0.0.1/v1",
    MINE: "kept",
  };
  const project = await newProject({ dotenv: `KEY=${key}` }, { shellEnvironment });
  const [environment, file] = await project.turn([shell("env"), shell("cat dotenv")]);
  expect(environment).toContain("MINE=kept");
  expect(environment).not.toMatch(/OPENAI|ANTHROPIC|OTHER|COPY/);
  expect(file).toBe("KEY=[redacted:known-secret]");
});

test("unless a caller gives an environment, none of the process's is passed on", async () => {
  expect(await (await newProject()).turn([shell('echo "[$HOME]"')])).toEqual(["[]\n"]);
});
