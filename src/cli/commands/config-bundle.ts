import { oneLine, plural, printable } from "../../base/text.ts";
import type { BundleReport } from "../../config/bundle/import.ts";
import { isConfirmed } from "../asking.ts";
import type { Command } from "../command.ts";

const exportCommand: Command = {
  name: "config export",
  args: "<file>",
  summary: "Write your settings, key bindings and memory to one file, without keys",
  examples: ["config export reverie-bundle.json"],
  async run(cli, file: string) {
    const { reverie, out } = cli;
    const { exportBundle } = await import("../../config/bundle/export.ts");
    const { environmentFor } = await import("../../agent/tools/shell/environment.ts");
    const { secrets } = environmentFor(process.env);
    const { userFile } = reverie.configuration();
    const report = await exportBundle(reverie.memory.site, userFile, cli.path(file), secrets);
    const { settings, grants, notes, withheld } = report;
    if (withheld.length > 0)
      out.warn({ message: `Left out, so that no key travels: ${withheld.join(", ")}.` });
    out.result(report, () => [
      `Wrote ${plural(settings.length, "setting")}, ${plural(grants, "grant")} and ${plural(notes, "note")} to ${oneLine(report.file, 1000)}.`,
    ]);
  },
};

const importCommand: Command = {
  name: "config import",
  args: "<file>",
  summary: "Take in the settings, key bindings and memory of a bundle",
  flags: ["dry-run", "yes"],
  examples: ["config import reverie-bundle.json --dry-run", "config import reverie-bundle.json"],
  async run(cli, file: string) {
    const { reverie, out, flags } = cli;
    const { changesAnything, importBundle } = await import("../../config/bundle/import.ts");
    const dryRun = flags["dry-run"] ?? false;
    const { userFile } = reverie.configuration();
    const report = await importBundle(reverie.memory.site, userFile, cli.path(file), {
      dryRun,
      async consent(changes) {
        if (flags.yes) return true;
        // Written here, since a question shortens its statement and all of this must be read.
        cli.screen?.write(`${consentLines(changes).join("\n")}\n`);
        return isConfirmed(cli, "These take effect as if you had set them.", "Import the bundle?");
      },
    });
    out.result({ ...report, dry_run: dryRun }, () => [
      ...(changesAnything(report) ? describe(report, dryRun) : ["There is nothing new in it."]),
      ...report.notes.kept.map(({ id, reason }) => `Passed over ${id}. ${reason}`),
    ]);
  },
};

export const bundleCommands = [exportCommand, importCommand];

function describe(report: BundleReport, dryRun: boolean): string[] {
  const { settings, retired, grants, notes, needs_consent, backup } = report;
  return [
    dryRun ? "Nothing was changed. An import would bring:" : "Imported:",
    settings.length > 0 && `  settings: ${settings.join(", ")}`,
    retired.length > 0 && `  commented out, as for the provider before: ${retired.join(", ")}`,
    grants.length > 0 && `  ${plural(grants.length, "grant")}`,
    notes.added.length > 0 && `  ${plural(notes.added.length, "new note")}`,
    notes.updated.length > 0 && `  ${plural(notes.updated.length, "updated note")}`,
    ...(dryRun && needs_consent.length > 0 ? consentLines(needs_consent) : []),
    backup !== null && `Your file as it was is ${oneLine(backup, 1000)}.`,
  ].filter((line) => line !== false);
}

function consentLines(changes: string[]): string[] {
  return ["The bundle needs your consent for:", ...changes.map((line) => `  ${printable(line)}`)];
}
