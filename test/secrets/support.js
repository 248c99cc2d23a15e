// Credentials are put together at run time, so that no scanner finds one in the repository.
import { execFileSync } from "node:child_process";
import { generateKeyPairSync, hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const B62 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

export const noise = (length, seed = "", alphabet = B62) =>
  Array.from(
    { length },
    (_, at) => alphabet[hash("sha1", `${seed} ${at}`, "buffer")[0] % alphabet.length],
  ).join("");

export const TOKEN = ["ghp", noise(36, "token")].join("_");
export const MARK = "[redacted:github-token]";
export const KNOWN = noise(24, "known", "abcdefghijklmnopqrstuvwxyz");
export const urlWith = (password) => ["postgres://app", `${password}@db.test/main`].join(":");

export const privateKey = (options) =>
  generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({
    type: "sec1",
    format: "pem",
    ...options,
  });

/** Every object, reachable or not, and every file under a home that has been closed. */
export function everythingIn(home) {
  const args = ["-C", join(home, "store.git"), "cat-file", "--batch-all-objects", "--batch"];
  const files = readdirSync(home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => name + readFileSync(join(parentPath, name), "latin1"));
  return [execFileSync("git", args, { maxBuffer: 1e9 }).toString("latin1"), ...files].join("\n");
}

/** The places in `text` that hold even the start or the end of a secret, in any letter case. */
export function tracesIn(text, secrets = [TOKEN, KNOWN]) {
  const lower = text.toLowerCase();
  return secrets
    .flatMap((secret) => [secret.slice(0, 8), secret.slice(-8)])
    .map((piece) => lower.indexOf(piece.toLowerCase()))
    .filter((at) => at >= 0)
    .map((at) => text.slice(Math.max(at - 200, 0), at + 60));
}
