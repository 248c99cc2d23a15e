import { shownBytes } from "../../base/bytes.ts";
import { plural } from "../../base/text.ts";
import { describePreview } from "../../purge/preview.ts";
import type { Leaving, SyncProgress, SyncReport } from "../../sync/options.ts";
import { isConfirmed } from "../asking.ts";
import type { Invocation } from "../invocation.ts";
import { table } from "../render/table.ts";
import { withStatusLine } from "../status-line.ts";
import { leavingLines, reportLines, warningsOf } from "./summary.ts";

/** What git sets for a hook, to name that repository. It would override the remote's own. */
const REPOSITORY_VARIABLE =
  /^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|(INDEX|GRAFT|SHALLOW)_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|NAMESPACE|(INTERNAL_SUPER_)?PREFIX|REPLACE_REF_BASE|NO_REPLACE_OBJECTS|CONFIG|PROTOCOL)$/;

export async function sync(cli: Invocation, remote: string | undefined): Promise<void> {
  const { reverie, out, flags } = cli;
  const env = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLE.test(name));
  const show = (reports: SyncReport[]) => {
    out.result(reports, () => reports.flatMap(reportLines));
    for (const warning of reports.flatMap(warningsOf)) out.warn(warning);
  };
  const ask = async (lines: string[], warning: string, signal: AbortSignal, isAgreed = false) => {
    if (!out.isJson) for (const line of lines) out.notice(line);
    return isAgreed || isConfirmed(cli, warning, "Go ahead?", signal);
  };

  try {
    const reports = await cli.interruptible((signal) =>
      withStatusLine(out, (status) =>
        reverie.store.sync({
          remote,
          projects: flags.project,
          publishPurge: flags["publish-purge"],
          approve: flags.yes,
          dryRun: flags["dry-run"],
          env: Object.fromEntries(env),
          signal,
          onProgress: (progress) => status(progressLine(progress)),
          confirmPurge: (preview, { source, shared }) =>
            ask(
              [
                `${source} tells of a purge made elsewhere. Here it would:`,
                ...describePreview(preview).map((line) => `- ${line}`),
              ],
              "This cannot be undone.",
              signal,
              // Scripts pass --yes as a routine, which must not let a teammate erase history here.
              flags["accept-purges"] ?? (!shared && flags.yes),
            ),
          confirm: (leaving: Leaving) =>
            ask(
              [`The first push to ${leaving.remote} sends:`, ...leavingLines(leaving)],
              "Whoever can read that repository can read all of this, now and at each later sync.",
              signal,
              flags.yes,
            ),
        }),
      ),
    );
    show(reports);
  } catch (error) {
    const { synced } = (error as { details?: { synced?: SyncReport[] } }).details ?? {};
    if (synced && !out.isJson) show(synced);
    throw error;
  }
}

export async function showRemotes({ reverie, out }: Invocation): Promise<void> {
  const remotes = await reverie.store.remotes();
  const names = new Map(reverie.projects.list().map(({ id, name }) => [id, name]));
  const rows = remotes.map(({ address, projects, approved }) => [
    projects?.map((id) => names.get(id) ?? id).join(", ") ?? "the whole store",
    approved ? "approved" : "not yet",
    address,
  ]);
  const render = () => table(out, ["SYNCS", "PUSHING", "REMOTE"], rows);
  out.list({ items: remotes }, render, "No remote is remembered. `reverie sync URL` adds one.");
}

export async function forgetRemote({ reverie, out }: Invocation, typed: string): Promise<void> {
  const remote = await reverie.store.forgetRemote(typed);
  out.result(remote, () => [`Forgot ${remote.address}. What it holds is still there.`]);
}

function progressLine({ phase, done, total }: SyncProgress): string {
  if (phase === "fetching") return `Fetching, ${shownBytes(done)}`;
  if (phase === "checking") return `Checking, ${done} of ${plural(total ?? 0, "object")}`;
  return `Pushing, ${done} of ${total} branches`;
}
