import { shownBytes } from "../../base/bytes.ts";
import { oneLine, plural } from "../../base/text.ts";
import type { ImportReport, Problem } from "../../importers/report.ts";
import type { Canvas } from "../render/table.ts";
import { withTilde } from "./places.ts";

const MOST_SKIPPED_NAMED = 10;
const LONGEST_LINE = 1000;

export function summaryOf({ style }: Canvas, report: ImportReport, dryRun: boolean): string[] {
  const { imported, updated, unchanged, skipped, failed, notes, bytes } = report;
  const verb = dryRun ? "Would import" : "Imported";
  const lines = [
    ...skippedLines(skipped).map((line) => `${style.dim("Skipped:")} ${line}`),
    ...failed.map((problem) => `${style.red("Failed:")} ${describe(problem)}`),
    `${verb} ${plural(imported.length, "session")}; ${updated.length} updated, ` +
      `${unchanged.length} unchanged, ${plural(skipped.length, "file")} skipped, ${failed.length} failed.`,
  ];
  if (Object.values(notes).some((ids) => ids.length > 0)) {
    lines.push(
      `${verb} ${plural(notes.imported.length, "note")}; ${notes.updated.length} updated, ${notes.unchanged.length} unchanged.`,
    );
  }
  if (bytes.source > 0) {
    const source = `${shownBytes(bytes.source)} of files`;
    lines.push(
      dryRun
        ? `That is from ${source}.`
        : `${source} took ${shownBytes(bytes.stored)} in the store.`,
    );
  }
  return lines;
}

function skippedLines(skipped: readonly Problem[]): string[] {
  if (skipped.length <= MOST_SKIPPED_NAMED) return skipped.map(describe);
  const groups = new Map<string, { example: Problem; count: number }>();
  for (const problem of skipped) {
    const { example = problem, count = 0 } = groups.get(problem.reason) ?? {};
    groups.set(problem.reason, { example, count: count + 1 });
  }
  return [...groups.values()].map(({ example, count }) =>
    count === 1 ? describe(example) : `${count} files, such as ${describe(example)}`,
  );
}

export function describe({ path, reason }: Problem): string {
  return oneLine(`${withTilde(path)}: ${reason}`, LONGEST_LINE);
}
