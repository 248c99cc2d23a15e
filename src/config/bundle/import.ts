import { randomBytes } from "node:crypto";
import { constants, copyFileSync, existsSync, renameSync, rmSync } from "node:fs";
import { ReverieError } from "../../base/errors.ts";
import { commitArrival, type Arrival } from "../../memory/portable.ts";
import type { Site } from "../../memory/site.ts";
import { withConfigLock } from "../editing.ts";
import { readConfigText } from "../file.ts";
import { dropChoice, writeLocal } from "../local.ts";
import { replaceConfigText } from "../replacing.ts";
import { readBundle } from "./format.ts";
import { planSettings, planStore } from "./plan.ts";

export interface BundleReport {
  /** The keys that change, and those that become comments as they were for another provider. */
  settings: string[];
  retired: string[];
  grants: string[];
  notes: { added: string[]; updated: string[]; kept: Arrival["kept"] };
  needs_consent: string[];
  /** The copy of the configuration file as it was. */
  backup: string | null;
}

export interface BundleOptions {
  dryRun: boolean;
  /** Asked, with a line for each, if the bundle would run, allow or redirect anything. */
  consent: (changes: string[]) => Promise<boolean>;
}

/**
 * All of the bundle is applied, or none. The file is written first and put back if the store fails;
 * after a kill between the two, importing again completes it.
 */
export async function importBundle(
  site: Site,
  userFile: string,
  path: string,
  { dryRun, consent }: BundleOptions,
): Promise<BundleReport> {
  const { store } = site;
  const { redactor } = store;
  const given = readBundle(path);
  // A rule would no longer match its command without the secret.
  const grants = given.grants.filter((rule) => redactor.text(rule) === rule);
  const bundle = { ...given, grants, notes: redactor.data(given.notes) };
  const text = readConfigText(userFile);
  const settings = planSettings(text, userFile, bundle);
  const stored = planStore(store, site.project(), bundle);
  const report = reportOf(settings, stored);
  if (dryRun || !changesAnything(report)) return report;

  const { needs_consent } = report;
  if (needs_consent.length > 0 && !(await consent(needs_consent))) {
    throw new ReverieError("UNSAFE", "Nothing was imported: the bundle needs your consent.", {
      hint: "See what for with --dry-run, and give it with --yes.",
      details: { needs_consent },
    });
  }

  return withConfigLock(userFile, async (file) => {
    if (readConfigText(file) !== text) throw changedMeanwhile();
    const project = await site.register();
    const isEdited = settings.changed.length > 0;
    const backup = isEdited && existsSync(file) ? backUp(file, store.now()) : null;
    let isWritten = false;
    try {
      if (isEdited) await replaceConfigText(file, text, settings.edited);
      isWritten = isEdited;
      return await store.transact((draft) => {
        const now = planStore(draft, project, bundle);
        if (now.needsConsent.some((line) => !needs_consent.includes(line)))
          throw changedMeanwhile();
        commitArrival(draft, project, now.arrival, store.now());
        if (now.grants.length > 0)
          writeLocal(draft, project, ({ grants = [] }) => ({ grants: [...grants, ...now.grants] }));
        for (const key of settings.changed) dropChoice(draft, key);
        return { ...reportOf(settings, now), backup };
      });
    } catch (error) {
      // A later edit by another process stays, and so does the copy.
      if (isWritten && readConfigText(file) !== settings.edited) throw error;
      // Neither a rename nor a removal needs room on a full disk.
      if (isWritten && backup) renameSync(backup, file);
      else if (isWritten) rmSync(file);
      else if (backup) rmSync(backup);
      throw error;
    }
  });
}

export function changesAnything({ settings, grants, notes }: BundleReport): boolean {
  return [settings, grants, notes.added, notes.updated].some(({ length }) => length > 0);
}

function reportOf(
  settings: ReturnType<typeof planSettings>,
  { grants, arrival, needsConsent }: ReturnType<typeof planStore>,
): BundleReport {
  const ids = (notes: Arrival["added"]) => notes.map(({ id }) => id);
  return {
    settings: settings.changed,
    retired: settings.retired,
    grants,
    notes: { added: ids(arrival.added), updated: ids(arrival.updated), kept: arrival.kept },
    needs_consent: [...settings.needsConsent, ...needsConsent],
    backup: null,
  };
}

function backUp(file: string, now: number): string {
  const day = new Date(now).toISOString().replace(/[-:]|\..*/g, "");
  const backup = `${file}.bak-${day}-${randomBytes(2).toString("hex")}`;
  copyFileSync(file, backup, constants.COPYFILE_EXCL);
  return backup;
}

function changedMeanwhile(): ReverieError {
  return new ReverieError("CONFLICT", "Nothing was imported: your settings changed meanwhile.", {
    hint: "Try again.",
  });
}
