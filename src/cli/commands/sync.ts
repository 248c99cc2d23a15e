import type { Command } from "../command.ts";

const load = () => import("../sync/syncing.ts");

const sync: Command = {
  name: "sync",
  args: "[remote]",
  summary: "Fetch, merge and push through a git remote, or through all that are remembered",
  flags: ["project", "yes", "accept-purges", "publish-purge", "dry-run"],
  examples: ["sync git@example.com:me/history.git", "sync /mnt/team.git --project .", "sync"],
  run: async (cli, remote?: string) => (await load()).sync(cli, remote),
};

const remotes: Command = {
  name: "remotes",
  summary: "List the remotes that sync remembers",
  examples: ["remotes"],
  run: async (cli) => (await load()).showRemotes(cli),
};

const forget: Command = {
  name: "remotes forget",
  args: "<remote>",
  summary: "Stop syncing with a remote. What it holds stays there",
  examples: ["remotes forget /mnt/team.git"],
  run: async (cli, remote: string) => (await load()).forgetRemote(cli, remote),
};

export const syncCommands = [sync, remotes, forget];
