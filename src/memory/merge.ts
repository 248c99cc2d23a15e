import { diff3Merge } from "node-diff3";
import { ReverieError } from "../base/errors.ts";
import { jsonLine } from "../store/objects/json.ts";
import { hasOwnDescription, withContent, type Note } from "./note.ts";

/**
 * Makes the change from `base` to `wanted` in `current`, keeping whatever else has changed since
 * `base`. Throws `CONFLICT` if both changed the same lines, or one removed what the other changed.
 */
export function mergeNote(
  id: string,
  base: Note | null,
  wanted: Note | null,
  current: Note | null,
): Note | null {
  if (same(current, base)) return wanted;
  if (same(current, wanted)) return current;
  // A pin is not reason enough to keep a note that is otherwise as it was.
  if (!wanted && base?.content === current?.content) return null;
  if (!base || !wanted || !current) {
    throw conflict(id, current ? "has been changed" : "has been forgotten");
  }

  const lines = ({ content }: Note) => content.split("\n");
  const regions = diff3Merge(lines(current), lines(base), lines(wanted), {
    excludeFalseConflicts: true,
  });
  if (regions.some((region) => region.conflict))
    throw conflict(id, "has been changed in the same lines");
  const content = regions.flatMap(({ ok = [] }) => ok).join("\n");
  return {
    ...withContent(current, content),
    ...(hasOwnDescription(wanted) &&
      wanted.description !== base.description && { description: wanted.description }),
    pinned: (wanted.pinned === base.pinned ? current : wanted).pinned,
  };
}

function same(a: Note | null, b: Note | null): boolean {
  return jsonLine(a) === jsonLine(b);
}

function conflict(id: string, how: string): ReverieError {
  return new ReverieError("CONFLICT", `${id} ${how} since then, so nothing was changed.`, {
    hint: `\`reverie memory history --note ${id}\` shows what happened to it.`,
  });
}
