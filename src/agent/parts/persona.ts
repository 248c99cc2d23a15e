/** What a model is told in order to be one part, or one relationship. */

import type { Identity, RelationshipKind, Roster } from "../../memory/parts/roster.ts";

const STANCES: Record<RelationshipKind, string> = {
  protection: "Some of them shield the others. Say what is being guarded, and from what.",
  polarization:
    "They pull in opposite directions. Give each side its due, and say what would decide.",
  alliance: "They want the same thing. Put their reasons together into one position.",
};

export const DRAFTING =
  "One part will answer the user after this round. Write a brief private draft of what you would " +
  "say. If you have something that the answer needs, call state_report to say how strongly. " +
  "Write to another part only if it must hear from you first.";

export const SPEAKING =
  "You have been chosen to answer. Give the user a whole answer in your own voice, building on " +
  "the drafts above if there are any. The user has not seen them.";

export const CONSULTED =
  "Another part is answering the user, and has written to you. Reply to it briefly.";

export function personaOf(identity: Identity, roster: Roster): string {
  const everyone = roster.activeParts.map(({ name, role }) => `${name} (${role})`).join(", ");
  const setting = `The assistant works as several parts, of which none is in charge: ${everyone}.`;
  if ("role" in identity)
    return `You are the part ${identity.name}. ${identity.instruction}\n\n${setting}`;
  const members = roster
    .partsOf(identity)
    .map(({ name, instruction }) => `- ${name}: ${instruction}`);
  const who = `You are the ${identity.kind} between these parts. ${STANCES[identity.kind]}`;
  return `${[who, ...members].join("\n")}\n\n${setting}`;
}
