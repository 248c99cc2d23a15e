import type { Command } from "../command.ts";

export const purgeCommand: Command = {
  name: "purge",
  summary: "Erase a text, or a --session, note or project, from all history",
  flags: ["text", "note", "project", "yes", "dry-run"],
  isDiscreet: true,
  examples: [
    "purge --text - < leaked-key.txt",
    "purge --session fix-login-12",
    "purge --note note_809bx51fa51d --yes",
    "purge --project ../old-client --dry-run",
  ],
  run: async (cli) => (await import("../care/purge.ts")).runPurge(cli),
};
