import { ReverieError } from "../base/errors.ts";
import type { RefReader } from "../store/draft.ts";
import { damaged, type Oid } from "../store/objects/object.ts";
import type { Store } from "../store/store.ts";
import { noSuchSession } from "./finder.ts";
import { PENDING_REFS, SESSION_REFS } from "./names.ts";
import { readCard } from "./cards.ts";
import { Transcript } from "./transcript.ts";

/** Refuses a branch that git has pointed at another session's commit, since writes would go there. */
export function transcriptAt(reader: RefReader, id: string, head: Oid, pending: Oid | undefined) {
  const transcript = new Transcript(reader, head, pending);
  if (transcript.state.id === id) return transcript;
  throw damaged(`the branch of session ${id} holds session ${transcript.state.id}`);
}

/** The session `id` as it is now, or `undefined` if the store has none. */
export function findTranscript(store: Store, id: string): Transcript | undefined {
  const [head, pending] = store.refs([SESSION_REFS + id, PENDING_REFS + id]);
  return head ? transcriptAt(store, id, head, pending) : undefined;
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
