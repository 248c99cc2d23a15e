import { shownBytes } from "../../base/bytes.ts";
import { oneLine, plural } from "../../base/text.ts";
import type { Invocation } from "../invocation.ts";
import { withStatusLine } from "../status-line.ts";

export async function showBackup(cli: Invocation, file: string): Promise<void> {
  const { out, flags } = cli;
  const report = await cli.interruptible((signal) =>
    withStatusLine(out, (show) =>
      cli.reverie.store.backup(cli.path(file), {
        checkpoints: flags.checkpoints,
        force: flags.force,
        signal,
        onProgress: ({ done, total }) => show(`Writing: ${done} of ${total} objects`),
      }),
    ),
  );
  const { sessions, threads, checkpointed_sessions, bytes } = report;
  const parts = [plural(sessions, "session"), ...(threads > 0 ? [plural(threads, "thread")] : [])];
  out.result(report, () => [
    `Wrote ${parts.join(", ")} and all memory to ${oneLine(report.file, 1000)} (${shownBytes(bytes)}).`,
    flags.checkpoints
      ? `It has the checkpoints of ${plural(checkpointed_sessions, "session")}, which hold files unredacted.`
      : "Checkpoints are left out; --checkpoints adds them.",
  ]);
}
