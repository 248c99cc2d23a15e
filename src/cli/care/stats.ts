import { shownBytes } from "../../base/bytes.ts";
import { plural } from "../../base/text.ts";
import type { SpaceKind, Stats } from "../../care/stats.ts";
import type { Invocation } from "../invocation.ts";
import { table, type Canvas } from "../render/table.ts";

const MEANINGS: Record<SpaceKind, string> = {
  sessions: "Their logs",
  attachments: "Images and large payloads",
  memory: "Notes, parts and dreams, with their history",
  checkpoints: "Saved files; `reverie gc --checkpoints-older-than 30d` drops old ones",
  threads: "What adapters keep for frameworks",
  unreachable: "`reverie gc` frees this",
  journal: "The latest writes",
  other: "Labels, tasks, refs and git's own files",
  indexes: "Rebuilt if deleted",
  worktrees: "Sessions' git worktrees",
};

export async function showStats(cli: Invocation): Promise<void> {
  const { out } = cli;
  const stats = await cli.interruptible((signal) =>
    cli.reverie.store.stats({ ...cli.page, signal }),
  );
  out.result(stats, () => describe(out, stats));
  if (stats.damaged.length === 0) return;
  out.warn({
    message: `${plural(stats.damaged.length, "ref")} could not be read to the end, so some of what counts as unreachable is not.`,
    hint: "Run `reverie doctor`.",
  });
}

function describe(out: Canvas, { bytes, kinds, projects, sessions }: Stats): string[] {
  if (bytes === 0) return ["Nothing is stored yet."];
  const used = Object.entries(kinds).filter(([, size]) => size > 0);
  const sections = [
    [`${shownBytes(bytes)} in all.`],
    table(
      out,
      ["KIND", "SIZE", ""],
      used
        .sort((a, b) => b[1] - a[1])
        .map(([kind, size]) => [kind, shownBytes(size), MEANINGS[kind as SpaceKind]]),
    ),
    table(
      out,
      ["SIZE", "SESSIONS", "CHECKPOINTS", "MEMORY", "PROJECT"],
      projects.map(({ bytes, session_count, kinds, name }) => [
        shownBytes(bytes),
        `${shownBytes(kinds.sessions + kinds.attachments)} in ${session_count}`,
        shownBytes(kinds.checkpoints),
        shownBytes(kinds.memory),
        name,
      ]),
    ),
    table(
      out,
      ["SIZE", "CHECKPOINTS", "SESSION", "LABEL"],
      sessions.map(({ bytes, kinds, handle, label, removed }) => [
        shownBytes(bytes),
        shownBytes(kinds.checkpoints),
        handle,
        removed ? `(removed) ${label}` : label,
      ]),
    ),
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : [])).slice(1);
}
