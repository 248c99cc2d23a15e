import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { call, FINISH, modelOf, text } from "../support/library.js";

export const FOLDER = "folder";

/** All that is below `root`, by path. Each character of a name or of content stands for a byte. */
export function treeOf(root, { skip = [".git"] } = {}) {
  const tree = {};
  const onDisk = (path) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);
  const enter = (prefix) => {
    for (const name of readdirSync(onDisk(prefix), "latin1")) {
      const path = prefix + name;
      if (skip.includes(path)) continue;
      const stats = lstatSync(onDisk(path));
      if (stats.isSymbolicLink()) tree[path] = `link ${readlinkSync(onDisk(path), "latin1")}`;
      else if (stats.isFile()) tree[path] = marksOf(stats) + readFileSync(onDisk(path), "latin1");
      else {
        tree[path] = FOLDER;
        enter(`${path}/`);
      }
    }
  };
  enter("");
  return tree;
}

function marksOf({ mode }) {
  return (mode & 0o100 ? "executable " : "") + (mode & 0o044 ? "" : "private ");
}

let ids = 0;

/** One turn of `session` whose model makes `calls`. Gives its node. */
export async function turnOf(reverie, session, calls, { prompt = "Go", ...options } = {}) {
  const made = calls.map(([name, input]) => call(`rewind_${++ids}`, input, name));
  const model = modelOf(async function* ({ messages }) {
    yield* messages.at(-1).role === "user" && made.length > 0 ? made : [text("Done.")];
    yield FINISH;
  });
  const allowed = { model, workspaceTools: true, permissionMode: "allow-all" };
  return (await reverie.run(session, prompt, { ...allowed, ...options })).node_id;
}

/** The prompts that a model would be shown, oldest first. */
export function promptsOf(session) {
  const context = session.read().context();
  return context.flatMap(({ role, content }) => (role === "user" ? content[0].text : []));
}

export const conflictAt = (...conflicts) => ({ code: "CONFLICT", details: { conflicts } });
