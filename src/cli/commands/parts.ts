import { oneLine } from "../../base/text.ts";
import type { Memory } from "../../memory/memory.ts";
import type { Mode } from "../../memory/parts/modes.ts";
import type { Identity } from "../../memory/parts/roster.ts";
import type { Session } from "../../sessions/session.ts";
import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { table } from "../render/table.ts";
import { memoryFor, readChosenSession, requireSession } from "../session-choice.ts";
import { configFor } from "../setup.ts";

const list: Command = {
  name: "parts",
  summary: "List the parts of this project's mode, archived ones too",
  converses: true,
  examples: ["parts --mode ifs", "--continue parts"],
  async run(cli) {
    const session = await readChosenSession(cli);
    listParts(cli, memoryFor(cli, session), configFor(cli, session).mode);
  },
};

const relationships: Command = {
  name: "parts relationships",
  summary: "List the relationships that parts have formed",
  converses: true,
  examples: ["parts relationships --mode ifs"],
  async run(cli) {
    const session = await readChosenSession(cli);
    const items = memoryFor(cli, session).parts.relationships(configFor(cli, session).mode);
    cli.out.list({ items }, () => identityTable(cli, items), "The parts have formed none.");
  },
};

const focus: Command = {
  name: "parts focus",
  args: "[part]",
  summary: "Have one part answer a session's next three turns; auto ends that",
  converses: true,
  examples: ["--continue parts focus Guardian", "--continue parts focus auto"],
  async run(cli, part?: string) {
    await showFocus(cli, await requireSession(cli, "focus"), part);
  },
};

export const partCommands = [list, relationships, focus];

export function listParts(cli: Invocation, { parts }: Memory, mode: Mode): void {
  const items = parts.list(mode);
  cli.out.result(items, () => identityTable(cli, [...items, ...parts.relationships(mode)]));
}

/** Moves the focus first, if `part` is given. */
export async function showFocus({ reverie, out }: Invocation, session: Session, part?: string) {
  if (part) await reverie.focus(session, part === "auto" ? null : part);
  const identity = reverie.focusOf(session);
  out.result(identity, () => [
    identity
      ? `${oneLine(identity.name, 200)} has the focus.`
      : "No part has the focus: the most activated one answers.",
  ]);
}

function identityTable({ out }: Invocation, identities: Identity[]): string[] {
  const rows = identities.map((identity) => [
    identity.id,
    identity.name,
    "role" in identity ? identity.role : identity.kind,
    identity.active ? identity.activation.toFixed(2) : "archived",
    identity.note,
  ]);
  return table(out, ["ID", "NAME", "ROLE", "ACTIVATION", "REPORT"], rows);
}
