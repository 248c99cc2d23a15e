// The faults that each operation is put through.
import assert from "node:assert/strict";
import { ReverieError } from "../../dist/index.js";
import { systemError } from "../../test/support/simulated-disk.js";
import { Reported } from "./steps.js";

/** What a full disk can refuse. It still lets files be removed. */
const TAKES_ROOM = /^(openToWrite|write|sync|syncFolder|makeFolder|rename)$/;
const EXPLAINED = {
  EIO: { code: "IO", words: /EIO/ },
  ENOSPC: { code: "DISK_FULL", words: /no room left/ },
};

/** How a pipe divides a fetch varies, and so a run may make fewer calls than its rehearsal. */
export const NOT_REACHED = "calls that were not reached";

/** Before each change: a kill, a power cut that loses all that was unsynced, and one that tears it. */
export function cutsOf(trial, steps) {
  return steps.flatMap(({ disk, at, ...state }, number) => {
    const survivors = {
      "a kill": () => disk.afterKill(),
      "a power cut": () => disk.afterPowerCut(0),
      "a tearing power cut": () => disk.afterPowerCut(`${trial.seed} ${number}`),
    };
    return Object.entries(survivors).map(([how, survivor]) => ({
      kind: "kills and power cuts",
      name: `${how} at step ${number}, before ${at}`,
      run: () => trial.judge({ ...state, disk: survivor() }),
    }));
  });
}

/** Each call fails alone with EIO. From each that takes room, the disk is full. */
export function failuresOf(trial, calls) {
  return calls.flatMap((call, nth) =>
    (TAKES_ROOM.test(call) ? ["EIO", "ENOSPC"] : ["EIO"]).map((errno) => ({
      kind: call.startsWith("sync") ? "failed syncs" : `other calls failed with ${errno}`,
      name: `${errno} at call ${nth}, ${call}`,
      run: () => fail(trial, nth, errno),
    })),
  );
}

async function fail(trial, nth, errno) {
  const run = trial.begin();
  const { disk } = run;
  const failed = [];
  disk.onCall = (call, path) => {
    if (nth-- !== 0 && !(nth < 0 && errno === "ENOSPC" && TAKES_ROOM.test(call))) return;
    failed.push(`${call} ${path}`);
    throw systemError(errno, path);
  };
  try {
    const error = await run.perform().catch((thrown) => thrown);
    if (error) checkExplained(error, errno);
    else await run.close().catch((thrown) => checkExplained(thrown, errno));
    disk.onCall = () => {};
    if (failed.length === 0) return NOT_REACHED;
    const left = run.state();

    // A server would carry on. Only a failed sync of the journal ends a process's writing.
    const mayWrite = !failed.some((call) => /^sync .*journal$|^syncFolder .*reverie$/.test(call));
    if (error && run.reverie && mayWrite) await trial.finish(run.reverie, disk, left.acknowledged);
    await run.close().catch((thrown) => checkExplained(thrown, errno));
    assert.equal(disk.openFiles, 0, "files are left open");

    await trial.judge({ ...left, disk: left.disk.afterPowerCut(0) });
    await trial.judge(left);
  } catch (cause) {
    throw new Error(`The call was ${failed[0]}`, { cause });
  }
}

function checkExplained(error, errno) {
  const { code, words } = EXPLAINED[errno];
  const isClear = error instanceof ReverieError && error.code === code && error.hint;
  if (!(isClear || error instanceof Reported) || !words.test(error.message))
    throw new Error(`It is not reported as ${code}`, { cause: error });
}
