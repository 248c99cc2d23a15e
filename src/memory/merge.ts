import { diff3Merge } from "node-diff3";
import { ReverieError } from "../base/errors.ts";
import { jsonLine } from "../store/objects/json.ts";
import { hasOwnDescription, withContent, type Note } from "./note.ts";

/** Why a change cannot be made as it stands. `id` is a note's, or a mode for its membership. */
export interface Conflict {
  id: string;
  reason: string;
}

/**
 * Makes the change from `base` to `wanted` in `current`, keeping whatever else has changed since
 * `base`. It is a conflict if both changed the same lines, or one removed what the other changed.
 */
export function tryMerge(
  id: string,
  base: Note | null,
  wanted: Note | null,
  current: Note | null,
): { note: Note | null } | Conflict {
  if (isSame(current, base)) return { note: wanted };
  if (isSame(current, wanted)) return { note: current };
  // A pin is not reason enough to keep a note that is otherwise as it was.
  if (!wanted && base?.content === current?.content) return { note: null };
  if (!base || !wanted || !current)
    return changedSince(id, current ? "has been changed" : "has been forgotten");

  const lines = ({ content }: Note) => content.split("\n");
  const regions = diff3Merge(lines(current), lines(base), lines(wanted), {
    excludeFalseConflicts: true,
  });
  if (regions.some((region) => region.conflict))
    return changedSince(id, "has been changed in the same lines");
  const note = {
    ...withContent(current, regions.flatMap(({ ok = [] }) => ok).join("\n")),
    ...(hasOwnDescription(wanted) &&
      wanted.description !== base.description && { description: wanted.description }),
    ...(wanted.pinned !== base.pinned && { pinned: wanted.pinned }),
    ...(wanted.enabled !== base.enabled && { enabled: wanted.enabled }),
  };
  return { note };
}

/** As {@link tryMerge}, and throws a conflict. */
export function mergeNote(...versions: Parameters<typeof tryMerge>): Note | null {
  const outcome = tryMerge(...versions);
  if ("note" in outcome) return outcome.note;
  const hint = `\`reverie memory history --note ${outcome.id}\` shows what happened to it.`;
  throw conflictError([outcome], hint);
}

export function changedSince(id: string, how: string): Conflict {
  return { id, reason: `${id} ${how} since then.` };
}

export function conflictError(conflicts: readonly Conflict[], hint: string): ReverieError {
  const reasons = conflicts.map(({ reason }) => reason).join(" ");
  return new ReverieError("CONFLICT", `${reasons} Nothing was changed.`, { hint });
}

export function isSame(a: Note | null, b: Note | null): boolean {
  return jsonLine(a) === jsonLine(b);
}
