/** The parts' private talk, before one of them answers. */

import { messageOf } from "../../base/errors.ts";
import type { Identity } from "../../memory/parts/roster.ts";
import type { ToolResultBlock } from "../../sessions/events.ts";
import { callsIn, inParallel, interrupted } from "../answer.ts";
import { ModelError } from "../model.ts";
import type { Council } from "./council.ts";
import { peerTools } from "./peer-tools.ts";
import type { Peer } from "./peer.ts";
import { DRAFTING } from "./persona.ts";

/**
 * Asks each of `parts` for a draft, and then whoever has mail or results to hear, until nobody has
 * or the rounds run out. It throws if the turn is interrupted, or if no part answers at all.
 */
export async function holdRounds(council: Council, parts: Identity[]): Promise<void> {
  const { context } = council;
  const { options, turn } = context;
  const failures: unknown[] = [];
  let due = parts.map((part) => council.peer(part));
  for (let round = 0; round < options.maxRounds && due.length > 0; round++) {
    failures.push(...(await holdRound(council, due)));
    if (options.signal.aborted) break;
    due = council.peers.filter((peer) => !peer.hasFailed && (peer.hasMail || peer.awaitsResults));
  }

  const isAnswered = council.peers.some(({ hasAnswered }) => hasAnswered);
  if (isAnswered) await council.recordCost();
  // The turn can be sent again only if no request at all went out.
  const sent = failures.find((one) => !(one instanceof ModelError) || one.dispatched);
  if (options.signal.aborted) throw interrupted(isAnswered || sent !== undefined);
  if (!isAnswered) throw sent ?? failures[0];
  if (failures.length > 0)
    context.warn({ message: `Not every part could take part. ${messageOf(failures[0])}` });
  if (due.length > 0)
    await context.record({ type: "limited", turn_id: turn.turn_id, reason: "peer-rounds" });
}

/** The models run side by side, and then their calls in a fixed order, so timing decides nothing. */
async function holdRound(council: Council, peers: Peer[]): Promise<unknown[]> {
  const { options, allowance } = council.context;
  const sent = () => Promise.resolve("Sent. Any reply comes as mail.");
  const replies = await inParallel(peers, options.maxParallel, async (peer) => {
    const tools = peerTools(council, peer, sent);
    return { peer, tools, answer: await council.ask(peer, DRAFTING, tools) };
  });

  for (const { peer, tools, answer } of replies) {
    if ("failure" in answer) continue;
    const results: ToolResultBlock[] = [];
    for (const call of callsIn(answer.content))
      if (!options.signal.aborted) results.push(await allowance.run(tools, call));
    if (results.length === 0) continue;
    peer.steps.push({ role: "tool", content: results });
    // A part that has its draft need not be paid for again, only to hear that all went well.
    const isDone = peer.draft !== "" && results.every(({ is_error }) => !is_error);
    peer.awaitsResults = !isDone && !allowance.isExceeded;
  }
  return replies.flatMap(({ answer }) => ("failure" in answer ? [answer.failure] : []));
}
