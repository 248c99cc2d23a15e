/** What the model of one open session knows about files. */

import { hash } from "node:crypto";
import type { Session } from "../../../sessions/session.ts";
import { messageTokens } from "../../tokens.ts";
import type { TurnContext } from "../../turn-context.ts";
import { requestBudget } from "../../window.ts";

/** Of one version of one file. */
export interface Knowledge {
  /** How many lines it has seen from the start, with no gap. `Infinity` once that is all. */
  lines: number;
  /** Whether `read_file` has given it whole. */
  wasShown: boolean;
}

/** Left for the instructions and the tools, when judging whether the context has been cut. */
const RESERVED_TOKENS = 2000;

const ledgers = new WeakMap<Session, Evidence>();

/** Versions are told apart by content, since an edit may leave both size and time as they were. */
export class Evidence {
  readonly #epoch: number;
  readonly #files = new Map<string, Knowledge & { version: string }>();

  private constructor(epoch: number) {
    this.#epoch = epoch;
  }

  /** Empty for a new handle, and again after each rewind or compaction. */
  static of(session: Session): Evidence {
    const held = ledgers.get(session);
    const evidence = held && held.#epoch === session.epoch ? held : new Evidence(session.epoch);
    ledgers.set(session, evidence);
    return evidence;
  }

  /** Whether any version of `file` is known. */
  has(file: string): boolean {
    return this.#files.has(file);
  }

  get(file: string, bytes: Buffer): Knowledge | undefined {
    const known = this.#files.get(file);
    return known?.version === hash("sha256", bytes) ? known : undefined;
  }

  set(file: string, bytes: Buffer, knowledge: Knowledge): void {
    this.#files.set(file, { ...knowledge, version: hash("sha256", bytes) });
  }
}

/** Whether a result of `output` is in the context, and that is too small to have been trimmed. */
export function isInView({ session, options }: TurnContext, output: string): boolean {
  const messages = session.read().context();
  const tokens = messages.reduce((sum, message) => sum + messageTokens(message), RESERVED_TOKENS);
  if (tokens > requestBudget(options.contextWindow) / 2) return false;
  return messages.some(({ content }) =>
    content.some((block) => block.type === "tool_result" && block.output === output),
  );
}
