import { passOver } from "../../../sessions/dreamed.ts";
import { readNode } from "../../../sessions/log/branch.ts";
import { SESSION_REFS } from "../../../sessions/names.ts";
import type { Draft } from "../../../store/draft.ts";
import type { Oid } from "../../../store/objects/object.ts";
import type { Plan } from "./plan.ts";

/** A dream changes parts and private notes unreviewed, so it must not read what a teammate wrote. */
export function keepFromDreams(draft: Draft, plan: Plan, time: number): void {
  const lastSeq = (tip: Oid | undefined) => (tip ? readNode(draft, tip).seq : -1);
  for (const [ref, { tip, owners }] of plan.lines) {
    const isAllOurs = owners.some((owner) => lastSeq(plan.draft.ref(owner)) >= lastSeq(tip));
    if (!isAllOurs) passOver(draft, ref.slice(SESSION_REFS.length), time);
  }
}
