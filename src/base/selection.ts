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
