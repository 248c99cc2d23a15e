/** Checks a store, and repairs it on request. It never opens the store, so it works when that fails. */

import { rm } from "node:fs/promises";
import { join } from "node:path";
import { explainSystemError, hasCode, ReverieError } from "../../base/errors.ts";
import { intactSeal } from "../../indexes/seal.ts";
import { SESSION_REFS } from "../../sessions/names.ts";
import { Claims } from "../../store/claims.ts";
import type { Disk } from "../../store/disk/disk.ts";
import { withLock } from "../../store/disk/lock.ts";
import { nodeDisk } from "../../store/disk/node-disk.ts";
import { reinstate } from "../../store/salvage/reinstate.ts";
import { openDonor } from "./donors.ts";
import { diagnose, examine, patientAt, type Patient } from "./examine.ts";
import { mend } from "./mend.ts";
import type { DoctorOptions, DoctorReport } from "./report.ts";

/** All that write objects or refs hold one of these, and none takes an earlier one while it does. */
const WRITERS_LOCKS = ["sweep", "repack", "fold", "bulk", "journal"];
/** Each has a folder in `index/`, and a lock, of its name. */
const DATABASES = ["catalog", "notes", "search"];

export async function runDoctor(
  home: string,
  options: DoctorOptions,
  disk: Disk = nodeDisk,
): Promise<DoctorReport> {
  const patient = patientAt(home, disk, options);
  try {
    const { checked, problems, notes } = await diagnose(patient);
    notes.push(...(await checkIndexes(patient)));
    if (problems.length === 0 || !options.repair)
      return { ok: problems.length === 0, checked, problems, notes, repair: null };

    const done = await repair(patient, options.from ?? []);
    const { problems: remaining } = await diagnose(patient);
    return { ok: remaining.length === 0, checked, problems, notes, repair: { ...done, remaining } };
  } catch (error) {
    if (!options.signal?.aborted) throw explainSystemError(error, patient.layout.gitDir);
    throw new ReverieError("INTERRUPTED", "The doctor was stopped.", {
      hint: "Nothing is lost. Run it again to finish.",
      cause: error,
    });
  }
}

async function repair(patient: Patient, from: readonly string[]) {
  const { home, disk, layout, stock, signal } = patient;
  const driven = await new Claims(disk, layout, "sessions").holders();
  const work = async () => {
    const donors = from.map((path) => openDonor(disk, path));
    const { remains, problems, neededPacks } = await examine(patient);
    try {
      remains.donors.push(...donors);
      const remedies = mend(remains, home, problems);
      const busy = [...driven.keys()].find((id) =>
        remedies.some(({ ref, outcome }) => ref === SESSION_REFS + id && outcome !== "restored"),
      );
      if (busy) {
        throw new ReverieError(
          "SESSION_DRIVEN",
          `Session ${busy} has to be rewritten, and is in use.`,
          {
            hint: "Nothing was changed. End the process that drives it, then repair again.",
          },
        );
      }
      signal?.throwIfAborted();
      return { remedies, set_aside: await reinstate(disk, layout, stock, remains, neededPacks) };
    } finally {
      for (const reader of [remains, ...donors]) reader.close();
    }
  };
  // They may have passed over what was damaged. Doing this first as well covers a repair that is killed.
  await dropIndexes(patient);
  const done = await WRITERS_LOCKS.reduceRight(
    (inner, name) => () => withLock(disk, layout.lock(name), inner, { signal }),
    work,
  )();
  await dropIndexes(patient);
  return done;
}

async function dropIndexes({ home, disk, layout, signal }: Patient): Promise<void> {
  const drop = (name: string) => rm(join(home, "index", name), { recursive: true, force: true });
  for (const name of DATABASES)
    await withLock(disk, layout.lock(name), () => drop(name), { signal });
  // These vouch for objects without reading them.
  for (const name of ["workspaces", "imports"]) await drop(name);
}

/** An index is derived, and one that fails this is rebuilt by its next user. So that is no damage. */
async function checkIndexes({ home, disk, layout }: Patient): Promise<string[]> {
  const notes: string[] = [];
  for (const name of DATABASES) {
    const folder = join(home, "index", name);
    if (!disk.stat(folder) || !disk.stat(layout.lock(name))) continue;
    try {
      const check = () => intactSeal(folder, { checksItsRows: name === "search" });
      if (!(await withLock(disk, layout.lock(name), check, { mode: "shared", patienceMs: 1000 })))
        notes.push(`index/${name} fails its checksums, and will be rebuilt when it is next used.`);
    } catch (error) {
      if (!hasCode(error, "BUSY")) throw error;
      notes.push(`index/${name} is in use, and was not checked.`);
    }
  }
  return notes;
}
