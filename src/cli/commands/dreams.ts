import { oneLine } from "../../base/text.ts";
import type { SessionState } from "../../sessions/state.ts";
import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { dreamLines, nextSteps, progressNotice } from "../render/dream.ts";
import { memoryFor, readChosenSession } from "../session-choice.ts";
import { configFor, dreamOptions, setUp, type Setup } from "../setup.ts";

const dream: Command = {
  name: "dream",
  summary: "Look back over new turns, and propose what to remember",
  converses: true,
  examples: ["dream", "--continue dream", "dream -c dream_write_mode=automatic"],
  async run(cli) {
    const session = await readChosenSession(cli);
    const setup = await setUp(cli, session, []);
    await cli.interruptible((signal) => showDream(cli, setup, session, signal));
  },
};

const undoDream: Command = {
  name: "undo-dream",
  args: "[dream]",
  summary: "Reverse one dream, by default the latest, and keep all that came after",
  flags: ["keep-edits"],
  examples: ["undo-dream", "--continue undo-dream", "undo-dream dream_7k2 --keep-edits"],
  async run(cli, selector?: string) {
    const session = await readChosenSession(cli);
    const { out } = cli;
    const report = await memoryFor(cli, session).undoDream({
      dream: selector,
      session: session?.id,
      keepEdits: cli.flags["keep-edits"],
      maxParts: configFor(cli, session).max_parts,
    });
    const { changeLines } = await import("../render/changes.ts");
    out.result(report, () => [
      `Undid ${report.dream}.`,
      ...changeLines(report.changes, out.style),
      ...report.kept.map(({ reason }) => oneLine(`Kept: ${reason}`, 200)),
    ]);
    out.notice(`\`reverie memory revert ${report.revision.slice(0, 10)}\` brings it back.`);
  },
};

export const dreamCommands = [dream, undoDream];

export async function showDream(
  cli: Invocation,
  setup: Setup,
  session: Pick<SessionState, "id" | "place"> | undefined,
  signal: AbortSignal,
): Promise<void> {
  const { reverie, out } = cli;
  const report = await reverie.dream({
    ...dreamOptions(setup),
    session: session?.id,
    signal,
    onProgress: (progress) => out.notice(progressNotice(progress)),
  });
  out.result(report, () => dreamLines(report, out.style));
  const waiting = memoryFor(cli, session).candidates.count();
  for (const line of nextSteps(report, waiting)) out.notice(line);
}
