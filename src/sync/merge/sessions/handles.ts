/** Each machine numbers its handles from 1, so two sessions that meet may have the same. */

import { hash } from "node:crypto";
import { compareText } from "../../../base/text.ts";

export interface Reassignment {
  session: string;
  from: string;
  to: string;
}

/** No vowels, so that a suffix spells nothing, and no digits, so that no counter gives it out. */
const LETTERS = "bcdfghjklmnpqrstvwxz";
const SUFFIX = new RegExp(`(?<=-\\d+)-[${LETTERS}]{4,}$`);

/** `fix-login-12` becomes, say, `fix-login-12-kqzt`, by the session's id alone. */
export function handleFor(handle: string, id: string, letters = 4): string {
  const digest = hash("sha256", id, "buffer").subarray(0, letters);
  const suffix = Array.from(digest, (byte) => LETTERS[byte % LETTERS.length]).join("");
  return `${handle.replace(SUFFIX, "")}-${suffix}`;
}

/** The number that a counter gave out, or 0 if it is one that no counter could have reached. */
export function numberIn(handle: string): number {
  return Number(/-(\d{1,9})$/.exec(handle.replace(SUFFIX, ""))?.[1] ?? 0);
}

/**
 * `handles` has every session's, by id. Of the sessions that share one of the `arrived` handles,
 * the lowest in `rank` and then in id keeps it.
 */
export function reassign(
  handles: ReadonlyMap<string, string>,
  arrived: ReadonlySet<string>,
  rank: (id: string) => number,
): Reassignment[] {
  const holders = new Map([...arrived].sort().map((handle) => [handle, [] as string[]]));
  for (const [id, handle] of handles) holders.get(handle)?.push(id);
  const taken = new Set(handles.values());
  return [...holders].flatMap(([from, ids]) => {
    const [, ...others] = ids.sort((a, b) => rank(a) - rank(b) || compareText(a, b));
    return others.map((session) => {
      let to = handleFor(from, session);
      for (let letters = 5; taken.has(to) && letters <= 32; letters++)
        to = handleFor(from, session, letters);
      taken.add(to);
      return { session, from, to };
    });
  });
}
