import type { Revision } from "../../memory/revisions.ts";
import { table, type Canvas } from "./table.ts";
import { ago } from "./time.ts";

/** A heading, then one line for each revision. `isWhole` says that none between them is left out. */
export function revisionTable(
  out: Canvas,
  revisions: readonly Revision[],
  isWhole: boolean,
): string[] {
  const graph = isWhole ? lanes(revisions) : revisions.map(() => "*");
  const width = graph.reduce((widest, { length }) => Math.max(widest, length), 0) + 1;
  const rows = revisions.map(({ revision, at, scope, kind, session, summary }) => [
    revision.slice(0, 10),
    ago(at),
    scope,
    kind,
    session ? `${summary} (${session})` : summary,
  ]);
  const lines = table(
    { style: out.style, width: out.width - width },
    ["REVISION", "WHEN", "SCOPE", "KIND", "CHANGE"],
    rows,
  );
  return lines.map((line, row) => out.style.yellow((graph[row - 1] ?? "").padEnd(width)) + line);
}

/** Draws ancestry in one line for each revision: `*` is the revision, and `|` a line that passes it. */
function lanes(revisions: readonly Revision[]): string[] {
  /** The revision that each lane leads down to. */
  const awaited: (string | undefined)[] = [];
  const freeLane = (besides?: number) => {
    const free = awaited.findIndex((oid, lane) => oid === undefined && lane !== besides);
    return free < 0 ? awaited.length : free;
  };
  return revisions.map(({ revision, kind, parents: [first, ...merged] }) => {
    const own = awaited.includes(revision) ? awaited.indexOf(revision) : freeLane();
    const marks: string[] = awaited.map((oid) =>
      oid === undefined ? " " : oid === revision ? "/" : "|",
    );
    for (const [lane, oid] of awaited.entries()) if (oid === revision) awaited[lane] = undefined;
    marks[own] = "*";
    // A side branch is one commit. Drawing each down to its base would only widen the graph.
    const isSide = kind === "propose" || kind === "reflect";
    awaited[own] = isSide ? undefined : first;
    for (const parent of merged) {
      const lane = freeLane(own);
      awaited[lane] = parent;
      marks[lane] = marks[lane] === "/" ? "|" : "\\";
    }
    return marks.join(" ").trimEnd();
  });
}
