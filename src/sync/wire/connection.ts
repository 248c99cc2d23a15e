/** What the ways of reaching a remote have in common. */

import { ReverieError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import type { Oid } from "../../store/objects/object.ts";

export type Service = "git-upload-pack" | "git-receive-pack";
export type Environment = Readonly<Record<string, string | undefined>>;

export interface Reach {
  /** For git, ssh and credentials. */
  env: Environment;
  /** How long a remote may stay silent. */
  patienceMs: number;
  signal: AbortSignal;
}

export interface Advertisement {
  refs: Map<string, Oid>;
  capabilities: Set<string>;
}

/** One use of a service: it says what it has, and then answers at most one request. */
export interface Exchange extends Advertisement {
  send(request: Buffer[]): AsyncIterable<Buffer>;
  close(): Promise<void>;
}

export interface Connection {
  /** Its address, without credentials. */
  readonly name: string;
  open(service: Service): Promise<Exchange>;
  /** Text from the remote or from a program, made fit for a message. */
  readonly quoted: (text: string) => string;
}

export const TRY_AGAIN = "Nothing is lost. Run the sync again.";
const LONGEST_QUOTE = 500;

/** `text` on one line, without `secrets` or the login of any URL. */
export function withoutCredentials(text: string, secrets: Iterable<string> = []): string {
  let clean = text.replace(/(:\/\/)[^\s/]*@/g, "$1");
  for (const secret of secrets) if (secret) clean = clean.replaceAll(secret, "***");
  return oneLine(clean, LONGEST_QUOTE);
}

export function remoteFailure(message: string, hint = TRY_AGAIN): ReverieError {
  return new ReverieError("REMOTE", /[.!?]$/.test(message) ? message : `${message}.`, { hint });
}

export function stalled(name: string, { patienceMs }: Reach): ReverieError {
  return remoteFailure(`${name} stopped answering for ${patienceMs / 1000} seconds`);
}
