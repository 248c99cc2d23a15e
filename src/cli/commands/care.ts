import type { Command } from "../command.ts";

export const careCommands: Command[] = [
  {
    name: "stats",
    summary: "Show where the space goes",
    flags: ["limit"],
    examples: ["stats", "stats --limit 30"],
    run: async (cli) => (await import("../care/stats.ts")).showStats(cli),
  },
  {
    name: "gc",
    summary: "Repack the store and clear what nothing needs",
    flags: ["checkpoints-older-than", "dry-run", "yes"],
    examples: ["gc", "gc --checkpoints-older-than 30d --dry-run"],
    run: async (cli) => (await import("../care/gc.ts")).showGc(cli),
  },
  {
    name: "backup",
    args: "<file>",
    summary: "Write a snapshot of the store to one file",
    flags: ["checkpoints", "force"],
    examples: ["backup reverie.bundle", "backup reverie.bundle --checkpoints --force"],
    run: async (cli, file: string) => (await import("../care/backup.ts")).showBackup(cli, file),
  },
  {
    name: "restore",
    args: "<file>",
    summary: "Merge a backup into the store, keeping newer history",
    flags: ["yes"],
    examples: ["restore reverie.bundle"],
    run: async (cli, file: string) => (await import("../care/restore.ts")).showRestore(cli, file),
  },
];
