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
/** Below this size an object is mostly ids and numbers, which hardly deflate. */
const WORTH_DEFLATING_BYTES = 200;
const ADLER_MODULUS = 65521;
/** From this size on, deflating in the thread pool gains more than the hand-over costs. */
const POOL_WORTHY_BYTES = 8 << 10;
/** Enough to keep a second core busy, while most of the pool stays free for others. */
const PARALLEL_DEFLATES = 2;

/** A blob this large is nearly always a finished file, which will be stored whole. */
const FINISHED_BYTES = 128 << 10;

const startedEarly = new WeakMap<Buffer, Promise<Buffer | undefined>>();

/** Starts on another core what {@link compress} would probably have to do for `object` later. */
export function deflateAhead({ type, data }: GitObject): void {
  if (type !== "blob" || data.length < FINISHED_BYTES) return;
  startedEarly.set(
    data,
    deflateInPool(data).catch(() => undefined),
  );
}

function deflateInPool(data: Buffer): Promise<Buffer> {
  // Each time that the output fills up costs a round trip to the pool.
  return promisify(deflate)(data, { chunkSize: Math.ceil(data.length / 2) });
}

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
          : ((await startedEarly.get(data)) ?? (await deflateInPool(data))));
      const form = delta ? { base: delta.base } : { type: object.type };
      packed[position] = { oid: object.oid, size: data.length, deflated, ...form };
    }
  };
  await Promise.all(Array.from({ length: PARALLEL_DEFLATES }, work));
  return packed;
}

function deflateSmall(data: Buffer): Buffer {
  if (data.length < WORTH_DEFLATING_BYTES) return storedStream(data);
  // Setting up zlib's full tables would take longer than deflating so little.
  const small = data.length < 1024 ? { windowBits: 10, memLevel: 4 } : {};
  return deflateSync(data, { chunkSize: data.length + 64, ...small });
}

/** A zlib stream (RFC 1950) of one block that is not compressed, made without setting zlib up. */
function storedStream(data: Buffer): Buffer {
  const stream = Buffer.allocUnsafe(data.length + 11);
  stream.writeUIntBE(0x7801_01, 0, 3);
  stream.writeUInt16LE(data.length, 3);
  stream.writeUInt16LE(data.length ^ 0xffff, 5);
  stream.set(data, 7);
  let [sum, sumOfSums] = [1, 0];
  for (const byte of data) sumOfSums += sum += byte;
  stream.writeUInt16BE(sumOfSums % ADLER_MODULUS, data.length + 7);
  stream.writeUInt16BE(sum % ADLER_MODULUS, data.length + 9);
  return stream;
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
