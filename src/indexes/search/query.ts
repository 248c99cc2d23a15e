/** Turns what a caller asks into what is looked up. Any text is a valid query. */

import { isAbsolute, relative } from "node:path";
import { ReverieError } from "../../base/errors.ts";
import { pageSize } from "../../base/page.ts";
import { periodOf } from "../../base/period.ts";
import { quote } from "../../base/text.ts";
import type { Role } from "../../sessions/events.ts";
import { FORMATS, SOURCES } from "../../sessions/state.ts";
import { ends } from "../note-index.ts";
import { folded, queryTermsOf } from "../terms.ts";
import { nextRun } from "../words.ts";
import type { BuildOptions } from "./build.ts";
import { exactFileTerm, fileEndingTerm, ROLES } from "./texts.ts";

/** With `source`, `role` or `file`, no notes are found. */
export interface SearchOptions extends BuildOptions {
  /** The most hits to return: 50 unless given, and all of them for 0. */
  limit?: number | undefined;
  /** Every project's sessions and notes, not only this one's. */
  all?: boolean | undefined;
  /** Who started the session, such as `cli`, or what it was imported from, such as `codex`. */
  source?: string | undefined;
  /** Only prompts, only answers, or only tool calls and their output. */
  role?: Role | undefined;
  /** A year, month, day or time in ISO 8601, in UTC unless it says; or an age such as `7d`. */
  since?: string | undefined;
  /** The same, and all of that year, month or day counts. */
  until?: string | undefined;
  /** Only sessions in which a tool call named a path that ends so. */
  file?: string | undefined;
  /** Removed sessions too. */
  removed?: boolean | undefined;
  /** Rewound turns too. */
  rewound?: boolean | undefined;
}

export interface Query extends Pick<SearchOptions, "source" | "role" | "removed" | "rewound"> {
  text: string;
  terms: string[];
  /** The words of each, folded. One turn must have them all. */
  phrases: string[][];
  /** For each word of the phrases, the places in `terms` of those that it may be indexed by. */
  required: number[][];
  /** A session must have one of these, if there are any. */
  fileTerms: string[];
  /** The first and the last minute since the epoch. */
  minutes: [number, number];
  limit: number;
}

export function parseQuery(given: string, options: SearchOptions, cwd: string, now: number): Query {
  const { source, role, removed, rewound, since, until, file, limit } = options;
  if (typeof given !== "string") throw invalid("A query is text.", "Give it as a string.");
  if (role !== undefined && !ROLES.includes(role))
    throw invalid(`${quote(role)} is not a role.`, `Use one of ${ROLES.join(", ")}.`);
  const sources: readonly string[] = [...SOURCES, ...FORMATS];
  if (source !== undefined && !sources.includes(source))
    throw invalid(`${quote(source)} is not a source.`, `Use one of ${sources.join(", ")}.`);

  const text = ends(given);
  const phrases = Array.from(text.matchAll(/["“]([^"“”]*)["”]/g), ([, words = ""]) =>
    runsOf(words),
  ).filter(({ length }) => length > 0);
  const minutes: Query["minutes"] = [
    since === undefined ? -Infinity : periodOf(since, now)[0],
    until === undefined ? Infinity : periodOf(until, now)[1],
  ];
  const words = [...new Set(phrases.flat())].map(queryTermsOf).filter(({ length }) => length > 0);
  const terms = [...new Set([...queryTermsOf(text), ...words.flat()])];
  return {
    ...{ text, source, role, removed, rewound, terms, phrases, minutes },
    required: words.map((forms) => forms.map((term) => terms.indexOf(term))),
    fileTerms: file === undefined ? [] : termsOfFile(file, cwd),
    limit: pageSize({ limit }),
  };
}

function runsOf(text: string): string[] {
  const runs: string[] = [];
  for (let run = nextRun(text, 0); run; run = nextRun(text, run[1]))
    runs.push(folded(text.slice(...run)));
  return runs;
}

/** Tool calls give some paths from the folder that they work in. */
function termsOfFile(file: string, cwd: string): string[] {
  const inside = isAbsolute(file) ? relative(cwd, file) : "..";
  return [fileEndingTerm(file), ...(inside.startsWith("..") ? [] : [exactFileTerm(inside)])];
}

function invalid(message: string, hint: string): ReverieError {
  return new ReverieError("INVALID_INPUT", message, { hint });
}
