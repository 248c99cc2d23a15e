import type { ChalkInstance } from "chalk";
import { oneLine, printable } from "../../base/text.ts";
import type { Reverie } from "../../library/reverie.ts";
import type { CheckpointSummary, FileChange } from "../../sessions/rewind/listing.ts";
import { hunksOf, isBinary } from "../../workspace/patch.ts";
import { ago } from "./time.ts";

type Shown = Omit<CheckpointSummary, "changes"> & { changes: (FileChange & { diff?: string })[] };

export function withDiffs(reverie: Reverie, summary: CheckpointSummary): Shown {
  const changes = summary.changes.map((change) => ({
    ...change,
    diff: diffOf(...reverie.redactedContents(change)),
  }));
  return { ...summary, changes };
}

/** The hunks of a unified diff, or one line on why there are none. */
export function diffOf(before: Buffer, after: Buffer): string {
  const why = () => (isBinary(before) || isBinary(after) ? "Binary" : "Too large to show");
  return hunksOf(before, after) ?? `${why()}, ${before.length} to ${after.length} bytes`;
}

export function colouredDiff(diff: string, style: ChalkInstance): string[] {
  const colours: Record<string, ChalkInstance> = {
    "+": style.green,
    "-": style.red,
    "@": style.cyan,
  };
  const lines = diff === "" ? [] : diff.split("\n");
  return lines.map((line) =>
    (colours[line.charAt(0)] ?? String)(printable(line.replace(/\r$/, ""))),
  );
}

export function checkpointLines(summary: Shown, style: ChalkInstance): string[] {
  const { kind, node_id, prompt, at, rewound, changes, unprotected } = summary;
  const facts = style.dim([ago(at), ...(rewound ? ["rewound"] : [])].join(", "));
  return [
    `${style.yellow(node_id?.slice(0, 10) ?? kind)} ${facts} ${oneLine(prompt ?? "", 72)}`.trimEnd(),
    ...changes.flatMap(({ path, status, before, after, diff = "" }) => {
      const turned =
        before && after && before.kind !== after.kind ? ` (${before.kind} to ${after.kind})` : "";
      return [
        `  ${status.padEnd(8)} ${oneLine(path, 1000)}${turned}`,
        ...colouredDiff(diff, style),
      ];
    }),
    ...unprotected.map((sentence) => style.yellow(`  ${oneLine(sentence, 1000)}`)),
  ];
}
