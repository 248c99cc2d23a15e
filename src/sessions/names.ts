/** How sessions and turns are named, and where their refs are. */

import { hash, randomInt } from "node:crypto";
import { base32, ulid } from "../base/ids.ts";

export const SESSION_REFS = "refs/heads/sessions/";
export const PENDING_REFS = "refs/pending/";
export const THREAD_REFS = "refs/heads/threads/";

/** The session id that `key` gives on every machine. */
export function derivedId(...key: string[]): string {
  const digest = hash("sha256", JSON.stringify(key), "buffer");
  return `ses_${ulid(digest.readUIntBE(16, 6), digest)}`;
}

/** A thread's namespace or id, in its ref. As JSON, since UTF-8 would make all lone surrogates alike. */
export function threadDigest(text: string): string {
  return hash("sha256", JSON.stringify(text)).slice(0, 32);
}

export function isSessionId(text: string): boolean {
  return /^ses_[0-9A-HJKMNP-TV-Z]{26}$/.test(text);
}

/** A turn id that says at which seq its turn starts, so that finding it needs no index. */
export function turnIdAt(seq: number, entropy: Uint8Array = eightRandomBytes()): string {
  return `turn_${seq}_${base32(entropy.subarray(0, 8))}`;
}

/** `randomInt` draws on a cache, and so costs a small part of what `randomBytes` does. */
function eightRandomBytes(): Uint8Array {
  return new Uint8Array(8).map(() => randomInt(256));
}

export function seqInTurnId(turnId: string): number | undefined {
  const digits = /^turn_(\d{1,15})_/.exec(turnId)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

const FILLERS = new Set(
  `a about an and are be can could do does for how i in is it let me my of on please s should that
   the this to us want we what why will with would you your`.split(/\s+/),
);
const LONGEST_HANDLE_WORD = 12;

/** Two words of `topic` and a number that no other session of the store has: `fix-login-12`. */
export function makeHandle(topic: string, number: number): string {
  const words =
    topic
      .slice(0, 200)
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const telling = words.filter((word) => !FILLERS.has(word) && word.length <= LONGEST_HANDLE_WORD);
  return [...(telling.length > 0 ? telling.slice(0, 2) : ["session"]), number].join("-");
}
