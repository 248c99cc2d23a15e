import { fenced, literal } from "../base/markdown.ts";
import { branchOf } from "./branches.ts";
import { newestFirst, SCOPES, type Note, type Scope } from "./note.ts";
import { everyNoteIn } from "./notes.ts";
import { modesChanged } from "./parts/membership.ts";
import type { Mode } from "./parts/modes.ts";
import type { Parts } from "./parts/parts.ts";
import type { PartStatus, Relationship } from "./parts/roster.ts";
import type { Site } from "./site.ts";

/** All of one project's current memory, and the revisions that it is as of. */
export interface MemoryExport {
  format: 1;
  revisions: Partial<Record<Scope, string | null>>;
  /** Of every type: shared notes, skills, and the parts' private notes and history. */
  notes: Note[];
  /** Those of each mode in which a part has memory, or membership has changed. */
  parts: Partial<Record<Mode, (PartStatus | Relationship)[]>>;
}

export function exportMemory(site: Site, parts: Parts): MemoryExport {
  const { store } = site;
  const branches = site.branches(SCOPES);
  const notes = branches.flatMap(({ tree }) => [...everyNoteIn(store, tree)]).sort(newestFirst);
  const modes = new Set([
    ...modesChanged(store, undefined, branchOf(store, site.project(), "project").tree),
    ...notes.flatMap(({ part }) => part?.mode ?? []),
  ]);
  return {
    format: 1,
    revisions: Object.fromEntries(branches.map(({ scope, head }) => [scope, head ?? null])),
    notes,
    parts: Object.fromEntries(
      Array.from(modes, (mode) => [mode, [...parts.list(mode), ...parts.relationships(mode)]]),
    ),
  };
}

/** Each note is shown as its source, so that it reads exactly as the model is given it. */
export function memoryMarkdown({ revisions, notes, parts }: MemoryExport): string {
  const asOf = Object.entries(revisions).map(
    ([scope, revision]) => `- Scope ${scope}: ${revision ? `revision \`${revision}\`` : "empty"}`,
  );
  const names = new Map(
    Object.values(parts).flatMap((all) => all.map(({ id, name }) => [id, name])),
  );
  const rosters = Object.entries(parts).flatMap(([mode, everyone]) => [
    `## Parts of ${mode}`,
    everyone.map(rosterLine).join("\n"),
  ]);
  const sections = notes.flatMap((note) => {
    const { id, type, name, enabled, part, pinned, source } = note;
    const facts = [
      part ? `${type} of ${names.get(part.id) ?? part.id}` : type,
      name && `${name}, ${enabled ? "enabled" : "disabled"}`,
      pinned && "pinned",
      note.created_at,
      source.session ? `taught by ${source.session}` : source.path && `from ${source.path}`,
    ];
    return [
      `## ${literal(note.description)}`,
      `\`${id}\` · ${literal(facts.filter(Boolean).join(" · "))}`,
      fenced(note.content, "markdown"),
    ];
  });
  return `${["# Memory", asOf.join("\n"), ...sections, ...rosters].join("\n\n")}\n`;
}

function rosterLine(identity: PartStatus | Relationship): string {
  const facts = [
    identity.name,
    "role" in identity && `${identity.role}: ${identity.instruction}`,
    identity.active ? `activation ${identity.activation}` : "archived",
    identity.note,
  ];
  return `- \`${identity.id}\` · ${literal(facts.filter(Boolean).join(" · "))}`;
}
