/** Runs a goal's turns, one after another, until something ends them. */

import { hasCode, messageOf, ReverieError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import {
  isOverBudget,
  LONGEST_GOAL_REASON,
  shownGoal,
  type Goal,
  type GoalStatus,
  type StoredGoal,
} from "../../sessions/goal.ts";
import type { Session } from "../../sessions/session.ts";
import type { Store } from "../../store/store.ts";
import { activation } from "./changes.ts";
import { continuationOf } from "./prompts.ts";

/** How many turns one pursuit takes that no budget limits. */
export const GOAL_TURN_CAP = 25;

export interface PursuitOptions {
  /** A new budget to go on with. */
  budget?: number | null | undefined;
  /** Hears of each turn before it starts. */
  onTurn?: ((next: { goal: Goal; isWrapUp: boolean }) => void) | undefined;
  /** Asked between turns. If it says so, the goal is paused. */
  shouldPause?: (() => boolean) | undefined;
  /** Aborting it interrupts the turn, and pauses the goal. */
  signal?: AbortSignal | undefined;
}

/** Runs one turn with `prompt`, marked as the goal's. */
export type TakeTurn = (prompt: string, options: { by: { kind: "goal" } }) => Promise<unknown>;

/** A goal is active only while a live process holds its session's claim of this kind. */
const pursuits = (store: Store) => store.claims<{ pid: number }>("goals");

export async function goalOf(store: Store, id: string, read: () => StoredGoal | undefined) {
  const isPursued = async () => (await pursuits(store).holders()).has(id);
  // A pursuit may begin or end around the read. Its claim covers all the time that it is active.
  const wasPursued = await isPursued();
  const goal = read();
  return goal ? shownGoal(goal, wasPursued || (await isPursued())) : null;
}

export async function pursue(
  store: Store,
  session: Session,
  takeTurn: TakeTurn,
  options: PursuitOptions,
): Promise<Goal | null> {
  const taken = await pursuits(store).take(session.id, { pid: process.pid });
  if ("heldBy" in taken) {
    throw new ReverieError("BUSY", "The goal is being worked on already.", {
      hint: "Wait for that to end, or interrupt it.",
    });
  }
  try {
    await session.changeGoal((goal) => activation(goal, options.budget));
    await takeTurns(session, takeTurn, options).catch(async (error: unknown) => {
      const isInterrupted = hasCode(error, "INTERRUPTED") || options.signal?.aborted;
      const stopping = isInterrupted
        ? stop(session, "paused", "It was interrupted.")
        : stop(session, "blocked", messageOf(error));
      // The turn's failure is the one to report, and a goal that is left active shows as paused.
      await stopping.catch(() => undefined);
      throw isInterrupted ? interruption() : error;
    });
    return session.goal ? shownGoal(session.goal, false) : null;
  } finally {
    await taken.claim.release();
  }
}

async function takeTurns(session: Session, takeTurn: TakeTurn, options: PursuitOptions) {
  const { onTurn, shouldPause, signal } = options;
  let unmetered = 0;
  for (let goal = session.goal; goal?.status === "active"; goal = session.goal) {
    if (signal?.aborted) throw interruption();
    const isWrapUp = isOverBudget(goal);
    onTurn?.({ goal: shownGoal(goal, true), isWrapUp });
    await takeTurn(continuationOf(goal), { by: { kind: "goal" } });

    const after = session.goal;
    if (!after) return;
    // A budget is no limit on a provider that reports no tokens.
    if (after.token_budget === null || after.tokens_used === goal.tokens_used) unmetered++;
    if (isWrapUp && isOverBudget(after)) {
      await stop(session, "budget_limited", "Its token budget is used up.");
    } else if (unmetered === GOAL_TURN_CAP) {
      const without = after.token_budget === null ? "a budget" : "token counts from the provider";
      await stop(session, "budget_limited", `It took ${unmetered} turns without ${without}.`);
    } else if (shouldPause?.()) await stop(session, "paused", null);
  }
}

/** Whatever ended the goal first stands, such as the model's own verdict. */
function stop(session: Session, status: GoalStatus, why: string | null): Promise<void> {
  const reason = why && oneLine(session.redactor.text(why), LONGEST_GOAL_REASON);
  return session.changeGoal((goal) =>
    goal?.status === "active" ? { type: "goal_changed", goal: { status, reason } } : undefined,
  );
}

function interruption(): ReverieError {
  return new ReverieError("INTERRUPTED", "The work on the goal was interrupted.", {
    hint: "`goal resume` carries on with it.",
  });
}
