import { oneLine, plural } from "../../base/text.ts";
import { memoryMarkdown } from "../../memory/export.ts";
import type { Command } from "../command.ts";
import { deliver } from "../deliver.ts";
import { EXIT_STATUS } from "../exit.ts";

const exportCommand: Command = {
  name: "memory export",
  summary: "Write all current notes as Markdown or JSON",
  flags: ["format", "output"],
  examples: ["memory export --output memory.md", "memory export --format json"],
  async run(cli) {
    const format = cli.format(["markdown", "json"]);
    const memory = cli.reverie.memory.export();
    const isTheValue =
      cli.out.isJson && cli.flags.output === undefined && cli.flags.format !== "markdown";
    if (isTheValue) cli.out.jsonLine(memory);
    else
      await deliver(
        cli,
        [format === "json" ? `${JSON.stringify(memory, null, 2)}\n` : memoryMarkdown(memory)],
        { format },
      );
  },
};

const importCommand: Command = {
  name: "memory import",
  args: "<folder>",
  summary: "Bring in Markdown notes, as Claude Code and Koder keep them",
  examples: ["memory import .koder/memory"],
  async run(cli, folder: string) {
    const outcome = await cli.reverie.memory.import(cli.path(folder));
    const { imported, updated, unchanged, skipped, failed } = outcome;
    if (failed.length > 0) process.exitCode = EXIT_STATUS.failure;
    const listed = (word: string, files: typeof failed) =>
      files.map(({ path, reason }) => oneLine(`${word} ${path}: ${reason}`, 1000));
    cli.out.result(outcome, () => [
      ...listed("Skipped", skipped),
      ...listed("Failed", failed),
      `Imported ${plural(imported.length, "note")}; ${updated.length} updated, ${unchanged.length} unchanged.`,
    ]);
  },
};

export const memoryFileCommands = [exportCommand, importCommand];
