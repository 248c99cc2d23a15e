import { select } from "@inquirer/prompts";
import { hasCode } from "../../base/errors.ts";
import { pageSize } from "../../base/page.ts";
import type { HistoryFilter } from "../../memory/history.ts";
import type { Revision } from "../../memory/revisions.ts";
import { publicEvents } from "../../sessions/export/public-events.ts";
import { asReverieError } from "../exit.ts";
import type { Invocation } from "../invocation.ts";
import { revisionLines } from "../render/changes.ts";
import { revisionTable } from "../render/revisions.ts";
import { transcriptLines } from "../render/transcript.ts";
import { configFor } from "../setup.ts";

const ROWS_SHOWN = 15;
const DIFF_LINES_SHOWN = 60;
export const MENU = { clearPromptOnDone: true };

/** Lets a person pick a revision, see its diff and the conversation behind it, and revert it. */
export async function browseHistory(cli: Invocation, filter: HistoryFilter): Promise<void> {
  const { reverie, out, flags } = cli;
  const step = pageSize(cli.page);
  let limit = step;
  let cursor: string | undefined;
  await untilLeft(async () => {
    for (;;) {
      const { items, more } = reverie.memory.history({
        ...filter,
        scope: flags.scope,
        limit: Number.isFinite(limit) ? limit : 0,
      });
      const [, ...lines] = revisionTable(
        { style: out.style, width: out.width - 2 },
        items,
        !Object.values(filter).some(Boolean),
      );
      const choices = items.map(({ revision }, row) => ({ value: revision, name: lines[row] }));
      if (more) choices.push({ value: "older", name: "Older…" });
      const message = "Memory history (Ctrl+C leaves)";
      const chosen = await select(
        { message, choices, default: cursor, pageSize: ROWS_SHOWN, loop: false },
        MENU,
      );
      cursor = chosen === "older" ? items.at(-1)?.revision : await inspect(cli, chosen);
      if (chosen === "older") limit += step;
    }
  });
}

/** Ctrl+C at a menu is how a person leaves, and no error. */
export async function untilLeft(menus: () => Promise<void>): Promise<void> {
  try {
    await menus();
  } catch (error) {
    if ((error as Error).name !== "ExitPromptError") throw error;
  }
}

/** Returns the revision to go back to in the list. */
async function inspect(cli: Invocation, id: string): Promise<string> {
  const { reverie, out } = cli;
  const revision = reverie.memory.revision(id);
  const lines = revisionLines(revision, out.style);
  out.write(`${lines.slice(0, DIFF_LINES_SHOWN).join("\n")}\n\n`);
  if (lines.length > DIFF_LINES_SHOWN)
    out.notice(`\`reverie memory show ${id.slice(0, 10)}\` prints the rest.`);
  const choices = [
    { value: "back", name: "Back to the list" },
    ...(revision.session ? [{ value: "open", name: "Show the conversation behind it" }] : []),
    { value: "revert", name: "Revert it" },
  ];
  for (;;) {
    const action = await select({ message: `Revision ${id.slice(0, 10)}`, choices }, MENU);
    if (action === "back") return id;
    try {
      if (action === "open") await showConversation(cli, revision);
      else {
        const undoing = await reverie.memory.revert(id, { maxParts: configFor(cli).max_parts });
        out.notice(`Reverted by ${undoing.revision.slice(0, 10)}.`);
        return undoing.revision;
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
  out.notice(`To carry on: reverie --resume ${transcript.state.handle}`);
}
