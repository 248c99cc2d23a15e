/** What a hook that succeeded says on standard output, in the forms that Claude Code reads. */

import { valueAt } from "../../config/tables.ts";
import type { Verdict } from "./hooks.ts";

export const NO_REASON = "It gave no reason.";
const FIELDS = ["decision", "hookSpecificOutput", "continue", "suppressOutput", "systemMessage"];

/** Only a refusal counts. Whatever a reply allows or rewrites is passed over. */
export function readReply(output: string): Verdict {
  const reply = parseOrNull(output);
  if (FIELDS.every((field) => valueAt(reply, [field]) === undefined))
    return { blocked: undefined, context: output };

  const text = (...path: string[]) => {
    const value = valueAt(reply, path);
    return typeof value === "string" && value !== "" ? value : undefined;
  };
  const specific = (field: string) => text("hookSpecificOutput", field);
  // A guard that wants a person to look must not be waved through by an allow rule.
  const isDenied = ["deny", "ask"].includes(specific("permissionDecision") ?? "");
  const reason = specific("permissionDecisionReason") ?? text("reason") ?? NO_REASON;
  return {
    blocked: isDenied || text("decision") === "block" ? reason : undefined,
    context: specific("additionalContext") ?? "",
  };
}

function parseOrNull(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
