import { hasCode } from "../../base/errors.ts";
import type { Candidate } from "../../memory/review/candidate.ts";
import { showVerdict } from "../commands/memory-review.ts";
import { asReverieError } from "../exit.ts";
import type { Invocation } from "../invocation.ts";
import { candidateLines } from "../render/changes.ts";
import { configFor } from "../setup.ts";
import { showConversation } from "./history-browser.ts";
import { pickAnswer, untilLeft } from "./menu.ts";

/** Shows each of `queue` with its diff, and takes a person's verdict on it. */
export function reviewCandidates(cli: Invocation, queue: Candidate[]): Promise<void> {
  return untilLeft(async () => {
    for (const [position, { id }] of queue.entries()) {
      // An earlier verdict, here or elsewhere, may have settled this one or put it in conflict.
      const candidate = cli.reverie.memory.candidates.get(id);
      if (candidate.state !== "waiting") continue;
      cli.out.write(`\n${candidateLines(candidate, cli.out.style).join("\n")}\n\n`);
      if (!(await decide(cli, candidate, `Candidate ${position + 1} of ${queue.length}`))) return;
    }
  });
}

/** Says whether the review goes on. */
async function decide(cli: Invocation, { id, conflicts, origin }: Candidate, message: string) {
  const { candidates } = cli.reverie.memory;
  const approvals =
    conflicts.length === 0
      ? ([["approve", "Approve"]] as const)
      : ([
          ["current", "Merge, and keep what memory has now"],
          ["proposed", "Merge, and overwrite that"],
        ] as const);
  const answers = [
    ...approvals,
    ["reject", "Reject"],
    ["skip", "Leave it for later"],
    ["open", "Show the conversation behind it"],
  ] as const;
  for (;;) {
    const action = await pickAnswer(cli.out, message, answers);
    if (action === undefined || action === "skip") return action === "skip";
    try {
      if (action === "open") {
        await showConversation(cli, origin);
        continue;
      }
      const keep = action === "current" || action === "proposed" ? action : undefined;
      const options = { keep, maxParts: configFor(cli).max_parts };
      showVerdict(
        cli.out,
        await (action === "reject" ? candidates.reject(id) : candidates.approve(id, options)),
      );
      return true;
    } catch (error) {
      if (!hasCode(error, "CONFLICT", "NOT_FOUND")) throw error;
      cli.out.error(asReverieError(error));
    }
  }
}
