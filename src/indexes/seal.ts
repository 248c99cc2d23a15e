/**
 * LevelDB does not verify the tables that it reads: one flipped bit can hide a row or abort the
 * process. So a database is opened only if its files are as they were when it was last closed.
 */

import { closeSync, openSync, readdirSync, readFileSync, readSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { unlessMissing } from "../base/errors.ts";

/** The checksum of each file that holds data. */
export type Seal = ReadonlyMap<string, number>;

const SEAL_FILE = "SEAL";
const DATA_FILE = /^(CURRENT|MANIFEST-\d+|\d+\.\w+)$/;
const scratch = Buffer.allocUnsafe(64 << 10);

/** The seal of the database in `folder`, or `undefined` if it has none or it is broken. */
export function intactSeal(folder: string): Seal | undefined {
  const recorded = unlessMissing(() => readFileSync(join(folder, SEAL_FILE), "utf8"));
  if (recorded === undefined) return undefined;
  const seal = sealOf(folder, undefined);
  return encode(seal) === recorded ? seal : undefined;
}

/** Seals a closed database. It needs no sync: whatever a crash leaves is either sound or rebuilt. */
export function writeSeal(folder: string, before: Seal | undefined): void {
  writeFileSync(join(folder, SEAL_FILE), encode(sealOf(folder, before)));
}

function sealOf(folder: string, before: Seal | undefined): Seal {
  const names = readdirSync(folder).filter((name) => DATA_FILE.test(name));
  // A table is never changed once it is written. But closing abandons a compaction's tables, and the
  // next opening gives their numbers out again. Those are all above the number of the log.
  const log = [...(before?.keys() ?? [])].find((name) => name.endsWith(".log")) ?? "0";
  const isSettledTable = (name: string) => name.endsWith(".ldb") && parseInt(name) < parseInt(log);
  return new Map(
    names.sort().map((name) => {
      const known = isSettledTable(name) ? before?.get(name) : undefined;
      return [name, known ?? checksumOf(join(folder, name))];
    }),
  );
}

/** Reading through one small buffer costs less than touching fresh memory for a whole table. */
function checksumOf(path: string): number {
  const file = openSync(path, "r");
  try {
    let checksum = 0;
    for (let length; (length = readSync(file, scratch)) > 0;)
      checksum = crc32(scratch.subarray(0, length), checksum);
    return checksum;
  } finally {
    closeSync(file);
  }
}

function encode(seal: Seal): string {
  return JSON.stringify([...seal]);
}
