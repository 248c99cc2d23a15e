/** `import --watch`. It polls, which also works where a folder does not exist yet. */

import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "../../base/errors.ts";
import { oneLine, plural } from "../../base/text.ts";
import type { ImportReport } from "../../importers/report.ts";
import { findFiles } from "../../importers/walk.ts";
import { usageError } from "../command.ts";
import { asReverieError } from "../exit.ts";
import { homeFolder } from "../home.ts";
import type { Invocation } from "../invocation.ts";
import { withStatusLine } from "../status-line.ts";
import { usualPaths, usualPlaces, withTilde } from "./places.ts";
import { progressLine } from "./progress.ts";
import { describe } from "./summary.ts";

const SHORTEST_PAUSE_MS = 1000;
/** It rests this many times as long as it took to look, so that vast folders do not keep a core busy. */
const REST_FACTOR = 20;
/** Time alone can settle a turn, and a session's driver may have left. */
const AT_LEAST_EVERY_MS = 60_000;
const SESSIONS_NAMED = 20;

export async function watchImports(cli: Invocation, named: readonly string[]): Promise<void> {
  const { reverie, out, flags } = cli;
  if (flags["dry-run"])
    throw usageError("--watch and --dry-run do not go together.", "Leave one of them out.");
  const given = named.map((path) => cli.path(path));
  const where = given.map(withTilde).join(", ") || "the usual folders";

  await cli.interruptible(async (signal) => {
    out.notice(`Watching ${where}. Ctrl+C stops it.`);
    let last = { state: "", at: 0 };
    while (!signal.aborted) {
      const at = performance.now();
      const state = await stateOf(given.length > 0 ? given : usualPaths());
      const pause = Math.max((performance.now() - at) * REST_FACTOR, SHORTEST_PAUSE_MS);
      try {
        if (state !== last.state || at - last.at >= AT_LEAST_EVERY_MS) {
          const paths =
            given.length > 0 ? given : (await usualPlaces()).flatMap((one) => one.paths);
          const report = await withStatusLine(out, (show) =>
            reverie.import(paths, { signal, onProgress: (now) => show(progressLine(now)) }),
          );
          last = { state, at };
          await showChanges(cli, report);
        }
      } catch (error) {
        if (!hasCode(error, "BUSY", "DISK_FULL")) throw error;
        out.warn(asReverieError(error));
      }
      await sleep(pause, undefined, { signal }).catch(() => undefined);
    }
  });
}

/** It changes whenever a file does. A database's changes go first to a log beside it. */
async function stateOf(paths: readonly string[]): Promise<string> {
  const found = await findFiles([...paths, ...paths.map((path) => `${path}-wal`)], [homeFolder()]);
  return found.map(({ path, stamp }) => `${path} ${stamp?.state ?? ""}`).join("\n");
}

async function showChanges({ reverie, out }: Invocation, report: ImportReport): Promise<void> {
  const { imported, updated, notes, failed } = report;
  // Each warning is said once.
  for (const problem of failed) out.warn({ message: describe(problem) });
  if (![imported, updated, notes.imported, notes.updated].some(({ length }) => length > 0)) return;

  const lines: string[] = [];
  for (const [verb, outcome] of [
    ["Imported", "imported"],
    ["Updated", "updated"],
  ] as const) {
    const ids = report[outcome];
    if (ids.length > SESSIONS_NAMED) lines.push(`${verb} ${plural(ids.length, "session")}`);
    for (const id of ids.length > SESSIONS_NAMED ? [] : ids) {
      const { handle, turns, label } = await reverie.sessions.get(id);
      lines.push(oneLine(`${verb} ${handle} (${plural(turns, "turn")}): ${label}`, 160));
    }
    if (notes[outcome].length > 0) lines.push(`${verb} ${plural(notes[outcome].length, "note")}`);
  }
  const time = out.style.dim(new Date().toTimeString().slice(0, 8));
  const changes = {
    imported,
    updated,
    notes: { imported: notes.imported, updated: notes.updated },
  };
  out.result(changes, () => lines.map((line) => `${time} ${line}`));
}
