import { oneLine, plural } from "../../base/text.ts";
import type { Command } from "../command.ts";
import { EXIT_STATUS } from "../exit.ts";
import { sessionTable } from "../render/sessions.ts";

const SESSIONS_SHOWN = 20;

export const importCommand: Command = {
  name: "import",
  args: "<path...>",
  summary: "Bring in pi's sessions, from files or folders",
  flags: ["dry-run"],
  examples: ["import ~/.pi/agent/sessions", "import session.jsonl --dry-run"],
  async run(cli, ...paths) {
    const { reverie, out } = cli;
    const dryRun = cli.flags["dry-run"] ?? false;
    const report = await reverie.import(
      paths.map((path) => cli.path(path)),
      { dryRun },
    );
    const { imported, updated, unchanged, skipped, failed } = report;
    if (failed.length > 0) process.exitCode = EXIT_STATUS.failure;

    const ids = dryRun || out.isJson ? [] : [...imported, ...updated, ...unchanged];
    const sessions = await Promise.all(
      ids.slice(0, SESSIONS_SHOWN).map((id) => reverie.sessions.get(id)),
    );
    out.result(report, () => [
      ...sessionTable(out, sessions),
      ...failed.map(
        ({ path, reason }) => `${out.style.red("Failed:")} ${oneLine(`${path}: ${reason}`, 1000)}`,
      ),
      `${dryRun ? "Would import" : "Imported"} ${plural(imported.length, "session")}; ${updated.length} updated, ` +
        `${unchanged.length} unchanged, ${plural(skipped.length, "file")} skipped, ${failed.length} failed.`,
    ]);
    if (sessions[0]) {
      out.notice(`To carry on: reverie --resume ${sessions[0].handle}`);
      out.notice(
        "Each session is in the project that it ran in; `reverie sessions --all` lists them.",
      );
    }
  },
};
