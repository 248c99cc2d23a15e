import { hasCode } from "../../base/errors.ts";
import type { HistoryFilter } from "../../memory/history.ts";
import type { Revision } from "../../memory/revisions.ts";
import { publicEvents } from "../../sessions/export/public-events.ts";
import { asReverieError } from "../exit.ts";
import type { Invocation } from "../invocation.ts";
import { revisionLines } from "../render/changes.ts";
import { revisionTable } from "../render/revisions.ts";
import { transcriptLines } from "../render/transcript.ts";
import { configFor } from "../setup.ts";
import { pickAnswer, showMenu, untilLeft } from "./menu.ts";

const DIFF_LINES_SHOWN = 60;

/** Lets a person pick a revision, see its diff and the conversation behind it, and revert it. */
export function browseHistory(cli: Invocation, filter: HistoryFilter): Promise<void> {
  const { reverie, out, flags } = cli;
  const isWhole = !Object.values(filter).some(Boolean);
  return untilLeft(async () => {
    for (let at = 0; ;) {
      const choice = await showMenu<Revision>(out, {
        title: "Memory history",
        hint: "Enter shows the change · Esc leaves",
        items: (limit) => reverie.memory.history({ ...filter, scope: flags.scope, limit }),
        lines: (canvas, revisions) => revisionTable(canvas, revisions, isWhole),
        from: { at, typed: "" },
      });
      if (!choice?.item) return;
      at = (await inspect(cli, choice.item.revision)) === "reverted" ? 0 : choice.at;
    }
  });
}

async function inspect(cli: Invocation, id: string): Promise<"reverted" | "left"> {
  const { reverie, out } = cli;
  const revision = reverie.memory.revision(id);
  const lines = revisionLines(revision, out.style);
  out.write(`${lines.slice(0, DIFF_LINES_SHOWN).join("\n")}\n\n`);
  if (lines.length > DIFF_LINES_SHOWN)
    out.notice(`\`reverie memory show ${id.slice(0, 10)}\` prints the rest.`);
  const answers = [
    ["back", "Back to the list"],
    ...(revision.session ? ([["open", "Show the conversation behind it"]] as const) : []),
    ["revert", "Revert it"],
  ] as const;
  for (;;) {
    const action = (await pickAnswer(out, `Revision ${id.slice(0, 10)}`, answers)) ?? "back";
    if (action === "back") return "left";
    try {
      if (action === "open") await showConversation(cli, revision);
      else {
        const undoing = await reverie.memory.revert(id, { maxParts: configFor(cli).max_parts });
        out.notice(`Reverted by ${undoing.revision.slice(0, 10)}.`);
        return "reverted";
      }
    } catch (error) {
      if (!hasCode(error, "CONFLICT", "NOT_FOUND")) throw error;
      out.error(asReverieError(error));
    }
  }
}

/** The turn that taught the note or, if none is recorded, the whole session. */
export async function showConversation(
  { reverie, out }: Invocation,
  { session, turn_id }: Pick<Revision, "session" | "turn_id">,
): Promise<void> {
  const transcript = await reverie.sessions.read(session ?? "");
  const events =
    (turn_id === null ? undefined : transcript.turn(turn_id)?.events) ?? transcript.events();
  out.write(`${[...transcriptLines(publicEvents(events), out.style)].join("\n")}\n\n`);
  out.notice(`\`reverie --resume ${transcript.state.handle}\` carries on in that session.`);
}
