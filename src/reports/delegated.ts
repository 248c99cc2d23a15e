/** What a session's subagents took, which is not part of its own totals. */

import { delegatedTurn } from "../agent/subagents/accounts.ts";
import { hasCode } from "../base/errors.ts";
import type { Sessions } from "../sessions/sessions.ts";
import type { Activity } from "./activity.ts";
import { Ledger, type Charge } from "./spending.ts";

/** Each child's own log says which models were used. What it does not account for names none. */
export async function delegatedCharges(
  sessions: Pick<Sessions, "read">,
  delegations: Activity["delegations"],
  seen = new Set<string>(),
): Promise<Charge[]> {
  const charges: Charge[] = [];
  for (const { session, usage } of delegations) {
    // An imported log can name any session, even its own.
    if (seen.has(session)) continue;
    seen.add(session);
    const child = await sessions.read(session).catch((error: unknown) => {
      if (!hasCode(error, "NOT_FOUND")) throw error;
    });
    const own: Charge[] = [];
    if (child) {
      const ledger = new Ledger(child.state);
      const events = [...delegatedTurn(child)];
      for (const event of events) ledger.add(event, false);
      const below = events.filter((event) => event.type === "delegated");
      own.push(...ledger.charges(), ...(await delegatedCharges(sessions, below, seen)));
    }
    const rest = (kind: "input_tokens" | "output_tokens") =>
      Math.max(
        own.reduce((left, charge) => left - (charge.usage?.[kind] ?? 0), usage[kind]),
        0,
      );
    const unnamed = { input_tokens: rest("input_tokens"), output_tokens: rest("output_tokens") };
    charges.push(...own);
    if (unnamed.input_tokens + unnamed.output_tokens > 0)
      charges.push({
        purpose: "answers",
        model: null,
        requests: 0,
        usage: unnamed,
        isRewound: false,
        isInherited: false,
      });
  }
  return charges;
}
