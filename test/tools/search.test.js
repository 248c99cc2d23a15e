import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { failure } from "../support/library.js";
import { glob, grep, newProject, refused } from "./support.js";

const FILES = {
  ".gitignore": "built/\n*.log\n",
  "built/a.ts": "needle",
  "a.log": "needle",
  "binary.dat": "needle\0",
  "src/.gitignore": "!kept.log\n",
  "src/kept.log": "needle\r\n",
  "src/é.ts": "one\nNeedle two\n",
  "top.js": "needle",
};

test("glob and grep leave out what is ignored, unless it is where they start", async () => {
  const project = await newProject(FILES);
  expect(
    await project.turn([
      glob("**/*.{ts,js,log}"),
      glob(`${project.root}/src/*.ts`),
      grep("needle$"),
      grep("needle", { ignore_case: true, glob: "*.ts" }),
      grep("needle", { path: "built" }),
      grep("("),
    ]),
  ).toEqual([
    "src/kept.log\nsrc/é.ts\ntop.js",
    "src/é.ts",
    "src/kept.log:1:needle\ntop.js:1:needle",
    "src/é.ts:2:Needle two",
    "built/a.ts:1:needle",
    refused("Unterminated group"),
  ]);
});

test("searches start in the working directory, and name files from there", async () => {
  const project = await newProject(FILES, {}, { folder: "app/src" });
  expect(await project.turn([glob("*.ts"), glob("../*.js")])).toEqual(["é.ts", "../top.js"]);
});

test("results are bounded, and a long line is shown around its match", async () => {
  const wide = `${"x".repeat(9000)}needle${"x".repeat(9000)}`;
  const project = await newProject({ many: "hit\n".repeat(5000), wide });
  const [many, around] = await project.turn([grep("hit"), grep("needle")]);
  expect(many.split("\n").slice(499)).toEqual(["many:500:hit", expect.stringContaining("more")]);
  expect(around).toMatch(/^wide:1:…x{100}needlex{194}…$/);
});

test("an expression that backtracks for ever can be interrupted", async () => {
  const project = await newProject({ f: `${"a".repeat(100)}!` });
  const controller = new AbortController();
  const onThread = ({ worker }) => worker.once("online", () => controller.abort());
  subscribe("worker_threads", onThread);
  const turn = project.turn([grep("^(a+)+$")], { signal: controller.signal });
  await expect(turn).rejects.toEqual(failure("INTERRUPTED"));
  unsubscribe("worker_threads", onThread);
  expect(project.results()).toEqual([refused("interrupted")]);
});
