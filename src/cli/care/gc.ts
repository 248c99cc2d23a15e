import { shownBytes } from "../../base/bytes.ts";
import { plural } from "../../base/text.ts";
import type { GcReport } from "../../care/gc/gc.ts";
import { isConfirmed } from "../asking.ts";
import type { Invocation } from "../invocation.ts";
import { withStatusLine } from "../status-line.ts";

export async function showGc(cli: Invocation): Promise<void> {
  const { out, flags } = cli;
  const confirm = (preview: GcReport, signal: AbortSignal) => {
    if (flags.yes) return true;
    const statement = describe(preview).join(" ");
    if (cli.screen) return isConfirmed(cli, statement, "Drop them for good?", signal);
    if (!out.isJson) out.notice(statement);
    return false;
  };
  const report = await cli.interruptible((signal) =>
    withStatusLine(out, (show) =>
      cli.reverie.store.gc({
        checkpointsOlderThan: flags["checkpoints-older-than"],
        dryRun: flags["dry-run"],
        confirm: (preview) => confirm(preview, signal),
        signal,
        onProgress: ({ done, total }) =>
          show(
            total === null
              ? `Finding what is in use: ${plural(done, "object")}`
              : `Repacking: ${shownBytes(done)} of ${shownBytes(total)}`,
          ),
      }),
    ),
  );
  out.result(report, () => describe(report));
}

function describe({ freed_bytes, dropped_objects, checkpoints, files }: GcReport): string[] {
  const { before, dropped, sessions, in_use } = checkpoints;
  const lines: string[] = [];
  const when = `from before ${before?.slice(0, 16).replace("T", " ") ?? ""} UTC`;
  if (dropped > 0) {
    lines.push(
      `${files ? "Dropped" : "Would drop"} ${plural(dropped, "checkpoint")} ${when}, in ${plural(sessions.length, "session")}.`,
      `Files ${files ? "can" : "could"} no longer be rewound past them; conversations ${files ? "can" : "could"}.`,
    );
  } else if (before && in_use.length === 0) lines.push(`There are no checkpoints ${when}.`);
  if (in_use.length > 0)
    lines.push(`The checkpoints of ${plural(in_use.length, "session")} in use stay.`);

  if (!files && dropped_objects === 0 && freed_bytes === 0)
    return [...lines, "There is nothing to free."];
  const objects = plural(dropped_objects, "object");
  if (!files) return [...lines, `Would free about ${shownBytes(freed_bytes)}, in ${objects}.`];
  const done = [
    dropped_objects > 0 && `dropped ${objects}`,
    files.abandoned > 0 && `removed ${plural(files.abandoned, "leftover file")}`,
    files.packs_after < files.packs_before &&
      `repacked ${plural(files.packs_before, "pack")} as ${files.packs_after}`,
  ].filter((part) => part !== false);
  const freed =
    done.length > 0
      ? `Freed ${shownBytes(freed_bytes)}: ${done.join(", ")}.`
      : "There was nothing to free.";
  return [...lines, `${freed} The store takes ${shownBytes(files.bytes_after)}.`];
}
