import { ReverieError } from "../base/errors.ts";
import type { COMMAND_FLAGS } from "./flags.ts";
import type { Invocation } from "./invocation.ts";

/** A command is a thin view of the library: it reads its arguments, makes a call, and renders. */
export interface Command {
  /** The words that choose it, such as `sessions fork`. */
  name: string;
  /** As help shows them: `<required> [optional] <many...>`. Their number is checked against it. */
  args?: string;
  summary: string;
  flags?: (keyof typeof COMMAND_FLAGS)[];
  /** Whether help lists the flags that choose a conversation. */
  converses?: true;
  /** A stray argument may be a secret, so no error repeats it. */
  isDiscreet?: true;
  examples: string[];
  run(cli: Invocation, ...args: string[]): Promise<void> | void;
}

export function usageError(message: string, hint: string): ReverieError {
  return new ReverieError("USAGE", message, { hint });
}
