import { printable } from "../../base/text.ts";
import type { Memory } from "../../memory/memory.ts";
import type { Candidate } from "../../memory/review/candidate.ts";
import { usageError, type Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import type { Output } from "../output.ts";
import { waitingNotice } from "../render/dream.ts";
import { table } from "../render/table.ts";
import { ago } from "../render/time.ts";
import { configFor } from "../setup.ts";

const NONE_WAITS = "No candidate waits for review.";

const candidates: Command = {
  name: "memory candidates",
  summary: "List what models have proposed, and waits for you",
  flags: ["all", "limit"],
  examples: ["memory candidates"],
  run: listCandidates,
};

const review: Command = {
  name: "memory review",
  summary: "Go through the candidates, each with its diff",
  flags: ["all"],
  examples: ["memory review"],
  async run(cli) {
    const { reverie, out, flags } = cli;
    const items = reverie.memory.candidates.list({ all: flags.all, limit: 0 }).items.reverse();
    if (cli.isInteractive && items.length > 0)
      return (await import("../prompt/review.ts")).reviewCandidates(cli, items);
    const { candidateLines } = await import("../render/changes.ts");
    const lines = () => items.flatMap((item) => [...candidateLines(item, out.style), ""]);
    out.list({ items }, lines, NONE_WAITS);
    if (items.length > 0) out.notice("Decide with `reverie memory approve ID` or `reject ID`.");
  },
};

const approve: Command = {
  name: "memory approve",
  args: "<id>",
  summary: "Merge a candidate into memory",
  examples: ["memory approve cand_7k2"],
  async run(cli, id: string) {
    const options = { maxParts: configFor(cli).max_parts };
    showVerdict(cli.out, await cli.reverie.memory.candidates.approve(id, options));
  },
};

const resolve: Command = {
  name: "memory resolve",
  args: "<id>",
  summary: "Merge a candidate or a dream that has conflicts",
  flags: ["keep"],
  examples: ["memory resolve dream_7k2 --keep current"],
  async run(cli, id: string) {
    const { keep } = cli.flags;
    if (keep === undefined)
      throw usageError(
        "Which side of a conflict stands?",
        "Add --keep current or --keep proposed.",
      );
    const options = { keep, maxParts: configFor(cli).max_parts };
    showVerdict(cli.out, await cli.reverie.memory.candidates.approve(id, options));
  },
};

const reject: Command = {
  name: "memory reject",
  args: "<id>",
  summary: "Drop a candidate, which is then not proposed again",
  examples: ["memory reject cand_7k2"],
  run: async ({ reverie, out }, id: string) =>
    showVerdict(out, await reverie.memory.candidates.reject(id)),
};

const abandon: Command = {
  ...reject,
  name: "memory abandon",
  summary: "Drop a dream that could not be merged",
  examples: ["memory abandon dream_7k2"],
};

export const memoryReviewCommands = [candidates, review, approve, reject, resolve, abandon];

function listCandidates({ reverie, out, flags, page }: Invocation): void {
  const found = reverie.memory.candidates.list({ ...page, all: flags.all });
  const rows = () =>
    found.items.map(({ id, kind, scope, conflicts, created_at, description }) => [
      id,
      conflicts.length > 0 ? `${kind}, in conflict` : kind,
      scope,
      ago(created_at),
      description,
    ]);
  out.list(
    found,
    () => table(out, ["ID", "KIND", "SCOPE", "PROPOSED", "CHANGE"], rows()),
    NONE_WAITS,
  );
}

export function sayIfCandidatesWait(out: Output, memory: Memory): void {
  const count = memory.candidates.count();
  if (count > 0) out.notice(waitingNotice(count));
}

export async function showCandidate({ reverie, out }: Invocation, selector: string): Promise<void> {
  const candidate = reverie.memory.candidates.get(selector);
  const { candidateLines } = await import("../render/changes.ts");
  out.result(candidate, () => candidateLines(candidate, out.style));
}

export function showVerdict(out: Output, candidate: Candidate): void {
  const { id, kind, state, description, changes } = candidate;
  const verb = state === "approved" ? "Approved" : "Rejected";
  out.result(candidate, () => [`${verb} ${id}: ${printable(description)}`]);
  if (kind === "skill" && state === "approved")
    out.notice(`It is a draft until \`reverie memory enable ${changes[0]?.id ?? ""}\`.`);
}
