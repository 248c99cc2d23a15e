import { openSync } from "node:fs";
import { ReadStream } from "node:tty";
import { ReverieError } from "../../base/errors.ts";
import { oneLine, plural } from "../../base/text.ts";
import type { PurgeProgress } from "../../purge/operation.ts";
import { changesNothing, describePreview, type PurgePreview } from "../../purge/preview.ts";
import type { PurgeReport, PurgeTarget } from "../../purge/purge.ts";
import { isConfirmed } from "../asking.ts";
import { usageError } from "../command.ts";
import { textOrStdin } from "../input.ts";
import type { Invocation } from "../invocation.ts";
import { withStatusLine } from "../status-line.ts";

const PHASES: Record<PurgeProgress["phase"], string> = {
  searching: "Searching",
  rewriting: "Rewriting",
  marking: "Finding what stays",
  packing: "Repacking",
  proving: "Proving",
};
const FILES_SHOWN = 20;

const BEYOND_REACH = [
  "",
  "A purge cannot reach:",
  "  Remotes: `reverie sync --publish-purge` replaces their branches. Old objects stay until the host prunes them, so ask it to, or make the repository anew.",
  "  Other machines: each purges at its next sync, once its user agrees.",
  "  Backups, mirrors and exports: delete them, and make new ones.",
  "  The files that were imported: delete them, or edit them in the tool that wrote them.",
  "  Your own files: edit them, or the next checkpoint saves them again.",
  "  What a model's provider has kept: see its terms.",
  "  Freed disk blocks and file system snapshots: only disk encryption protects those.",
];

export async function runPurge(cli: Invocation): Promise<void> {
  const { out, flags } = cli;
  const target = await targetOf(cli);
  const report = await cli.interruptible((signal) =>
    withStatusLine(out, (show) =>
      cli.reverie.store.purge(target, {
        signal,
        dryRun: flags["dry-run"],
        onProgress: ({ phase, done, total }) =>
          show(`${PHASES[phase]}: ${total ? `${Math.floor((100 * done) / total)}%` : done}`),
        confirm(preview) {
          if (flags.yes) return true;
          if (!out.isJson) out.write(`${planOf(preview).join("\n")}\n`);
          return isConfirmed(cli, "This cannot be undone.", "Purge?", signal);
        },
      }),
    ),
  );
  out.result(report, () => (flags["dry-run"] ? planOf(report) : summaryOf(report)));
}

async function targetOf({ flags, out }: Invocation): Promise<PurgeTarget> {
  const { text, session, note, project = [] } = flags;
  const [named, ...others] = [
    ...(text === undefined ? [] : [{ text }]),
    ...(session === undefined ? [] : [{ session }]),
    ...(note === undefined ? [] : [{ note }]),
    ...project.map((one) => ({ project: one })),
  ];
  if (!named || others.length > 0) {
    throw usageError(
      "`reverie purge` takes exactly one of --text -, --session, --note and --project.",
      "`reverie purge --help` has examples.",
    );
  }
  if (!("text" in named)) return named;
  if (named.text !== "-") {
    throw usageError(
      "--text takes only -, and reads the text from standard input.",
      "Arguments are seen by other processes, and kept in your shell's history: clear this one from there.",
    );
  }
  if (!process.stdin.isTTY) return { text: await textOrStdin(["-"]) };
  out.notice("Type or paste the text, which is not shown, and then Enter and Ctrl+D.");
  return { text: await readUnseen() };
}

/** Through a stream of its own, which leaves standard input open for the question. */
async function readUnseen(): Promise<string> {
  const terminal = new ReadStream(openSync("/dev/tty", "r")).setRawMode(true).setEncoding("utf8");
  const typed: string[] = [];
  try {
    for await (const keys of terminal.iterator({
      destroyOnReturn: false,
    }) as AsyncIterable<string>) {
      for (const key of keys) {
        if (key === "\u0003")
          throw new ReverieError("INTERRUPTED", "Nothing was purged.", { hint: "" });
        if (key === "\u0004") return typed.join("").replace(/\r\n?/g, "\n").replace(/\n$/, "");
        if (key === "\u007f") typed.pop();
        else typed.push(key);
      }
    }
    return "";
  } finally {
    terminal.setRawMode(false).destroy();
  }
}

function planOf(preview: PurgePreview): string[] {
  if (changesNothing(preview)) return ["No history holds it."];
  const rotate = "If it is a credential, rotate it first: a purge cannot take back what was sent.";
  return [
    ...(preview.kinds.includes("text") ? [rotate] : []),
    "This purge would:",
    ...describePreview(preview).map((line) => `  ${line}`),
    ...taughtOf(preview),
  ];
}

function taughtOf({ taught }: PurgePreview): string[] {
  return [...new Set(taught.map(({ session }) => session))].flatMap((id) => [
    `These notes came from ${id}, and stay: ${taught.flatMap(({ note, session }) => (session === id ? note : [])).join(", ")}`,
    `  \`reverie memory retract --session ${id}\` withdraws them, and \`reverie purge --note\` erases one.`,
  ]);
}

function summaryOf(report: PurgeReport): string[] {
  const { files, objects_scanned, travels } = report;
  const listed = (heading: string, paths: string[] = []) => [
    ...(paths.length > 0 ? [heading] : []),
    ...paths.slice(0, FILES_SHOWN).map((path) => `  ${oneLine(path, 300)}`),
    ...(paths.length > FILES_SHOWN
      ? [`  and ${paths.length - FILES_SHOWN} more, which --json lists`]
      : []),
  ];
  const past = (line: string) =>
    line.replace(/^Rewrite/, "Rewrote").replace(/^(Erase|Delete)/, "$1d");
  return [
    ...(changesNothing(report) ? ["No history held it."] : describePreview(report).map(past)),
    `Read all ${plural(objects_scanned ?? 0, "object")} of the store afterwards: none holds it.`,
    ...taughtOf(report),
    ...listed("These files of yours still hold it. Edit or delete them:", files?.holding),
    ...listed("These could not be read, so look at them yourself:", files?.unreadable),
    ...(travels
      ? []
      : ["A sync cannot tell other machines where it was, so run this purge on each."]),
    ...(files ? ["If it is a credential, rotate it."] : []),
    ...BEYOND_REACH,
  ];
}
