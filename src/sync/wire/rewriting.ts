/** Git's `url.<base>.insteadOf` and `pushInsteadOf`, so that an address means what it does to git. */

import { ReverieError } from "../../base/errors.ts";
import { parseAddress, type Address } from "./address.ts";
import type { Reach } from "./connection.ts";
import { askGit } from "./credentials.ts";

export interface Rewrite {
  prefix: string;
  base: string;
  isForPush: boolean;
}

/** Longest prefix first. There are none if git is not installed. */
export async function readRewrites(reach: Reach): Promise<Rewrite[]> {
  const args = ["config", "--null", "--get-regexp", "^url\\..*\\.(push)?insteadof$"];
  const settings = await askGit(args, "", reach);
  const found = settings.matchAll(/url\.([^\n\0]*)\.(push)?insteadof\n([^\0]*)\0/g);
  return Array.from(found, ([, base = "", push, prefix = ""]) => ({
    prefix,
    base,
    isForPush: push !== undefined,
  })).sort((a, b) => b.prefix.length - a.prefix.length);
}

/** Where `address` is fetched from and pushed to. A login that was typed goes to no other place. */
export function routesOf(address: Address, rewrites: readonly Rewrite[]) {
  const rules = address.kind === "http" && address.login ? [] : rewrites;
  const by = (isForPush: boolean) => {
    const rule = rules.find(
      (one) => one.isForPush === isForPush && address.text.startsWith(one.prefix),
    );
    return rule && rewritten(address.text, rule);
  };
  const fetch = by(false) ?? address;
  return { fetch, push: by(true) ?? fetch };
}

function rewritten(text: string, { prefix, base }: Rewrite): Address {
  try {
    return parseAddress(base + text.slice(prefix.length), "/");
  } catch (cause) {
    if (!(cause instanceof ReverieError)) throw cause;
    throw new ReverieError("INVALID_INPUT", `Git's settings rewrite ${text}. ${cause.message}`, {
      hint: "`git config --get-regexp ^url` lists them.",
    });
  }
}
