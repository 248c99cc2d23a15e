import { oneLine, plural, printable } from "../../base/text.ts";
import type { HistoryFilter } from "../../memory/history.ts";
import type { Memory } from "../../memory/memory.ts";
import { usageError, type Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { revisionTable } from "../render/revisions.ts";
import { ago } from "../render/time.ts";
import { configFor } from "../setup.ts";

const history: Command = {
  name: "memory history",
  summary: "Browse the changes to memory; --session keeps one session's",
  flags: ["scope", "note", "kind", "limit"],
  examples: [
    "memory history",
    "memory history --note note_7k2",
    "memory history --session fix-login-12 --json",
  ],
  async run(cli) {
    const { reverie, flags } = cli;
    const session = flags.session && (await reverie.sessions.get(flags.session)).id;
    const filter = { note: flags.note, kind: flags.kind, session };
    const isBrowsable =
      cli.isInteractive &&
      reverie.memory.history({ ...filter, scope: flags.scope, limit: 1 }).items.length > 0;
    if (isBrowsable)
      await (await import("../prompt/history-browser.ts")).browseHistory(cli, filter);
    else listRevisions(cli, reverie.memory, filter);
  },
};

const diff: Command = {
  name: "memory diff",
  args: "<from> [to]",
  summary: "Show what changed between two revisions, or since one",
  examples: ["memory diff 51cd3d0", "memory diff 51cd3d0 9b07e14"],
  async run({ reverie, out }, from: string, to?: string) {
    const changes = reverie.memory.diff(from, to);
    const { changeLines } = await import("../render/changes.ts");
    const ifEmpty = `No note differs. \`reverie memory show ${from}\` shows that revision's own change.`;
    out.list({ items: changes }, () => changeLines(changes, out.style), ifEmpty);
  },
};

const blame: Command = {
  name: "memory blame",
  args: "<id>",
  summary: "Show which revision wrote each line of a note",
  examples: ["memory blame note_7k2"],
  run({ reverie, out }, id: string) {
    const lines = reverie.memory.blame(id);
    const origins = lines.map(({ revision: { revision, at, kind, session } }) =>
      oneLine([revision.slice(0, 10), kind, ago(at), session].join(" "), 100),
    );
    const width = origins.reduce((widest, { length }) => Math.max(widest, length), 0);
    out.result(
      lines.map(({ line, revision }) => ({ line, ...revision })),
      () =>
        lines.map(
          ({ line }, row) =>
            `${out.style.dim(`${(origins[row] ?? "").padEnd(width)} |`)} ${printable(line)}`,
        ),
    );
  },
};

const revert: Command = {
  name: "memory revert",
  args: "<revision>",
  summary: "Undo one revision, and keep all that came after it",
  examples: ["memory revert 51cd3d0"],
  async run(cli, selector: string) {
    const revision = await cli.reverie.memory.revert(selector, {
      maxParts: configFor(cli).max_parts,
    });
    cli.out.result(revision, () => [
      `${revision.revision.slice(0, 10)} ${printable(revision.summary)}`,
    ]);
  },
};

const retract: Command = {
  name: "memory retract",
  summary: "Withdraw every note that the session named by --session taught",
  examples: ["memory retract --session fix-login-12"],
  async run({ reverie, out, flags }) {
    if (flags.session === undefined)
      throw usageError(
        "`reverie memory retract` needs --session.",
        "Name the session whose notes should go.",
      );
    const id = await reverie.sessions.resolve(flags.session);
    // The notes of a session that was purged are still known by its id.
    const { handle } = (await reverie.store.wasPurged(id))
      ? { handle: id }
      : await reverie.sessions.get(id);
    const notes = await reverie.memory.retract(id);
    out.result(notes, () => [
      ...notes.map((note) => `${note.id}  ${printable(note.description)}`),
      `Withdrew ${plural(notes.length, "note")} that ${handle} taught.`,
    ]);
  },
};

export const memoryHistoryCommands = [history, diff, blame, revert, retract];

function listRevisions(
  { out, flags, page }: Invocation,
  memory: Memory,
  filter: HistoryFilter = {},
): void {
  const found = memory.history({ ...page, ...filter, scope: flags.scope });
  const isWhole = !Object.values(filter).some(Boolean);
  const ifEmpty = isWhole ? "Memory has no history yet." : "No change matches.";
  out.list(found, () => revisionTable(out, found.items, isWhole), ifEmpty);
}

export async function showRevision({ reverie, out }: Invocation, selector: string): Promise<void> {
  const revision = reverie.memory.revision(selector);
  const { revisionLines } = await import("../render/changes.ts");
  out.result(revision, () => revisionLines(revision, out.style));
}
