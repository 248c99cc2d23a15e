import { oneLine, plural } from "../../base/text.ts";
import type { RestoreReport } from "../../care/backup/restore.ts";
import { describePreview } from "../../purge/preview.ts";
import { SESSION_REFS } from "../../sessions/names.ts";
import { isConfirmed } from "../asking.ts";
import type { Invocation } from "../invocation.ts";
import { mergeLines } from "../sync/summary.ts";
import { withStatusLine } from "../status-line.ts";

export async function showRestore(cli: Invocation, file: string): Promise<void> {
  const { out, flags } = cli;
  const report = await cli.interruptible((signal) =>
    withStatusLine(out, (show) =>
      cli.reverie.store.restore(cli.path(file), {
        signal,
        onProgress: (done, total) => show(`Checking: ${done} of ${total} objects`),
        confirmPurge(preview) {
          if (!out.isJson) {
            out.notice("The backup records a purge that this store has not had. Here it would:");
            for (const line of describePreview(preview)) out.notice(`- ${line}`);
          }
          return (
            flags.yes === true || isConfirmed(cli, "This cannot be undone.", "Go ahead?", signal)
          );
        },
      }),
    ),
  );
  out.result(report, () => describe(report));
  for (const { branch, reason } of report.merge.deferred)
    out.warn({ message: `${branch} was not restored. ${reason}` });
  if (report.left_out.length === 0) return;
  const message = `The checkpoints or unfinished turns of ${plural(report.left_out.length, "session")} were left out`;
  out.warn(
    report.predates_purge
      ? {
          message: `${message}: the backup is older than a purge, and they may hold what it erased.`,
        }
      : { message: `${message}.`, hint: "Run it again once they are not in use, and no gc runs." },
  );
}

function describe({ file, merge, checkpoints, turns_in_progress, ...report }: RestoreReport) {
  const isSession = (branch: string) => `refs/heads/${branch}`.startsWith(SESSION_REFS);
  const moved = [...merge.advanced, ...merge.merged];
  const count = (items: unknown[], words: (amount: number) => string) =>
    items.length > 0 ? [words(items.length)] : [];
  const others = [...merge.added, ...moved].filter(
    (branch) => !isSession(branch) && branch !== "meta",
  );
  const parts = [
    ...count(merge.added.filter(isSession), (n) => plural(n, "session")),
    ...count(moved.filter(isSession), (n) => `more of ${plural(n, "session")}`),
    ...count(turns_in_progress, (n) => plural(n, "unfinished turn")),
    ...count(checkpoints, (n) => `the checkpoints of ${plural(n, "session")}`),
    ...count(others, (n) => `${n} ${n === 1 ? "branch" : "branches"} of memory, tasks or threads`),
  ];
  const name = oneLine(file, 1000);
  return [
    parts.length > 0
      ? `Restored ${parts.join(", ")} from ${name}.`
      : `Nothing was added from ${name}.`,
    ...(report.purges_applied > 0
      ? [`Carried out ${plural(report.purges_applied, "purge")}.`]
      : []),
    ...mergeLines(merge),
  ];
}
