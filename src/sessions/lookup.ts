import { ReverieError } from "../base/errors.ts";
import type { Store } from "../store/store.ts";
import { noSuchSession } from "./finder.ts";
import { PENDING_REFS, SESSION_REFS } from "./names.ts";
import { readCard } from "./cards.ts";
import { Transcript } from "./transcript.ts";

/** The session `id` as it is now, or `undefined` if the store has none. */
export function findTranscript(store: Store, id: string): Transcript | undefined {
  const [head, pending] = store.refs([SESSION_REFS + id, PENDING_REFS + id]);
  return head ? new Transcript(store, head, pending) : undefined;
}

export function readTranscript(store: Store, id: string): Transcript {
  const transcript = findTranscript(store, id);
  if (!transcript) throw noSuchSession(id);
  return transcript;
}

/** As {@link readTranscript}, for work that a removed session must be restored for. */
export function readActiveTranscript(store: Store, id: string): Transcript {
  const transcript = readTranscript(store, id);
  if (!readCard(store, transcript.state).removed) return transcript;
  const { handle } = transcript.state;
  throw new ReverieError("SESSION_REMOVED", `Session ${handle} was removed.`, {
    hint: `\`reverie sessions restore ${handle}\` brings it back.`,
  });
}
