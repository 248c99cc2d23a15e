import { realpathSync } from "node:fs";
import { ReverieError, unlessMissing } from "../../base/errors.ts";
import { writeOutputFile } from "../../base/output-file.ts";
import { portableNotes } from "../../memory/portable.ts";
import type { Site } from "../../memory/site.ts";
import { parseConfigText, readConfigText } from "../file.ts";
import { readLocal } from "../local.ts";
import { checkSize, HEADER, withoutLogin } from "./format.ts";

const LOOKS_LIKE_KEY = /\bsk-[\w-]{20,}/;

export interface ExportReport {
  file: string;
  settings: string[];
  grants: number;
  notes: number;
  /** What stayed behind because it holds a key. */
  withheld: string[];
}

/** Writes the user's settings, and their memory for one project. What holds a secret stays behind. */
export async function exportBundle(
  site: Site,
  userFile: string,
  file: string,
  secrets: readonly string[],
): Promise<ExportReport> {
  const real = (path: string) => unlessMissing(() => realpathSync(path)) ?? path;
  if (real(file) === real(userFile)) {
    throw new ReverieError("UNSAFE", `${file} is your configuration file.`, {
      hint: "Name another file for the bundle.",
    });
  }
  const withheld: string[] = [];
  const redactor = site.store.redactor.with([], true);
  const mayGo = (name: string, value: unknown) => {
    const text = JSON.stringify(value);
    const holdsKey =
      redactor.data(value) !== value ||
      LOOKS_LIKE_KEY.test(text.replace(/\\./g, " ")) ||
      secrets.some((secret) => text.includes(JSON.stringify(secret).slice(1, -1)));
    if (holdsKey) withheld.push(name);
    return !holdsKey;
  };

  const values = parseConfigText(readConfigText(userFile), userFile);
  if (values.base_url && values.base_url !== withoutLogin(values.base_url)) {
    values.base_url = withoutLogin(values.base_url);
    withheld.push("the login and query of base_url");
  }
  const project = site.project();
  const settings = Object.fromEntries(Object.entries(values).filter((pair) => mayGo(...pair)));
  const grants = (readLocal(site.store)[project]?.grants ?? []).filter((rule) =>
    mayGo("a grant", rule),
  );
  const notes = portableNotes(site.store, project).filter((note) => mayGo(note.id, note));

  const text = `${JSON.stringify({ ...HEADER, settings, grants, notes }, null, 2)}\n`;
  checkSize(file, Buffer.byteLength(text), notes.length);
  await writeOutputFile(file, [text]);
  const counts = { grants: grants.length, notes: notes.length };
  return { file, settings: Object.keys(settings), ...counts, withheld };
}
