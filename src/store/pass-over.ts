import { hasCode, type ReverieError } from "../base/errors.ts";
import type { OnWarning } from "../base/warning.ts";

/** The value of `read`, unless it meets damage. */
export function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, "DAMAGED")) return undefined;
    throw error;
  }
}

/** For work on many things: the value of `read`, or if `what` is damaged a warning that names it. */
export function passOverDamage<T>(warn: OnWarning, what: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    warnOfDamage(warn, what)(error);
    return undefined;
  }
}

/** As {@link passOverDamage}, for a promise's `catch`. */
export function warnOfDamage(warn: OnWarning, what: string): (error: unknown) => void {
  return (error) => {
    if (!hasCode(error, "DAMAGED")) throw error;
    const { message, hint } = error as ReverieError;
    warn({ message: `${what} is left out. ${message}`, hint });
  };
}
