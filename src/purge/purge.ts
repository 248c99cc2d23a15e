/** The one thing that rewrites history. docs/purge.md says what it reaches. */

import { ReverieError } from "../base/errors.ts";
import { shortId } from "../base/ids.ts";
import { jsonLine } from "../store/objects/json.ts";
import { tombstonePath, type Tombstone } from "../store/tombstones.ts";
import { previewOfRun } from "./elsewhere.ts";
import { countSetAside, searchHome, type FileFindings } from "./files.ts";
import type { Holdings } from "./holdings.ts";
import { Operation, type Run, type Watch } from "./operation.ts";
import { cannotRemove, type Order } from "./plan.ts";
import { changesNothing, type PurgePreview } from "./preview.ts";
import type { Tips } from "./refs.ts";
import { Needle } from "./text/needle.ts";
import { select, type Selection } from "./things/selection.ts";
import { isPurgeUnfinished, sweepAndFinish } from "./unfinished.ts";

export type PurgeTarget = { text: string } | Selection;

export interface PurgeOptions extends Watch {
  /** Is asked before anything changes. Without it, a purge that would change anything is refused. */
  confirm?: ((preview: PurgePreview) => boolean | Promise<boolean>) | undefined;
  /** Gives the preview, and changes nothing. */
  dryRun?: boolean | undefined;
}

export interface PurgeReport extends PurgePreview {
  /** How many objects were read afterwards and found clean. `null` in a dry run. */
  objects_scanned: number | null;
  /** For text, what a search of the home's other files found. */
  files: FileFindings | null;
  /** False if it was text that no other machine can find again, so that each must purge it itself. */
  travels: boolean;
}

export async function purge(
  holdings: Holdings,
  target: PurgeTarget,
  options: PurgeOptions = {},
): Promise<PurgeReport> {
  const { store } = holdings;
  const { confirm, dryRun = false, signal, onProgress } = options;
  checkTarget(target);
  const needle = "text" in target ? new Needle(target.text) : undefined;
  // First, since what a killed purge took out can no longer be named.
  if (!dryRun && isPurgeUnfinished(store)) {
    await sweepAndFinish(holdings, { signal, onProgress });
    store.warn({ message: "An earlier purge was cut short, and has now been completed." });
  }
  const orderFor: (tips: Tips) => Order =
    "text" in target ? () => ({ kind: "text", parts: [], needle }) : await select(holdings, target);

  const operation = new Operation(holdings, (tips) => [orderFor(tips)], options);
  const tombstonesOf = (run: Run) => tombstonesFor(run, store.now());
  const rehearsal = await operation.rehearse();
  tombstonesOf(rehearsal);
  const preview = previewOfRun(rehearsal, countSetAside(store));
  if (dryRun)
    return { ...preview, objects_scanned: null, files: null, travels: travels(rehearsal) };

  if (!changesNothing(preview)) {
    // Nobody is asked in vain. The sessions are taken again for the rewrite.
    await operation.hold(rehearsal).finally(() => operation.release());
    if (!(await confirm?.(preview))) {
      throw new ReverieError("BLOCKED", "The purge was not confirmed, so nothing was changed.", {
        hint: "It cannot be undone. Confirm it, in a script with --yes.",
        details: { preview },
      });
    }
  }
  // Even with nothing in history, an object that no ref reaches may hold the text.
  const { run, objects } = store.exists
    ? await operation.perform(tombstonesOf)
    : { run: rehearsal, objects: 0 };
  const files = needle ? await searchHome(holdings, needle, signal) : null;
  const done = previewOfRun(run, preview.set_aside);
  return { ...done, objects_scanned: objects, files, travels: travels(run) };
}

function checkTarget(target: unknown): void {
  const [first, ...others] = Object.entries(target ?? {});
  const isKind = ["text", "session", "note", "project"].includes(first?.[0] ?? "");
  if (isKind && others.length === 0 && typeof first?.[1] === "string" && first[1] !== "") return;
  throw new ReverieError("INVALID_INPUT", "A purge needs one text, session, note or project.", {
    hint: "Give exactly one, and not an empty one.",
  });
}

/** It throws if any of the text would stay, in the history or in these. */
function tombstonesFor({ orders: [order], outcomes: [outcome] }: Run, now: number): Tombstone[] {
  const found = outcome?.found;
  const identity = {
    purge: shortId("purge"),
    kind: order?.kind ?? "text",
    at: new Date(now).toISOString(),
  };
  const tombstones = (found?.parts ?? order?.parts ?? []).map((part) => ({
    ...part,
    ...identity,
    id: shortId("tomb"),
  }));
  const stored = tombstones.map(
    (one) => `Record tombstones ${tombstonePath(one)} ${jsonLine(one)}`,
  );
  if (found?.leftovers.size) throw cannotRemove(found.leftovers);
  if (found?.needle.remainsIn(Buffer.from(stored.join())))
    throw cannotRemove(new Set(["the record of a purge"]));
  return tombstones;
}

function travels({ outcomes: [outcome] }: Run): boolean {
  const parts = outcome?.found?.parts;
  return parts?.some(({ places, spots = [] }) => places.length + spots.length > 0) ?? true;
}
