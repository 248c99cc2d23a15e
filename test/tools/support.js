import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { call, FINISH, modelOf, newWorld, text } from "../support/library.js";

export const read = (path, more) => ["read_file", { path, ...more }];
export const write = (path, content = "new") => ["write_file", { path, content }];
export const edit = (path, old, to, more) => ["edit_file", { path, old, new: to, ...more }];
export const shell = (command, more) => ["shell", { command, ...more }];
export const glob = (pattern, more) => ["glob", { pattern, ...more }];
export const grep = (pattern, more) => ["grep", { pattern, ...more }];

export const refused = (words) => expect.stringMatching(new RegExp(`^ERROR [^]*${words}`));

export function putFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

let ids = 0;

/** A session in a repository that holds `files`. Its turns allow everything, unless told otherwise. */
export async function newProject(files = {}, defaults = {}, { folder = "app" } = {}) {
  const world = newWorld();
  const root = world.repository("app");
  putFiles(root, files);
  const reverie = world.open(folder);
  const project = {
    world,
    root,
    reverie,
    session: await reverie.sessions.create(),
    at: (path) => join(root, path),
    textOf: (path) => readFileSync(join(root, path), "utf8"),

    /** One turn, whose model makes `calls`. Gives their results, with ERROR before a failure. */
    async turn(calls, options) {
      const made = calls.map(([name, input]) => call(`call_${++ids}`, input, name));
      const model = (project.model = modelOf(async function* ({ messages }) {
        yield* messages.at(-1).role === "user" && made.length > 0 ? made : [text("Done.")];
        yield FINISH;
      }));
      const base = { model, workspaceTools: true, permissionMode: "allow-all" };
      await reverie.run(project.session, "Go", { ...base, ...defaults, ...options });
      return project.results().slice(-calls.length);
    },

    results: () =>
      project.session
        .read()
        .context()
        .flatMap(({ role, content }) => (role === "tool" ? content : []))
        .map(({ output, is_error }) => (is_error ? `ERROR ${output}` : output)),

    async reopen() {
      await project.session.close();
      project.session = await reverie.sessions.resume(project.session.id);
    },
  };
  return project;
}

export async function until(holds) {
  while (!holds()) await setTimeout(10);
}

/** A zombie has ended, although nobody may have collected it yet. */
export function isRunning(pid) {
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${Number(pid)}/stat`, "utf8"));
  } catch {
    return false;
  }
}
