import { rawPath } from "../../../workspace/paths.ts";
import { look } from "../../../workspace/files.ts";
import type { Workbench } from "../workbench.ts";
import { refusal } from "../tool.ts";
import type { Inputs } from "../workspace-tools.ts";
import { Evidence } from "./evidence.ts";
import { locate, type Located } from "./locate.ts";
import { isBinary, shownText } from "./text.ts";

const MOST_LINES = 2000;

export function readFile(
  bench: Workbench,
  { path, offset = 1, limit }: Inputs["read_file"],
): string {
  const located = locate(bench, path, "read");
  const { file, name } = located;
  const bytes = contentOf(bench, located);
  if (!bytes) throw refusal(`${name} does not exist.`);

  const evidence = Evidence.of(bench.context.session);
  if (bytes.length === 0 || isBinary(bytes)) {
    evidence.set(file, bytes, { lines: Infinity, wasShown: false });
    return bytes.length === 0
      ? "[The file is empty.]"
      : `[A binary file of ${bytes.length} bytes.]`;
  }

  const shown = Buffer.from(shownText(bytes, bench.redactor));
  const { text, last, total, isCut } = pageOf(shown, offset, limit ?? MOST_LINES, bench.room);
  if (offset > total) throw refusal(`${name} ends at line ${total}.`);
  const isWhole = offset === 1 && last === total && !isCut;
  // Asking for a range always gets it, so a model that has lost track has a way to see the file.
  // The note can outlast the result that it speaks of, since a compaction takes the oldest first.
  if (isWhole && limit === undefined && evidence.get(file, bytes)?.wasShown)
    return `[${name} is unchanged since you last read it. If that result is no longer above in full, read it again.]`;

  const notes = [
    `Lines ${offset}-${last} of ${total}.`,
    isCut && "That line is too long to show in full.",
    last < total && `Read on with offset ${last + 1}.`,
  ];
  const footer = `${text.endsWith("\n") ? "" : "\n"}[${notes.filter(Boolean).join(" ")}]`;
  const output = isWhole ? text : text + footer;
  const reached = last === total ? Infinity : last;
  evidence.addRead(file, bytes, { output, first: offset, last: reached, isWhole });
  return output;
}

/** The bytes of a regular file, or null if nothing is there. */
export function contentOf({ workspace }: Workbench, { path, name }: Located): Buffer | null {
  const found = look(workspace.root, rawPath(path));
  if ("unsaved" in found) throw refusal(`${name} ${found.unsaved}.`);
  const kind = found.entry?.kind;
  if (kind === "folder" || kind === "link") throw refusal(`${name} is a ${kind}, not a file.`);
  return found.bytes ?? null;
}

/** As many whole lines from `first` as fit in `room` bytes, or else the start of that one line. */
function pageOf(bytes: Buffer, first: number, most: number, room: number) {
  let [total, last, start, end] = [0, 0, 0, 0];
  for (let at = 0; at < bytes.length;) {
    const next = bytes.indexOf(0x0a, at) + 1 || bytes.length;
    if (++total === first) start = at;
    const fits = total > first && total < first + most && next - start <= room;
    if (total === first || fits) [last, end] = [total, next];
    at = next;
  }
  const text = bytes.toString("utf8", start, Math.min(end, start + room));
  return { text, last, total, isCut: end - start > room };
}
