import { dirname } from "node:path";
import { oneLine, plural, quote } from "../../base/text.ts";
import type { DoctorReport, Problem, Remedy } from "../../care/doctor/report.ts";
import { doctor } from "../../library/doctor.ts";
import { usageError } from "../command.ts";
import { EXIT_STATUS } from "../exit.ts";
import { homeFolder } from "../home.ts";
import type { Invocation } from "../invocation.ts";
import { withStatusLine } from "../status-line.ts";

const LINE_LIMIT = 400;

export async function showDoctor(cli: Invocation): Promise<void> {
  const { repair, full, from = [] } = cli.flags;
  if (from.length > 0 && !repair) throw usageError("--from is for a repair.", "Add --repair.");
  const home = homeFolder();
  const report = await cli.interruptible((signal) =>
    withStatusLine(cli.out, (show) =>
      doctor({
        home,
        repair,
        full,
        from: from.map((path) => cli.path(path)),
        signal,
        onProgress: ({ done, total }) => show(`Checking pack ${done + 1} of ${total}`),
      }),
    ),
  );
  cli.out.result(report, () => linesOf(report, home).map((line) => oneLine(line, LINE_LIMIT)));
  if (!report.ok) process.exitCode = EXIT_STATUS.failure;
}

function linesOf({ ok, checked, problems, notes, repair }: DoctorReport, home: string): string[] {
  if (ok && !repair && checked.objects === 0) return [...notes, `Nothing is stored in ${home}.`];
  const lines = [
    `Checked ${plural(checked.objects, "object")} in ${plural(checked.packs, "pack")}, ${plural(checked.refs, "ref")} and ${plural(checked.sessions, "session")}. isomorphic-git read ${checked.read_twice} of the objects too.`,
    ...notes,
    ...problems.map((problem) => `damaged: ${described(problem)}`),
  ];
  if (!repair) {
    const advice =
      "`reverie doctor --repair` mends what it can. If you have a backup or a mirror, add `--from PATH`.";
    return [...lines, ok ? "No damage was found." : advice];
  }
  const [kept] = repair.set_aside;
  return [
    ...lines,
    ...repair.remedies.map(remedied),
    ...(kept ? [`What was damaged is kept in ${dirname(kept)}.`] : []),
    ...repair.remaining.map((problem) => `still damaged: ${described(problem)}`),
    ok ? "The store is sound now." : "Not everything could be mended.",
  ];
}

function described({ area, subject, message, session }: Problem): string {
  if (!session) return `${subject}: ${message}.`;
  const label = session.label ? ` ${quote(session.label)}` : "";
  const seqs = session.seqs.map(([first, last]) => (first === last ? first : `${first}-${last}`));
  const part = subject.startsWith("refs/pending/")
    ? "the turn in progress of "
    : area === "session"
      ? ""
      : `the ${area} of `;
  return `${part}session ${session.id}${label}${seqs.length > 0 ? `, seq ${seqs.join(", ")}` : ""}: ${message}.`;
}

function remedied({ ref, outcome, losses }: Remedy): string {
  return `${outcome}: ${ref}${losses.length > 0 ? `. Lost: ${losses.join("; ")}` : ""}.`;
}
