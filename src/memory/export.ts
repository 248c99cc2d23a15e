import { fenced, literal } from "../base/markdown.ts";
import type { Note, Scope } from "./note.ts";

/** All of one project's current memory, and the revisions that it is as of. */
export interface MemoryExport {
  format: 1;
  revisions: Partial<Record<Scope, string | null>>;
  notes: Note[];
}

/** Each note is shown as its source, so that it reads exactly as the model is given it. */
export function memoryMarkdown({ revisions, notes }: MemoryExport): string {
  const asOf = Object.entries(revisions).map(
    ([scope, revision]) =>
      `- The ${scope}'s notes: ${revision ? `revision \`${revision}\`` : "none"}`,
  );
  const sections = notes.flatMap(
    ({ id, type, pinned, description, content, source, created_at }) => {
      const origin = source.session
        ? `taught by ${source.session}`
        : source.path && `from ${source.path}`;
      const facts = [type, pinned && "pinned", created_at, origin].filter(Boolean).join(" · ");
      return [
        `## ${literal(description)}`,
        `\`${id}\` · ${literal(facts)}`,
        fenced(content, "markdown"),
      ];
    },
  );
  return `${["# Memory", asOf.join("\n"), ...sections].join("\n\n")}\n`;
}
