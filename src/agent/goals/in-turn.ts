/** What is different about a turn that a goal has started. */

import * as v from "valibot";
import { oneLine } from "../../base/text.ts";
import type { Usage } from "../../sessions/events.ts";
import { isOverBudget, LONGEST_GOAL_REASON, tokensIn } from "../../sessions/goal.ts";
import type { Session } from "../../sessions/session.ts";
import { defineTool, refusal, type Tool } from "../tools/tool.ts";
import type { TurnContext, Voice } from "../turn-context.ts";
import { requireGoal } from "./changes.ts";

/** @internal */
export const UPDATE_GOAL = {
  name: "update_goal",
  description:
    "End the work on the user's goal. Use complete only when all of the objective is met, and " +
    "blocked only when you cannot go on without the user.",
  input: v.strictObject({
    status: v.picklist(["complete", "blocked"]),
    reason: v.optional(
      v.pipe(v.string(), v.description("One line: what shows it is met, or what you need.")),
    ),
  }),
};

export class GoalTurn {
  readonly objective: string;
  /** The budget was spent before this turn, which is only to say how things stand. */
  readonly isWrapUp: boolean;
  readonly #session: Session;
  #steps = 0;
  /** The subagents of this step, on all levels, and what the goal had used before the first. */
  #delegated: { before: number; children: Session[] } | undefined;

  constructor(session: Session) {
    const goal = requireGoal(session.goal);
    this.objective = goal.objective;
    this.isWrapUp = isOverBudget(goal);
    this.#session = session;
  }

  /** Whether the budget is used up, with the usage of an answer that is not recorded yet. */
  isSpent(unrecorded?: Usage): boolean {
    const { goal } = this.#session;
    if (!goal?.token_budget) return false;
    const { before = 0, children = [] } = this.#delegated ?? {};
    const below = children.map((child) => tokensIn(child.read().state.progress.usage));
    // The log has a subagent only once it has ended, so the two counts overlap.
    const used = Math.max(
      goal.tokens_used,
      below.reduce((sum, tokens) => sum + tokens, before),
    );
    return isOverBudget({ ...goal, tokens_used: used + tokensIn(unrecorded) });
  }

  /** Holds a new subagent's tokens against the budget while it works. */
  meter(child: Session): void {
    this.#delegated ??= { before: this.#session.goal?.tokens_used ?? 0, children: [] };
    this.#delegated.children.push(child);
  }

  /** A wrap-up, or a turn that has given its verdict, gets one last answer past the budget. */
  get forbidsTools(): boolean {
    return this.#steps > 0 && this.isSpent();
  }

  /** Takes note of a step, and says whether the turn ends here and leaves the rest to a wrap-up. */
  endsAfterStep(): boolean {
    this.#steps++;
    this.#delegated = undefined;
    return !this.isWrapUp && this.isSpent() && this.#session.goal?.status === "active";
  }

  equip(context: TurnContext, voice: Voice): Voice {
    return { ...voice, tools: [...(this.isWrapUp ? [] : voice.tools), this.#tool(context)] };
  }

  #tool(context: TurnContext): Tool {
    return defineTool(UPDATE_GOAL, async ({ status, reason = "" }) => {
      const { goal } = this.#session;
      if (goal?.status !== "active") throw refusal(`The goal is ${goal?.status ?? "cleared"}.`);
      if (goal.objective !== this.objective)
        throw refusal("The user has changed the objective. The next turn states it.");
      if (this.isWrapUp && status === "blocked")
        return "The goal stops at its budget. Tell the user what you need.";
      const changes = { status, reason: oneLine(reason, LONGEST_GOAL_REASON) || null };
      await context.record({ type: "goal_changed", goal: changes });
      return `The goal is marked ${status}. Give the user your closing answer.`;
    });
  }
}
