import { cpSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";

export const indexOf = (world) => join(world.home, "index");

/** Every kind of answer that the catalog gives. */
export async function answersOf({ sessions }, names = []) {
  const orCode = (answer) => answer.catch((error) => error.code ?? Promise.reject(error));
  const named = [];
  for (const name of names) named.push(await orCode(sessions.resolve(name)));
  return {
    named,
    latest: await orCode(sessions.latest()),
    page: await sessions.list({ limit: 2 }),
    all: await sessions.list({ all: true, children: true, limit: 0 }),
    removed: await sessions.list({ all: true, children: true, removed: true, limit: 0 }),
  };
}

/** The answers of a catalog built from nothing. The existing one is put back afterwards. */
export async function rebuiltAnswersOf(world, reverie, names) {
  const kept = world.at("kept-index");
  renameSync(indexOf(world), kept);
  const answers = await answersOf(reverie, names);
  rmSync(indexOf(world), { recursive: true });
  renameSync(kept, indexOf(world));
  return answers;
}

export function replaceFolder(target, source) {
  rmSync(target, { recursive: true, force: true });
  cpSync(source, target, { recursive: true });
}
