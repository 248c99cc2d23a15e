/** The tools that parts use among themselves. */

import * as v from "valibot";
import { bondOf, RELATIONSHIP_KINDS } from "../../memory/parts/roster.ts";
import { rememberTools } from "../tools/remember.ts";
import { defineTool, refusal, textField, type Tool } from "../tools/tool.ts";
import type { Council } from "./council.ts";
import type { Peer } from "./peer.ts";

const PEER_SEND = {
  name: "peer_send",
  description: "Write privately to another part or relationship.",
  input: v.strictObject({
    to: v.pipe(v.string(), v.description("Its name or id.")),
    message: textField("What it should hear.", 8192),
  }),
  isPrivate: true,
};

const RELATE = {
  name: "relate",
  description:
    "Form a relationship of two to four parts, yourself among them. It then answers the user for " +
    "a few turns, unless someone else has the focus.",
  input: v.strictObject({
    kind: v.picklist(RELATIONSHIP_KINDS),
    members: v.pipe(v.array(v.string()), v.maxLength(4), v.description("Their names or ids.")),
  }),
  isPrivate: true,
};

const STATE_REPORT = {
  name: "state_report",
  description:
    "Say how strongly you want to answer. The most activated part does. A report stands until " +
    "your next, so lower it when your concern has passed.",
  input: v.strictObject({
    activation: v.pipe(v.number(), v.minValue(0), v.maxValue(1)),
    note: v.optional(v.pipe(v.string(), v.maxBytes(2048), v.description("Why."))),
  }),
  isPrivate: true,
};

/** `afterSending` gives the result of `peer_send`, once the mail is in the addressee's inbox. */
export function peerTools(
  council: Council,
  peer: Peer,
  afterSending: (addressee: Peer) => Promise<string>,
): Tool[] {
  const { memory, session } = council.context;
  const owner = { mode: session.mode, id: peer.identity.id };
  return [
    defineTool(PEER_SEND, ({ to, message }) => {
      const addressee = council.peer(council.roster().findActive(to));
      if (addressee === peer) throw refusal("That is you.");
      peer.send(addressee, message);
      return afterSending(addressee);
    }),

    defineTool(RELATE, async ({ kind, members }) => {
      const roster = council.roster();
      const parts = members.map((name) => roster.findActive(name)).filter((one) => "role" in one);
      const bond = bondOf(kind, parts);
      if (bond.members.length < Math.max(members.length, 2))
        throw refusal("A relationship has two to four different parts.");
      if (!bond.members.includes(owner.id)) throw refusal("You must be one of its members.");
      await memory.parts.relate(owner.mode, bond);
      council.offerFocus(bond.id);
      return `Formed ${bond.id}.`;
    }),

    defineTool(STATE_REPORT, async ({ activation, note = "" }) => {
      await memory.parts.report(owner, { activation, note });
      return "Noted.";
    }),

    ...rememberTools(council.context, owner),
  ];
}
