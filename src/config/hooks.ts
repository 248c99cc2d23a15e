/** How hooks are written in configuration. What they do is in agent/hooks. */

import * as v from "valibot";

export const HOOK_EVENTS = [
  "SessionStart",
  "SessionEnd",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "Stop",
  "PreCompact",
  "CwdChanged",
] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

export interface Hook {
  /** For bash. */
  command: string;
  /** A regular expression for all of the tool's name, or of the event's source, reason or trigger. */
  matcher?: string | undefined;
  /** In seconds. */
  timeout?: number | undefined;
}

export type HookTable = Partial<Record<HookEvent, Hook[]>>;

const LONGEST_TIMEOUT_SECONDS = 600;

/** @internal */
export const HOOKS: v.GenericSchema<unknown, HookTable> = v.record(
  v.picklist(HOOK_EVENTS),
  v.array(
    v.strictObject({
      command: v.pipe(v.string(), v.maxLength(10_000), v.regex(/\S/), v.excludes("\0")),
      matcher: v.optional(v.pipe(v.string(), v.maxLength(1000), v.check(isPattern))),
      timeout: v.optional(v.pipe(v.number(), v.gtValue(0), v.maxValue(LONGEST_TIMEOUT_SECONDS))),
    }),
  ),
);

export const HOOKS_EXPECTED =
  'tables such as [[hooks.Stop]], each with command = "…" and perhaps a matcher (a regular ' +
  `expression) and a timeout (up to ${LONGEST_TIMEOUT_SECONDS} seconds). The events are ${HOOK_EVENTS.join(", ")}`;

/** Whether `hook` is for something that goes by one of `names`. With no names, every hook is. */
export function matches({ matcher = "" }: Hook, names: readonly string[]): boolean {
  if (matcher === "" || matcher === "*" || names.length === 0) return true;
  return names.some((name) => new RegExp(`^(?:${matcher})$`).test(name));
}

/** One line for each hook. None is shortened, since people decide by these what may run. */
export function describeHooks(table: HookTable): string[] {
  return Object.entries(table).flatMap(([event, hooks]) =>
    hooks.map(
      ({ command, matcher }) =>
        `hook on ${event}${matcher ? ` ${JSON.stringify(matcher)}` : ""}: ${JSON.stringify(command)}`,
    ),
  );
}

function isPattern(matcher: string): boolean {
  try {
    if (matcher !== "*") new RegExp(matcher);
    return true;
  } catch {
    return false;
  }
}
