import { basename } from "node:path/posix";
import { ReverieError } from "../../base/errors.ts";
import { paced } from "../../base/pace.ts";
import { periodOf } from "../../base/period.ts";
import { plural } from "../../base/text.ts";
import type { Holdings } from "../../purge/holdings.ts";
import { sweepAndFinish } from "../../purge/unfinished.ts";
import { drivenSessions } from "../../sessions/ownership.ts";
import { Draft } from "../../store/draft.ts";
import type { Oid } from "../../store/objects/object.ts";
import { walkObjects } from "../../store/objects/walk.ts";
import type { Store } from "../../store/store.ts";
import type { SweepProgress } from "../../store/sweep/sweep.ts";
import { applyTrims, isInUse, trimsOf, type Trim } from "./trims.ts";

export interface GcOptions {
  /** Also drops the checkpoints from before this: an age such as `30d`, or a date. */
  checkpointsOlderThan?: string | undefined;
  /** Is asked before any checkpoint is dropped. Without a yes, nothing is changed. */
  confirm?: ((preview: GcReport) => boolean | Promise<boolean>) | undefined;
  dryRun?: boolean | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: SweepProgress) => void) | undefined;
}

export interface GcReport {
  /** In a preview it is an estimate, which counts only objects. */
  freed_bytes: number;
  dropped_objects: number;
  checkpoints: {
    /** The time before which they go, if any was given. */
    before: string | null;
    dropped: number;
    /** The sessions that lose some, and those that keep theirs because they are in use. */
    sessions: string[];
    in_use: string[];
  };
  /** `null` in a preview. */
  files: {
    bytes_before: number;
    bytes_after: number;
    packs_before: number;
    packs_after: number;
    abandoned: number;
  } | null;
}

/** Repacks the store, and drops what nothing needs. */
export async function gc(holdings: Holdings, options: GcOptions): Promise<GcReport> {
  const { store } = holdings;
  const { checkpointsOlderThan: age, signal, onProgress } = options;
  const before = age === undefined ? undefined : periodOf(age, store.now())[0] * 60_000;
  const plan = async () => {
    const trims: Trim[] = [];
    await paced(trimsOf(store, before), signal, (trim) => trims.push(trim));
    return trims;
  };
  const preview = () =>
    store.withoutSweep(async () => foresee(store, await plan(), before, signal), signal);
  if (options.dryRun || !store.exists) return preview();

  let agreed = new Set<string>();
  if (before !== undefined) {
    const foreseen = await preview();
    const { dropped, sessions } = foreseen.checkpoints;
    if (dropped > 0 && !(await options.confirm?.(foreseen))) throw unconfirmed(foreseen);
    agreed = new Set(sessions);
  }

  let [trims, made]: [Trim[], Trim[]] = [[], []];
  const rewrite = async () => {
    trims = await plan();
    // A session that was in use at the preview was not part of the question.
    const isAgreed = ({ ref, checkpoints }: Trim) => !checkpoints[0] || agreed.has(basename(ref));
    made = await applyTrims(store, trims.filter(isAgreed));
  };
  const { bytes, packs, objects, litter } = await sweepAndFinish(holdings, {
    rewrite,
    merge: true,
    signal,
    onProgress,
  });
  return {
    freed_bytes: Math.max(0, bytes.before - bytes.after),
    dropped_objects: objects.dropped,
    checkpoints: checkpointsIn(trims, made, before),
    files: {
      bytes_before: bytes.before,
      bytes_after: bytes.after,
      packs_before: packs.before,
      packs_after: packs.after,
      abandoned: litter.files,
    },
  };
}

async function foresee(
  store: Store,
  trims: Trim[],
  before: number | undefined,
  signal: AbortSignal | undefined,
): Promise<GcReport> {
  const driven = new Set(store.exists ? await drivenSessions(store) : []);
  const possible = trims.filter((trim) => !isInUse(store, trim, (id) => driven.has(id)));
  const { sizes, objects } = await store.space();
  const snapshot = store.snapshot();
  const after = new Draft(snapshot.over(store.lasting()));
  for (const { draft } of possible) after.absorb(draft);

  let kept = 0;
  const tips = [...snapshot.list("refs/").keys()].flatMap((ref) => after.ref(ref) ?? []);
  await paced(walkObjects(after, tips, new Set<Oid>()), signal, ([oid]) => {
    kept += sizes.get(oid) ?? 0;
    sizes.delete(oid);
  });
  return {
    freed_bytes: objects - kept,
    dropped_objects: sizes.size,
    checkpoints: checkpointsIn(trims, possible, before),
    files: null,
  };
}

function checkpointsIn(all: Trim[], made: Trim[], before: number | undefined) {
  const sessionsOf = (trims: Trim[]) =>
    trims.flatMap(({ ref, checkpoints }) => (checkpoints.length > 0 ? basename(ref) : []));
  const sessions = new Set(sessionsOf(made));
  return {
    before: before === undefined ? null : new Date(before).toISOString(),
    dropped: new Set(made.flatMap(({ checkpoints }) => checkpoints)).size,
    sessions: [...sessions],
    in_use: sessionsOf(all).filter((id) => !sessions.has(id)),
  };
}

function unconfirmed(preview: GcReport): ReverieError {
  const what = plural(preview.checkpoints.dropped, "checkpoint");
  return new ReverieError(
    "BLOCKED",
    `Dropping ${what} was not confirmed, so nothing was changed.`,
    {
      hint: "Add --yes to go ahead.",
      details: { preview },
    },
  );
}
