/** Runs hooks: JSON on standard input, a time limit, and exit status 2 to block. */

import { existsSync } from "node:fs";
import { messageOf } from "../../base/errors.ts";
import { clip, oneLine, plural, quote } from "../../base/text.ts";
import type { Hook, HookEvent } from "../../config/hooks.ts";
import { Redactor } from "../../secrets/redactor.ts";
import { environmentFor } from "../tools/shell/environment.ts";
import { Excerpt } from "../tools/shell/excerpt.ts";
import { runInGroup } from "../tools/shell/process-group.ts";
import type { HookOptions, Occurrence, Verdict } from "./hooks.ts";
import { NO_REASON, readReply } from "./reply.ts";

const BLOCKING_STATUS = 2;
const CANNOT_BLOCK: readonly HookEvent[] = ["SessionStart", "SessionEnd", "CwdChanged"];
const TIMEOUT_SECONDS = 60;
/** Whoever is leaving should not be kept waiting. */
const LEAVING_TIMEOUT_SECONDS = 5;
const MOST_OUTPUT_BYTES = 64 << 10;
const MOST_CHARACTERS = 10_000;

/** The first hook that blocks is the last to run. One that fails is only warned of. */
export async function runHooks(
  hooks: Hook[],
  occurrence: Occurrence,
  options: HookOptions,
): Promise<Verdict> {
  const { event, signal } = occurrence;
  const contexts: string[] = [];
  let blocked: string | undefined;
  for (const hook of hooks) {
    const warn = (what: string) =>
      options.onWarning?.({ message: `The ${event} hook ${quote(hook.command)} ${what}` });
    const outcome = await runHook(hook, occurrence, options).catch(
      (error: unknown) => `could not be run: ${messageOf(error)}`,
    );
    if (signal.aborted) break;
    if (typeof outcome === "string") warn(outcome);
    else if (outcome.blocked !== undefined && CANNOT_BLOCK.includes(event))
      warn(`cannot block this event. ${oneLine(outcome.blocked, 300)}`);
    else {
      contexts.push(outcome.context);
      blocked = outcome.blocked && clip(outcome.blocked, MOST_CHARACTERS);
      if (blocked) break;
    }
  }
  return { blocked, context: clip(contexts.filter(Boolean).join("\n"), MOST_CHARACTERS) };
}

/** What the hook said, or how it failed. */
async function runHook(
  { command, timeout }: Hook,
  { event, at, runIn, fields, signal }: Occurrence,
  options: HookOptions,
): Promise<Verdict | string> {
  const [session, cwd] = "place" in at ? [at, at.place.cwd] : [undefined, at.cwd];
  if (!existsSync(cwd)) return `could not be run: ${cwd} no longer exists.`;
  const { environment, secrets } = environmentFor(options.environment);
  const redactor = (session?.redactor ?? new Redactor()).with(secrets);
  const payload = {
    hook_event_name: event,
    session_id: session?.id ?? null,
    cwd,
    permission_mode: session?.settings.permission_mode ?? null,
    ...fields,
  };
  const seconds = timeout ?? (event === "SessionEnd" ? LEAVING_TIMEOUT_SECONDS : TIMEOUT_SECONDS);
  const [output, errors] = [new Excerpt(MOST_OUTPUT_BYTES), new Excerpt(MOST_OUTPUT_BYTES)];
  const ending = await runInGroup({
    command,
    cwd: runIn ?? cwd,
    environment,
    timeoutMs: seconds * 1000,
    signal,
    onOutput: (bytes) => output.add(bytes),
    dialogue: { input: `${JSON.stringify(payload)}\n`, onError: (bytes) => errors.add(bytes) },
  });

  const textOf = (excerpt: Excerpt) => excerpt.text(redactor).trim();
  if (ending === 0) return readReply(textOf(output));
  if (ending === BLOCKING_STATUS) return { blocked: textOf(errors) || NO_REASON, context: "" };
  if (ending === "timeout") return `timed out after ${plural(seconds, "second")}, and was stopped.`;
  if (typeof ending === "string") return `was ${ending}.`;
  return `failed with exit status ${ending}. ${oneLine(textOf(errors), 300)}`.trim();
}
