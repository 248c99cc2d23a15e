import { randomBytes } from "node:crypto";

/** Crockford's base 32, which leaves out the letters that pass for digits. */
const ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/** One character for each byte, which keeps five bits of it. */
export function base32(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => ALPHABET[byte % 32]).join("");
}

/** A ULID for `time`. Pass 16 bytes of a hash as `entropy` to get the same one every time. */
export function ulid(time: number, entropy: Uint8Array = randomBytes(16)): string {
  const digits = Uint8Array.from({ length: 10 }, (_, place) => (time / 32 ** (9 - place)) % 32);
  return base32(digits) + base32(entropy.subarray(0, 16));
}

/** Such as `note_809bx51fa51d`. Pass a hash as `entropy` to get the same id every time. */
export function shortId(kind: string, entropy: Uint8Array = randomBytes(12)): string {
  return `${kind}_${base32(entropy.subarray(0, 12)).toLowerCase()}`;
}

/** What follows the kind in a short id, or in the start of one that a person typed. */
export function bareOf(selector: string): string {
  return selector.toLowerCase().replace(/^[a-z]+_/, "");
}

/** Whether `selector`, with or without the kind, is the start of the short id `id`. */
export function startsId(id: string, selector: string): boolean {
  const typed = selector.toLowerCase();
  return bareOf(typed) !== "" && (typed.includes("_") ? id : bareOf(id)).startsWith(typed);
}
