import type { Page } from "../../base/page.ts";
import { oneLine, printable } from "../../base/text.ts";
import { hasOwnDescription, type Note } from "../../memory/note.ts";
import type { Output } from "../output.ts";
import { table } from "./table.ts";
import { ago } from "./time.ts";

export function showNotes(out: Output, found: Page<Note>, ifEmpty: string): void {
  const rows = () =>
    found.items.map(({ id, type, pinned, created_at, description }) => [
      id,
      pinned ? `${type}, pinned` : type,
      ago(created_at),
      description,
    ]);
  out.list(found, () => table(out, ["ID", "TYPE", "ADDED", "NOTE"], rows()), ifEmpty);
}

export function showNote(out: Output, note: Note): void {
  const origin = note.source.session ?? note.source.path;
  const facts = [
    note.id,
    note.type,
    note.name,
    note.pinned && "pinned",
    note.enabled && "enabled",
    ago(note.created_at),
    origin && `from ${origin}`,
  ];
  out.result(note, () => [
    out.style.dim(oneLine(facts.filter(Boolean).join(" · "), 1000)),
    ...(hasOwnDescription(note) ? [out.style.bold(printable(note.description))] : []),
    printable(note.content),
  ]);
}

export function showChange(out: Output, what: string, note: Note): void {
  out.result(note, () => [`${what} ${note.id}: ${printable(note.description)}`]);
}
