import type { ReverieError } from "../../base/errors.ts";
import { refusal } from "./tool.ts";

/** An interrupted call gets a result like any other. The turn ends before its next step. */
export function interruption(): ReverieError {
  return refusal("The call was interrupted by the user before it finished.");
}

/** Waits for `work`, which is someone else's code, until `graceMs` after `signal` has aborted. */
export async function unlessInterrupted<T>(
  signal: AbortSignal,
  graceMs: number,
  work: () => Promise<T>,
): Promise<T> {
  if (signal.aborted) throw interruption();
  let timer: NodeJS.Timeout | undefined;
  let onAbort = () => {};
  const abandoned = new Promise<never>((_, reject) => {
    const giveUp = () => reject(interruption());
    onAbort = graceMs === 0 ? giveUp : () => (timer = setTimeout(giveUp, graceMs));
  });
  signal.addEventListener("abort", onAbort);
  try {
    return await Promise.race([abandoned, work()]);
  } finally {
    signal.removeEventListener("abort", onAbort);
    clearTimeout(timer);
  }
}
