import type { Identity, PartStatus, Roster } from "../../memory/parts/roster.ts";
import type { Floor, SpeakerReason } from "../../sessions/events.ts";

/** A focus lasts for this many completed turns. */
export const FOCUS_TURNS = 3;

/** Whoever has the focus, unless they have retired. */
export function focused(roster: Roster, focus: Floor["focus"]): Identity | undefined {
  const identity = focus ? roster.match(focus.id) : undefined;
  return identity?.active ? identity : undefined;
}

/** `eligible` are the parts that took part, in the roster's order. There is at least one. */
export function chooseSpeaker(choices: {
  target: Identity | undefined;
  focus: Identity | undefined;
  eligible: PartStatus[];
  previous: string | null;
}): { speaker: Identity; reason: SpeakerReason } {
  const { target, focus, eligible, previous } = choices;
  if (target) return { speaker: target, reason: "caller-target" };
  if (focus) return { speaker: focus, reason: "active-focus" };
  const first = eligible.reduce((best, part) => (part.activation > best.activation ? part : best));
  const tied = eligible.filter(({ activation }) => activation === first.activation);
  if (tied.length === 1) return { speaker: first, reason: "maximum-activation" };
  const incumbent = tied.find(({ id }) => id === previous);
  if (incumbent) return { speaker: incumbent, reason: "previous-completed-speaker" };
  return { speaker: first, reason: "mode-authored-order" };
}
