import { ReverieError } from "./errors.ts";
import { quote } from "./text.ts";

const MATCHES_SHOWN = 6;

/** The single match for what a person typed, if there is one. Several are an error that lists them. */
export function onlyMatch<T>(
  selector: string,
  matches: readonly T[],
  noun: string,
  describe: (match: T) => string,
): T | undefined {
  if (matches.length <= 1) return matches[0];
  const shown = matches.slice(0, MATCHES_SHOWN).map(describe);
  if (matches.length > MATCHES_SHOWN) shown.push("…");
  const message = `${quote(selector)} matches ${matches.length} ${noun}s: ${shown.join(", ")}.`;
  throw new ReverieError("AMBIGUOUS", message, { hint: "Name one of them by its full id." });
}

/** As {@link onlyMatch}, for the commit whose id starts with `selector`. A whole id ends the walk. */
export function onlyCommit<T>(
  selector: string,
  commits: Iterable<T>,
  noun: string,
  idOf: (commit: T) => string,
): T | undefined {
  const wanted = selector.toLowerCase();
  const matches: T[] = [];
  for (const commit of commits) {
    if (idOf(commit) === wanted) return commit;
    if (idOf(commit).startsWith(wanted)) matches.push(commit);
  }
  return onlyMatch(selector, matches, noun, idOf);
}
