/** The one JSON file in which settings and memory move between machines. */

import { readFileSync, statSync } from "node:fs";
import * as v from "valibot";
import { explainSystemError, ReverieError, unlessMissing } from "../../base/errors.ts";
import { parseJson } from "../../base/json.ts";
import { LARGEST, shownLimit } from "../../base/limits.ts";
import { oneLine } from "../../base/text.ts";
import { describe, NOTE_TYPES, parseContent } from "../../memory/note.ts";
import type { PortableNote } from "../../memory/portable.ts";
import { parseValues, type Config } from "../keys.ts";
import { parseRule } from "../rules.ts";
import { isTable, valueAt } from "../tables.ts";

export const HEADER = { format: "reverie-bundle", version: 1 } as const;
const MOST_NOTES = 100_000;

export interface Bundle {
  settings: Partial<Config>;
  /** The rules to which the user answered "always". */
  grants: string[];
  notes: PortableNote[];
}

const NOTE = v.pipe(
  v.strictObject({
    id: v.pipe(v.string(), v.regex(/^note_[0-9a-z]{12}$/)),
    type: v.picklist([...NOTE_TYPES, "skill"]),
    description: v.pipe(v.string(), v.transform(describe)),
    content: v.pipe(v.string(), v.maxBytes(LARGEST.note), v.regex(/\S/), v.transform(parseContent)),
    pinned: v.boolean(),
    created_at: v.pipe(
      v.string(),
      v.isoTimestamp(),
      v.transform((time) => new Date(time).toJSON()),
      v.string(),
    ),
    name: v.exactOptional(v.pipe(v.string(), v.regex(/^\P{Cc}{1,128}$/u))),
    enabled: v.exactOptional(v.boolean()),
  }),
  v.check((note) => ["name", "enabled"].every((key) => key in note === (note.type === "skill"))),
);

const BUNDLE = v.strictObject({
  format: v.string(),
  version: v.literal(HEADER.version),
  settings: v.custom<Record<string, unknown>>(isTable),
  grants: v.pipe(v.array(v.custom<string>((rule) => !!parseRule(rule))), v.maxLength(10_000)),
  notes: v.pipe(
    v.array(NOTE),
    v.maxLength(MOST_NOTES),
    v.check((notes) => new Set(notes.map(({ id }) => id)).size === notes.length),
  ),
});

/** Checks all of it. */
export function readBundle(path: string): Bundle {
  const json = readJson(path);
  if (valueAt(json, ["format"]) !== HEADER.format) throw invalid(path, "is not a bundle");
  if (Number(valueAt(json, ["version"])) > HEADER.version) {
    throw new ReverieError("INVALID_INPUT", `${path} was made by a newer reverie.`, {
      hint: "Upgrade this one.",
    });
  }
  const { issues, output, success } = v.safeParse(BUNDLE, json, { abortEarly: true });
  if (!success)
    throw invalid(path, `is not valid at ${oneLine(v.getDotPath(issues[0]) ?? "", 80)}`);
  const settings = parseValues(output.settings, path);
  if (settings.base_url && settings.base_url !== withoutLogin(settings.base_url))
    throw invalid(path, "has a login or a query in base_url, which no bundle may carry");
  return { settings, grants: output.grants, notes: output.notes };
}

export function checkSize(path: string, bytes: number, notes = 0): void {
  if (bytes <= LARGEST.bundle && notes <= MOST_NOTES) return;
  throw new ReverieError("TOO_LARGE", `${path} is too large for a bundle.`, {
    hint: `A bundle holds up to ${shownLimit("bundle")} and 100,000 notes.`,
  });
}

/** A URL's login, query and fragment may be secrets. */
export function withoutLogin(url: string): string {
  const { origin, pathname, username, password, search, hash } = new URL(url);
  return username || password || search || hash ? origin + pathname : url;
}

function readJson(path: string): unknown {
  try {
    const stats = unlessMissing(() => statSync(path));
    if (!stats?.isFile())
      throw new ReverieError("NOT_FOUND", `There is no file ${path}.`, { hint: MAKE_ONE });
    checkSize(path, stats.size);
    return parseJson(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)), path);
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof TypeError)
      throw invalid(path, "is not whole JSON in UTF-8");
    throw explainSystemError(error, path);
  }
}

const MAKE_ONE = "`reverie config export FILE` makes a bundle.";

function invalid(path: string, fault: string): ReverieError {
  const hint = `Nothing was changed. ${MAKE_ONE}`;
  return new ReverieError("INVALID_INPUT", `${path} ${fault}.`, { hint });
}
