/** Rewind and redo at the prompt, where whatever is left open can be asked. */

import { hasCode, ReverieError } from "../../base/errors.ts";
import { oneLine, plural } from "../../base/text.ts";
import type { RedoOptions, RewindOptions, RewindReport } from "../../sessions/rewind/rewind.ts";
import type { RewindTarget } from "../../sessions/rewind/targets.ts";
import { showRedo, showRewind } from "../commands/rewind.ts";
import { asReverieError } from "../exit.ts";
import { pickAnswer, showMenu } from "../prompt/menu.ts";
import { table, type Canvas } from "../render/table.ts";
import { ago } from "../render/time.ts";
import type { PromptContext } from "./command.ts";

const CONFLICTS_SHOWN = 12;

/** Gives the report if the conversation went back. `node` may count turns, the last being 1. */
export async function rewind(context: PromptContext, given: RewindOptions) {
  const session = context.conversation.existing();
  const options =
    given.node === undefined
      ? await chooseRewind(context, given)
      : { ...given, node: nodeOf(context, given.node) };
  const settled = options && (await settleRewind(context, options));
  if (!settled) return undefined;
  const report = await showRewind(context.cli, session, settled);
  if (settled.dryRun) return undefined;
  context.cli.out.notice("/redo takes this back.");
  return settled.only === "files" ? undefined : report;
}

export async function redo(context: PromptContext, options: RedoOptions): Promise<void> {
  const { cli, conversation } = context;
  const session = conversation.existing();
  const settled = await settle(context, options, (dry) => cli.reverie.redo(session, dry));
  if (settled) await showRedo(cli, session, settled);
}

/** Offers to rewind the turn `node`, and says whether that was done. */
export async function rewindToResend(context: PromptContext, node: string): Promise<boolean> {
  const { cli, withTerminal } = context;
  const isWanted = await withTerminal(() =>
    pickAnswer(cli.out, "Rewind that turn and send its prompt again?", [
      [true, "Rewind it, with its changes to files, and resend"],
      [false, "Leave it as it is"],
    ]),
  );
  const settled = isWanted && (await settleRewind(context, { node }));
  if (settled) await showRewind(cli, context.conversation.existing(), settled);
  return Boolean(settled);
}

function nodeOf({ conversation }: PromptContext, typed: string): string {
  if (!/^[1-9]\d{0,2}$/.test(typed)) return typed;
  const limit = Number(typed);
  const turn = conversation.existing().read().turns({ limit }).items[limit - 1];
  if (turn) return turn.node_id;
  throw new ReverieError("NOT_FOUND", `The session has fewer than ${plural(limit, "turn")}.`, {
    hint: "/rewind lists them.",
  });
}

/** The menu reads further back only as it is scrolled. */
const FIRST_TARGETS = 50;

async function chooseRewind(context: PromptContext, given: RewindOptions) {
  const { cli, conversation, withTerminal } = context;
  const { rewindTargets } = await import("../../sessions/rewind/targets.ts");
  const transcript = conversation.existing().read();
  const newest = (limit: number) => rewindTargets(cli.reverie.footing.store, transcript, { limit });
  let loaded = newest(FIRST_TARGETS);
  if (loaded.items.length === 0) {
    throw new ReverieError("NOT_FOUND", "The session has no turn to rewind.", {
      hint: "Send a prompt first.",
    });
  }
  return withTerminal(async (): Promise<RewindOptions | undefined> => {
    for (let at = 0; ;) {
      const choice = await showMenu<RewindTarget>(cli.out, {
        title: "Rewind to just before which prompt?",
        hint: "Enter chooses · Esc leaves",
        items: (count) =>
          loaded.more && loaded.items.length < count ? (loaded = newest(2 * count)) : loaded,
        lines: targetLines,
        from: { at, typed: "" },
      });
      if (!choice?.item) return undefined;
      const options = { ...given, node: choice.item.node_id };
      if (given.only ?? choice.item.files === 0) return options;
      const [talk, files] = [plural(choice.item.items, "item"), plural(choice.item.files, "file")];
      const part = await pickAnswer(cli.out, "What goes back?", [
        ["both", `The conversation and files (${talk}, ${files})`],
        ["conversation", `Only the conversation (${talk})`],
        ["files", `Only the files (${files})`],
      ]);
      if (part) return { ...options, only: part === "both" ? undefined : part };
      at = choice.at;
    }
  });
}

function targetLines(canvas: Canvas, targets: RewindTarget[]): string[] {
  const rows = targets.map(({ at, items, files, prompt }) => [
    ago(at),
    `${plural(items, "item")}, ${plural(files, "file")}`,
    prompt,
  ]);
  return table(canvas, ["SETTLED", "UNDOES", "PROMPT"], rows);
}

function settleRewind(context: PromptContext, options: RewindOptions) {
  const session = context.conversation.existing();
  return settle(context, options, (dry) => context.cli.reverie.rewind(session, dry));
}

/** The options to go ahead with, once the person has had their say on what is in the way. */
async function settle<Options extends RedoOptions>(
  { cli: { out }, withTerminal }: PromptContext,
  options: Options,
  dryRun: (options: Options) => Promise<RewindReport>,
): Promise<Options | undefined> {
  if (options.dryRun || options.force || options.only === "conversation") return options;
  const ways: [RedoOptions | undefined, string][] = [[undefined, "Change nothing"]];
  if (options.only !== "files")
    ways.push([{ only: "conversation" }, "Only the conversation; leave all files alone"]);
  try {
    const { conflicts } = await dryRun({ ...options, dryRun: true });
    if (conflicts.length === 0) return options;
    for (const path of conflicts.slice(0, CONFLICTS_SHOWN))
      out.write(`${out.style.yellow("conflict")} ${oneLine(path, 200)}\n`);
    out.notice(`${plural(conflicts.length, "path")} may hold someone else's changes.`);
    ways.push([{ force: true }, "Save those changes, and overwrite them"]);
  } catch (error) {
    if (!hasCode(error, "UNSAFE") || options.only === "files") throw error;
    out.notice(asReverieError(error).message);
  }
  const way = await withTerminal(() => pickAnswer(out, "How should this go on?", ways));
  if (!way) out.notice("Nothing was changed.");
  return way && { ...options, ...way };
}
