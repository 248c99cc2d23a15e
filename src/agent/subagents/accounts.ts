/** What subagents have used, as their parents record it. */

import { oneLine } from "../../base/text.ts";
import { NO_USAGE, type EventBody, type LoggedEvent, type Usage } from "../../sessions/events.ts";
import { addUsage, PROMPT_LABEL_LIMIT } from "../../sessions/state.ts";
import type { Transcript } from "../../sessions/transcript.ts";
import type { TurnContext } from "../turn-context.ts";

type Delegation = Omit<Extract<EventBody, { type: "delegated" }>, "type" | "turn_id">;
export type Outcome = Delegation["outcome"];

/** The label that a child starts with is also where the name of its agent is kept. */
export function labelFor(agent: string, prompt: string): string {
  return `${agent}: ${oneLine(prompt, PROMPT_LABEL_LIMIT)}`;
}

/** The turn that its parent asked for. Any later one is the user's own. */
export function* delegatedTurn(child: Transcript): Generator<LoggedEvent> {
  for (const event of child.logged(1)) {
    yield event;
    if (event.type === "turn_settled") return;
  }
}

/** With what its own subagents have recorded there. */
export function usageOf(child: Transcript): Required<Usage> {
  let total = addUsage(NO_USAGE, NO_USAGE);
  for (const event of delegatedTurn(child))
    if ("usage" in event && event.usage) total = addUsage(total, event.usage);
  return total;
}

export function recordDelegation(parent: TurnContext, delegation: Delegation): Promise<void> {
  return parent.record({ type: "delegated", turn_id: parent.turn.turn_id, ...delegation });
}

/** Records the children whose process died before it could. */
export async function recordOrphans(context: TurnContext): Promise<void> {
  const { sessions } = context.family;
  const { items } = await sessions.list({ all: true, children: true, limit: 0 });
  const orphansOf = async (parent: Transcript): Promise<Delegation[]> => {
    const unrecorded = new Set(
      items
        .filter((one) => one.parent === parent.state.id && one.source === "subagent")
        .map(({ id }) => id),
    );
    for (const event of parent.logged(1))
      if (event.type === "delegated") unrecorded.delete(event.session);

    const orphans: Delegation[] = [];
    for (const session of unrecorded) {
      const child = await sessions.read(session);
      const agent = /^([\w-]{1,64}): /.exec(child.state.label)?.[1];
      if (agent === undefined || child.state.forked_from) continue;
      const below = await orphansOf(child);
      const usage = below.reduce((sum, one) => addUsage(sum, one.usage), usageOf(child));
      orphans.push({ session, agent, outcome: "interrupted", usage });
    }
    return orphans;
  };
  const transcript = context.session.read();
  for (const orphan of await orphansOf(transcript))
    await recordDelegation(context, { ...orphan, for_goal: lastAnsweredForGoal(transcript) });
}

/** Whether the model's latest message was in a turn of the goal that the session has now. */
function lastAnsweredForGoal(transcript: Transcript): boolean {
  const { goal } = transcript.state;
  if (!goal) return false;
  let goalTurn: string | undefined;
  let isForGoal = false;
  for (const event of transcript.logged(goal.seq)) {
    if (event.type === "turn_continued") goalTurn = event.turn_id;
    if (event.type === "message" && event.role === "assistant")
      isForGoal = event.turn_id === goalTurn;
  }
  return isForGoal;
}
