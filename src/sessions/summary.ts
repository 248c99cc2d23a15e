import type { Mode } from "../memory/parts/modes.ts";
import type { RefReader } from "../store/draft.ts";
import { readCard } from "./cards.ts";
import { readCounter } from "./counter.ts";
import type { Settings, Usage } from "./events.ts";
import type { ForkOrigin, Source } from "./state.ts";
import type { Transcript } from "./transcript.ts";

/** `draining` is a session whose driver is leaving, and still has work to clean up. */
export type Presence = "idle" | "driven" | "draining";

/** A session as lists show it. */
export interface SessionSummary extends Omit<Settings, "host"> {
  id: string;
  label: string;
  /** Short, and unique in the store. */
  handle: string;
  mode: Mode;
  source: Source;
  project: string;
  cwd: string;
  /** How many turns have settled. */
  turns: number;
  head_node_id: string | null;
  forked_from: ForkOrigin | null;
  parent: string | null;
  usage: Required<Usage>;
  removed: boolean;
  created_at: string;
  updated_at: string;
  presence: Presence;
}

/** What an index keeps of a session: all that lists show or go by. Its presence is always idle. */
export interface Listing {
  summary: SessionSummary;
  order: number;
  driven: boolean;
  checkout: string;
  key: string | null;
  /** Whether another machine wrote to it last. */
  isForeign: boolean;
  /** The project that it began in and, if it has moved to another, that one too. */
  projects: string[];
}

/** `home` is this store's, which a caller with many sessions reads once. */
export function listingOf(
  reader: RefReader,
  transcript: Transcript,
  home = readCounter(reader)?.home,
): Listing {
  const { state, headNode } = transcript;
  const { id, handle, mode, source, project, parent, forked_from, created_at, place } = state;
  const { usage, updated_at, order, driven } = state.progress;
  const { host, ...settings } = state.settings;
  const card = readCard(reader, state);
  return {
    summary: {
      id,
      label: card.label?.text ?? state.label,
      handle,
      mode,
      source,
      project,
      cwd: place.cwd,
      ...settings,
      turns: transcript.tip.state.progress.turns,
      head_node_id: headNode,
      forked_from,
      parent,
      usage,
      removed: card.removed ?? false,
      created_at,
      updated_at,
      presence: "idle",
    },
    order,
    driven,
    checkout: place.checkout,
    key: state.key,
    isForeign: !transcript.pending && state.home !== null && state.home !== home,
    projects: [...new Set([project, place.project])],
  };
}

/** Answers about many sessions at once. Each reflects the store as it is when it is asked for. */
export interface SessionIndex {
  /** Up to `limit` listings that `accept` takes, latest first, from `projects` or from all. */
  recent(
    projects: readonly string[] | undefined,
    accept: (listing: Listing) => boolean,
    limit: number,
  ): Promise<Listing[]>;
  /** As {@link recent}, of the sessions that another one started. It reads no others. */
  children(
    projects: readonly string[],
    accept: (listing: Listing) => boolean,
    limit: number,
  ): Promise<Listing[]>;
  /** A session, and all that forks connect it with, in no order. */
  relatives(id: string): Promise<Listing[]>;
  /** The listings whose id, handle, label or key starts with `prefix`, in any letter case. */
  named(prefix: string): Promise<Listing[]>;
  /** The ids of the damaged sessions that the latest answer had to leave out. */
  readonly unreadable: readonly string[];
}
