/** One look at a store. It changes nothing on disk. */

import { join, relative, resolve } from "node:path";
import { ReverieError } from "../../base/errors.ts";
import { breathe } from "../../base/pace.ts";
import { PURGING_REF } from "../../purge/unfinished.ts";
import { SESSION_REFS } from "../../sessions/names.ts";
import type { Disk } from "../../store/disk/disk.ts";
import { readFile } from "../../store/disk/files.ts";
import { checkFormat, META_REF } from "../../store/format.ts";
import { layoutOf, type Layout } from "../../store/layout.ts";
import { unlessDamaged } from "../../store/pass-over.ts";
import { SalvagedPack } from "../../store/salvage/pack.ts";
import { frameFaults } from "../../store/salvage/reinstate.ts";
import { Remains } from "../../store/salvage/remains.ts";
import { Stock, type StockOptions } from "../../store/salvage/stock.ts";
import { findLostRefs } from "./lost-refs.ts";
import type { DoctorReport, Problem } from "./report.ts";
import { nonsenseIn, problemOf } from "./sense.ts";
import { Wholeness } from "./wholeness.ts";

const REFS_PER_BREATH = 50;

export interface Patient {
  home: string;
  disk: Disk;
  layout: Layout;
  stock: Stock;
  signal: AbortSignal | undefined;
  /** Asks only whether all is there, and not whether it makes sense. */
  isBrief: boolean;
}

export interface Examination extends Pick<DoctorReport, "checked" | "problems" | "notes"> {
  /** With lost refs put back. The caller closes it. */
  remains: Remains;
  /** The packs without an index that hold something that is needed. */
  neededPacks: string[];
}

export function patientAt(path: string, disk: Disk, options: StockOptions): Patient {
  const { signal, isBrief = false } = options;
  const home = resolve(path);
  const layout = layoutOf(join(home, "store.git"));
  return { home, disk, layout, stock: new Stock(disk, layout.objects, options), signal, isBrief };
}

/** It takes no lock, so what it finds counts only if a second look finds it too. */
export async function diagnose(patient: Patient): Promise<Examination> {
  const first = await examine(patient);
  first.remains.close();
  if (first.problems.length === 0) return first;
  const second = await examine(patient);
  second.remains.close();
  const before = new Set(first.problems.map(({ subject }) => subject));
  return { ...second, problems: second.problems.filter(({ subject }) => before.has(subject)) };
}

export async function examine(patient: Patient): Promise<Examination> {
  await patient.stock.refresh();
  const remains = new Remains(patient.disk, patient.layout, patient.stock);
  try {
    return await examineRemains(patient, remains);
  } catch (error) {
    remains.close();
    throw error;
  }
}

async function examineRemains(
  { disk, layout, stock, signal, isBrief }: Patient,
  remains: Remains,
): Promise<Examination> {
  const { refs, refFiles, journal } = remains;
  const meta = refs.get(META_REF);
  // Refuses a store that is too new.
  if (meta) unlessDamaged(() => checkFormat(remains, meta));
  const problems: Problem[] = [];
  const report = (area: Problem["area"], path: string, message: string) =>
    problems.push({
      area,
      subject: path.startsWith("/") ? relative(layout.gitDir, path) : path,
      message,
    });

  const packs = [...stock.packs.values()];
  for (const { path, fault } of packs) if (fault) report("objects", `${path}.pack`, fault);
  for (const path of stock.badLoose) report("objects", path, "it does not match its id");
  if (journal?.faults.length) report("journal", layout.journal, journal.faults.join("; "));
  for (const [path, fault] of refFiles.faults) report("refs", path, fault);

  // What ordinary readers cannot reach is hurt, even if it can be salvaged.
  const wholeness = new Wholeness(remains);
  const hurt = new Map<string, string>();
  const lacking = [...refs].filter(([, oid]) => !wholeness.of(oid));
  const neededPacks = (lacking.length > 0 ? stock.unindexed : []).filter((path) => {
    const pack = new SalvagedPack(readFile(disk, `${path}.pack`) ?? Buffer.alloc(0), undefined);
    const isNeeded = [...pack.offsets.keys()].some(
      (oid) => wholeness.met(oid) && !remains.typeOf(oid),
    );
    if (isNeeded) {
      remains.include(pack);
      report("objects", `${path}.pack`, "its index is missing");
      wholeness.reconsider();
      for (const [, oid] of lacking) wholeness.of(oid);
    }
    return isNeeded;
  });
  for (const [name] of lacking) hurt.set(name, "objects that it needs are missing");
  for (const [name, fault] of findLostRefs(remains, wholeness)) hurt.set(name, fault);

  if (!refs.has(META_REF) && (refs.size > 0 || remains.types.size > 0)) {
    if (
      !journal &&
      !hurt.has(META_REF) &&
      ![...refs.keys()].some((name) => name.startsWith(`${SESSION_REFS}ses_`))
    ) {
      throw new ReverieError("UNSAFE", `${layout.gitDir} is not a reverie store.`, {
        hint: "It is a git repository with no meta branch. Choose another home, or move it away.",
      });
    }
    hurt.set(META_REF, "its ref is missing");
  }
  if (journal ?? refs.size > 0)
    for (const [path, fault] of frameFaults(disk, layout)) report("repository", path, fault);

  const readable = packs.some(({ fault }) => fault) ? new Wholeness(remains.asOpened()) : wholeness;
  for (const [row, [name, oid]] of [...refs].entries()) {
    if (row % REFS_PER_BREATH === 0) await breathe(signal);
    const fault = !wholeness.of(oid)
      ? "objects that it needs are missing"
      : ((isBrief ? undefined : nonsenseIn(remains, name, oid)) ??
        (readable.of(oid) ? undefined : "objects that it needs are damaged"));
    if (fault && !hurt.has(name)) hurt.set(name, fault);
  }
  for (const [name, fault] of hurt) problems.push(problemOf(remains, readable, name, fault));

  const notes = journal?.torn
    ? ["The journal ends in a write that was cut short. The next write sets it aside."]
    : [];
  if (refs.has(PURGING_REF))
    notes.push(
      "A purge is unfinished, so what it erased may still be on disk. `reverie gc` completes it.",
    );
  const checked = {
    objects: remains.types.size,
    read_twice: new Set(packs.flatMap(({ readTwice }) => readTwice)).size,
    packs: packs.length,
    refs: refs.size,
    sessions: [...refs.keys()].filter((name) => name.startsWith(SESSION_REFS)).length,
  };
  return { remains, neededPacks, checked, problems, notes };
}
