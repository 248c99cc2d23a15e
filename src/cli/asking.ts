/** The ways to ask the person at the terminal. Without one, there are none. */

import { describeCost } from "../agent/tokens.ts";
import type { RunOptions } from "../agent/turn-context.ts";
import type { Invocation } from "./invocation.ts";

const load = () => import("./prompt/questions.ts");

export function questionsFor(
  cli: Invocation,
  signal: AbortSignal | undefined,
): Pick<RunOptions, "onPermission" | "confirmCost"> {
  const terminal = terminalOf(cli);
  if (!terminal) return {};
  return {
    onPermission: async (request, turn) =>
      (await load()).askPermission(terminal, request, turn.signal),
    confirmCost: (cost) => isConfirmed(cli, costNotice(cost), "Go ahead?", signal),
  };
}

/** With nobody to ask, the answer is no. */
export async function isConfirmed(
  cli: Invocation,
  statement: string,
  question: string,
  signal?: AbortSignal,
) {
  const terminal = terminalOf(cli);
  return terminal !== undefined && (await load()).confirm(terminal, statement, question, signal);
}

export function costNotice(cost: { calls: number; tokens: number }): string {
  return `Summarising this conversation takes ${describeCost(cost)}.`;
}

function terminalOf({ screen, out, keyboard }: Invocation) {
  return screen && { screen, style: out.style, keyboard };
}
