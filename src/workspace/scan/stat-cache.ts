/**
 * The last scan, kept for the next process. It is never synced: a file that is torn, damaged or of
 * another version fails its checksum, and counts as absent.
 *
 *     file    = sha1(VERSION, body) body
 *     body    = now bootedAt count, then 7 numbers for each path, then text
 *     text    = a name, an oid and a fingerprint for each path, all parted by NUL
 *
 * Numbers are doubles. Each folder comes just before what is in it.
 */

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { endianness } from "node:os";
import { dirname } from "node:path";
import { OID_BYTES } from "../../store/objects/object.ts";
import type { Moment, Seen } from "./seen.ts";

export interface Scanned {
  top: Seen;
  start: Moment;
}

const VERSION = `reverie stat cache 2 ${endianness()}`;
const SKIPS = [undefined, "ignored", "too-large", "unreadable", "special", "git", "store"] as const;
const [HEADER_NUMBERS, NUMBERS_EACH] = [3, 7];
const [SETTLED, IGNORED, SKIP_SHIFT] = [1, 2, 2];
const NOT_ENTERED = -1;

export function saveStatCache(file: string, scanned: Scanned): void {
  const body = encode(scanned);
  unlessSystemFails(() => {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    // Writers share one temporary name, so that killed ones leave no pile. A clash fails the checksum.
    writeFileSync(`${file}.new`, Buffer.concat([checksumOf(body), body]), { mode: 0o600 });
    renameSync(`${file}.new`, file);
  });
}

export function loadStatCache(file: string): Scanned | undefined {
  const bytes = unlessSystemFails(() => readFileSync(file));
  const body = bytes?.subarray(OID_BYTES);
  return body && bytes?.subarray(0, OID_BYTES).equals(checksumOf(body)) ? decode(body) : undefined;
}

function encode({ top, start }: Scanned): Buffer {
  const numbers = [start.now, start.bootedAt, 0];
  const texts: string[] = [];
  const add = (seen: Seen) => {
    const { mode, size, ino, mtimeMs, ctimeMs, inside } = seen;
    const flags =
      (seen.isSettled ? SETTLED : 0) |
      (seen.isIgnored ? IGNORED : 0) |
      (SKIPS.indexOf(seen.skip) << SKIP_SHIFT);
    numbers.push(flags, inside?.children.length ?? NOT_ENTERED, mode, size, ino, mtimeMs, ctimeMs);
    texts.push(seen.name, seen.oid ?? "", inside?.rules ?? "");
    inside?.children.forEach(add);
  };
  add(top);
  numbers[HEADER_NUMBERS - 1] = (numbers.length - HEADER_NUMBERS) / NUMBERS_EACH;
  const text = Buffer.from(texts.join("\0"), "latin1");
  return Buffer.concat([new Uint8Array(new Float64Array(numbers).buffer), text]);
}

function decode(body: Buffer): Scanned {
  const doubles = (count: number) =>
    new Float64Array(new Uint8Array(body.subarray(0, count * 8)).buffer);
  const [now = 0, bootedAt = 0, count = 0] = doubles(HEADER_NUMBERS);
  const numbers = doubles(HEADER_NUMBERS + count * NUMBERS_EACH);
  const texts = body.toString("latin1", numbers.byteLength).split("\0");

  let [numbersRead, textsRead] = [HEADER_NUMBERS, 0];
  const number = () => numbers[numbersRead++] ?? 0;
  const text = () => texts[textsRead++] ?? "";
  const next = (): Seen => {
    const flags = number();
    const length = number();
    const seen: Seen = {
      name: text(),
      mode: number(),
      size: number(),
      ino: number(),
      mtimeMs: number(),
      ctimeMs: number(),
      isSettled: (flags & SETTLED) !== 0,
      isIgnored: (flags & IGNORED) !== 0,
      skip: SKIPS[flags >> SKIP_SHIFT],
      oid: text() || undefined,
      inside: undefined,
    };
    const rules = text();
    if (length !== NOT_ENTERED) seen.inside = { children: Array.from({ length }, next), rules };
    return seen;
  };
  return { top: next(), start: { now, bootedAt } };
}

function checksumOf(body: Buffer): Buffer {
  return createHash("sha1").update(VERSION).update(body).digest();
}

/** A cache that cannot be read or written costs only time. */
function unlessSystemFails<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch (error) {
    if (typeof (error as { code?: unknown }).code === "string") return undefined;
    throw error;
  }
}
