/** Chooses deltas for a set of objects and deflates them. */

import { promisify } from "node:util";
import { deflate, deflateSync } from "node:zlib";
import { makeDelta } from "../objects/delta.ts";
import type { GitObject, Oid } from "../objects/object.ts";
import type { PackedObject } from "./pack-reader.ts";

export interface PackCandidate extends GitObject {
  readonly oid: Oid;
  /** `data` already deflated, when it comes from another pack. */
  readonly deflated?: Buffer;
}

interface Choice {
  readonly object: PackCandidate;
  readonly depth: number;
  readonly delta?: { base: Oid; data: Buffer };
}

/** Versions of one file or folder start alike, so their first bytes find them without a search. */
const FAMILY_PREFIX = { blob: 96, tree: 32, commit: Infinity, tag: Infinity };
const DEEPEST_DELTA = 8;
/** A delta this short is as good as any; trying another base would only add depth. */
const TINY_DELTA = 48;
/** From this size on, deflating in the thread pool gains more than the hand-over costs. */
const POOL_WORTHY_BYTES = 8 << 10;
/** Enough to keep a second core busy, while most of the pool stays free for others. */
const PARALLEL_DEFLATES = 2;

const deflateInPool = promisify(deflate);

/** Give newer objects first: among versions of one length, the first is stored whole. */
export async function compress(objects: Iterable<PackCandidate>): Promise<PackedObject[]> {
  const choices = families(objects).flatMap(chooseDeltas);
  const packed = new Array<PackedObject>(choices.length);
  const queue = choices.entries();
  const work = async () => {
    for (const [position, { object, delta }] of queue) {
      const data = delta?.data ?? object.data;
      const deflated =
        (delta ? undefined : object.deflated) ??
        (data.length < POOL_WORTHY_BYTES
          ? deflateSmall(data)
          : await deflateInPool(data, { chunkSize: data.length }));
      const form = delta ? { base: delta.base } : { type: object.type };
      packed[position] = { oid: object.oid, size: data.length, deflated, ...form };
    }
  };
  await Promise.all(Array.from({ length: PARALLEL_DEFLATES }, work));
  return packed;
}

/** Setting up zlib's full tables would take longer than deflating so little. */
function deflateSmall(data: Buffer): Buffer {
  const small = data.length < 1024 ? { windowBits: 10, memLevel: 4 } : {};
  return deflateSync(data, { chunkSize: data.length + 64, ...small });
}

function families(objects: Iterable<PackCandidate>): PackCandidate[][] {
  const found = new Map<string, PackCandidate[]>();
  for (const object of objects) {
    const { oid, type, data } = object;
    const prefix = FAMILY_PREFIX[type];
    const key = data.length > prefix ? `${type} ${data.toString("latin1", 0, prefix)}` : oid;
    const family = found.get(key);
    if (family) family.push(object);
    else found.set(key, [object]);
  }
  return [...found.values()];
}

/** The longest version is stored whole. Each other is a delta on it, or on the one just before. */
function chooseDeltas(family: PackCandidate[]): Choice[] {
  const choices: Choice[] = [];
  let whole: Choice | undefined;
  for (const object of family.sort((a, b) => b.data.length - a.data.length)) {
    let best: Choice = { object, depth: 0 };
    let bestSize = object.data.length * 0.6;
    for (const base of new Set([whole, choices.at(-1)])) {
      if (!base || base.depth >= DEEPEST_DELTA || (best.delta && bestSize <= TINY_DELTA)) continue;
      const data = makeDelta(base.object.data, object.data);
      if (data.length >= bestSize) continue;
      best = { object, depth: base.depth + 1, delta: { base: base.object.oid, data } };
      bestSize = data.length;
    }
    if (!best.delta) whole = best;
    choices.push(best);
  }
  return choices;
}
