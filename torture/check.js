// What must hold after any fault. Each check throws at a broken promise.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { doctor } from "../dist/index.js";
import { complaintsOfFsck } from "../test/support/git.js";

/** In what a model would be sent, each call is followed by its result, and no result is without one. */
export function checkPairs(context, where) {
  let waiting = [];
  for (const { role, content } of context) {
    if (role !== "tool") assert.deepEqual(waiting, [], `${where}: calls have no result`);
    for (const { type, id } of content) {
      if (type === "tool_call") waiting.push(id);
      if (type !== "tool_result") continue;
      assert(waiting.includes(id), `${where}: the result ${id} has no call`);
      waiting = waiting.filter((other) => other !== id);
    }
  }
  assert.deepEqual(waiting, [], `${where}: calls have no result`);
}

/** Resumes every session, which nobody may be driving, and returns the events of each by its id. */
export async function checkSessionsResume(reverie) {
  const logs = new Map();
  for (const { id } of (await reverie.sessions.list({ all: true, limit: 0 })).items) {
    const session = await reverie.sessions.resume(id);
    const events = [...session.read().events()];
    checkPairs(session.read().context(), id);
    await session.close();
    const open = new Set();
    for (const [index, { seq, type, turn_id }] of events.entries()) {
      assert(index === 0 || seq > events[index - 1].seq, `${id}: seq ${seq} is out of order`);
      if (type === "message") open.add(turn_id);
      if (type === "turn_settled") open.delete(turn_id);
    }
    // An imported turn may wait for its source to go on.
    if (!events.at(-1)?.origin) assert.deepEqual([...open], [], `${id}: turns are not settled`);
    logs.set(id, events);
  }
  return logs;
}

export function checkFsck(gitDir) {
  assert.deepEqual(complaintsOfFsck(gitDir), [], `git fsck --strict rejects ${gitDir}`);
}

export async function checkDoctor(home) {
  assert.deepEqual((await doctor({ home })).problems, [], `doctor finds damage in ${home}`);
}

/** Once a process has written and closed, none of git's lock files is left. */
export function checkNoLocks(gitDir) {
  const locks = readdirSync(gitDir, { recursive: true }).filter((path) => path.endsWith(".lock"));
  assert.deepEqual(locks, [], `lock files are left in ${gitDir}`);
}

/**
 * The whole list, for a home on a real disk that no other process uses. `reverie` is newly opened
 * on it, and is closed here. `checkWrites(logs)` looks for what was acknowledged.
 */
export async function checkHome(reverie, home, checkWrites = () => {}) {
  try {
    await checkWrites(await checkSessionsResume(reverie));
    const session = await reverie.sessions.create();
    await session.record("Is anything in the way?", [{ role: "assistant", content: "No." }]);
  } finally {
    await reverie.close();
  }
  checkNoLocks(join(home, "store.git"));
  checkFsck(join(home, "store.git"));
  await checkDoctor(home);
}
