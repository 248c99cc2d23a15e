import { pageSize } from "../../base/page.ts";
import type { Command } from "../command.ts";
import { readChosenSession } from "../session-choice.ts";

const graph: Command = {
  name: "sessions graph",
  args: "[session]",
  summary: "Draw a session's family of forks and rewinds, the latest's by default",
  examples: ["sessions graph", "sessions graph fix-login-12 --json"],
  async run(cli, selector?: string) {
    const { reverie, out } = cli;
    const family = await reverie.sessions.graph(
      selector ?? (await readChosenSession(cli))?.id ?? (await reverie.sessions.latest()),
    );
    const { graphLines } = await import("../render/branches.ts");
    out.result(family, () => graphLines(out, family));
  },
};

const diff: Command = {
  name: "sessions diff",
  args: "<a> <b>",
  summary: "Show where two sessions part ways, and what each went on to",
  flags: ["limit"],
  examples: ["sessions diff fix-login-12 try-a-cookie-13"],
  async run({ reverie, out, page }, a: string, b: string) {
    const difference = await reverie.sessions.diff(a, b);
    const { diffLines } = await import("../render/branches.ts");
    out.result(difference, () => diffLines(out, difference, pageSize(page)));
  },
};

export const branchCommands: [Command, ...Command[]] = [graph, diff];
