/** What `import` and `/backfill-sessions` do. */

import { shownBytes } from "../../base/bytes.ts";
import type { ErrorKind } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import type { ImportReport } from "../../importers/report.ts";
import type { Invocation } from "../invocation.ts";
import type { Output } from "../output.ts";
import { sessionTable } from "../render/sessions.ts";
import { table } from "../render/table.ts";
import { withStatusLine } from "../status-line.ts";
import { usualPlaces, withTilde, type Place } from "./places.ts";
import { progressLine } from "./progress.ts";
import { summaryOf } from "./summary.ts";

interface Request {
  /** Without any, it looks in the usual places. */
  paths: readonly string[];
  dryRun: boolean | undefined;
  signal: AbortSignal;
  /** Where progress goes, if not to the terminal's last line. */
  showStatus?: (line: string) => void;
}

const SESSIONS_SHOWN = 20;

/** Says what kind of problem there was, if any. */
export async function showImport(
  cli: Invocation,
  request: Request,
): Promise<ErrorKind | undefined> {
  const { reverie, out } = cli;
  const { dryRun = false, signal, showStatus } = request;
  const paths = request.paths.length > 0 ? request.paths : showPlaces(out, await usualPlaces());
  const run = (show: (line: string) => void) =>
    reverie.import(paths, { dryRun, signal, onProgress: (now) => show(progressLine(now)) });
  const report = await (showStatus ? run(showStatus) : withStatusLine(out, run));

  if (out.isJson) out.jsonLine(report);
  else if (paths.length > 0) await showReport(cli, report, dryRun);
  if (!signal.aborted) return report.failed.length > 0 ? "failure" : undefined;
  out.notice(
    dryRun
      ? "Stopped early."
      : "Stopped early. What was imported stays; import again for the rest.",
  );
  return "interrupted";
}

/** Gives the paths to import. */
function showPlaces(out: Output, places: readonly Place[]): string[] {
  const found = places.filter(({ files }) => files > 0);
  const rows = found.map(({ tool, files, bytes, pattern }) => [
    tool,
    String(files),
    shownBytes(bytes),
    withTilde(pattern),
  ]);
  const lines =
    found.length > 0
      ? [...table(out, ["FOUND", "FILES", "SIZE", "IN"], rows), ""]
      : [
          "Found nothing to import in:",
          ...places.map(({ pattern }) => `  ${oneLine(withTilde(pattern), 1000)}`),
        ];
  if (!out.isJson) out.write(lines.map((line) => `${line}\n`).join(""));
  if (found.length === 0) out.notice("To import from elsewhere, use `reverie import PATH`.");
  return found.flatMap(({ paths }) => paths);
}

async function showReport({ reverie, out }: Invocation, report: ImportReport, dryRun: boolean) {
  const changed = [...report.imported, ...report.updated];
  const ids = dryRun ? [] : changed.length > 0 ? changed : report.unchanged;
  const sessions = await Promise.all(
    ids.slice(-SESSIONS_SHOWN).map((id) => reverie.sessions.get(id)),
  );
  sessions.sort((a, b) => Date.parse(b.updated_at) - Date.parse(a.updated_at));
  out.result(report, () => [
    ...(ids.length > SESSIONS_SHOWN ? [] : sessionTable(out, sessions)),
    ...summaryOf(out, report, dryRun),
  ]);
  const resumable = sessions.filter(({ removed }) => !removed);
  const example = resumable.find(({ parent }) => parent === null) ?? resumable[0];
  if (!example) return;
  out.notice(`To carry on: \`reverie --resume ${example.handle}\``);
  out.notice("To find something: `reverie search WORDS --all`");
  const listing = `reverie sessions --all${example.parent === null ? "" : " --children"}`;
  out.notice(`Each session is in the project that it ran in; \`${listing}\` lists them.`);
}
