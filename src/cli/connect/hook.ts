/**
 * What Claude Code's hooks run. Whatever happens it exits with 0, in time, and prints nothing but
 * the offer of memory: a status of 2 would block that agent, and its model would read stray output.
 */

import { isAbsolute } from "node:path";
import { ReverieError } from "../../base/errors.ts";
import { textIn } from "../../importers/fields.ts";
import { parseObject } from "../../importers/jsonl.ts";
import { utf8 } from "../../importers/source-file.ts";
import type { LoggedOutput } from "../diagnostics.ts";
import { readStdinBytes } from "../input.ts";
import { openHome } from "../open.ts";
import { HOOKS, isHookEvent } from "./claude-code.ts";

const INPUT_PATIENCE_MS = 3000;
/** It gives up this long before Claude Code would kill it and say so. */
const MARGIN_MS = 1500;

export async function answerHook(out: LoggedOutput): Promise<void> {
  out.command = "hook";
  // The store is safe to leave at any moment, and the next hook does what this one did not.
  const giveUp = (reason: unknown) => {
    out.log("error", reason);
    process.exit(0);
  };
  const giveUpAt = (msAfterStart: number) => {
    const late = () => giveUp(new ReverieError("BUSY", "A hook ran out of time.", { hint: "" }));
    return setTimeout(late, Math.max(msAfterStart - performance.now(), 0)).unref();
  };
  process.on("uncaughtException", giveUp);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(0));

  try {
    const waiting = giveUpAt(INPUT_PATIENCE_MS);
    const payload = parseObject(utf8.decode(await readStdinBytes("request")));
    clearTimeout(waiting);
    const event = payload?.hook_event_name;
    if (!payload || !isHookEvent(event)) return;
    giveUpAt(HOOKS[event].timeout * 1000 - MARGIN_MS);

    const cwd = textIn(payload.cwd);
    const reverie = openHome({ cwd: cwd && isAbsolute(cwd) ? cwd : undefined });
    try {
      if (event === "SessionStart") {
        out.write((await import("./offer.ts")).offerOf(reverie.memory));
        await out.flush();
      } else await (await import("./record.ts")).record(reverie, event, payload);
    } finally {
      await reverie.close();
    }
  } catch (error) {
    giveUp(error);
  }
}
