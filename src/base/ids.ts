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
