/** Turns what a person typed, or left unsaid, into one session. */

import { hasCode, ReverieError } from "../base/errors.ts";
import { onlyMatch } from "../base/selection.ts";
import { quote } from "../base/text.ts";
import { readCommit } from "../store/objects/commit.ts";
import type { Store } from "../store/store.ts";
import { PENDING_REFS, SESSION_REFS } from "./names.ts";
import type { Listing, SessionIndex } from "./summary.ts";

type Test = (listing: Listing) => boolean;

/**
 * Finds a session by handle, label, or the start of its label, handle or id. An exact match beats a prefix,
 * and `projects` come before the others, whose labels count only when typed in full.
 */
export async function findBySelector(
  index: SessionIndex,
  selector: string,
  { projects, preferRemoved }: { projects: readonly string[]; preferRemoved: boolean },
): Promise<string> {
  const candidates = selector.trim() === "" ? [] : await index.named(selector);
  const starts = (text: string) => text.toLowerCase().startsWith(selector.toLowerCase());
  const isHere = within(projects);
  const tiers: Test[] = [
    ({ summary }) => summary.handle === selector,
    (listing) => isHere(listing) && listing.summary.label === selector,
    (listing) =>
      (isHere(listing) && (starts(listing.summary.label) || starts(listing.summary.handle))) ||
      (/^ses_/i.test(selector) && starts(listing.summary.id)),
    ({ summary }) => summary.label === selector,
  ];
  for (const tier of tiers) {
    const matches = candidates.filter(tier);
    const preferred = matches.filter(({ summary }) => summary.removed === preferRemoved);
    const id = only(selector, preferred.length > 0 ? preferred : matches);
    if (id) return id;
  }
  throw noSuchSession(selector);
}

/** The session of `projects`, not removed, whose label, handle or id is exactly `name`. */
export async function findByName(index: SessionIndex, name: string, projects: readonly string[]) {
  const matches = (await index.named(name))
    .filter(within(projects))
    .filter(({ summary }) => !summary.removed)
    .filter(({ summary }) => [summary.label, summary.handle, summary.id].includes(name));
  const labelled = matches.filter(({ summary }) => summary.label === name);
  return only(name, oursFirst(labelled.length > 0 ? labelled : matches));
}

/** The session of `projects`, not removed, that was made with `key`. */
export async function findByKey(index: SessionIndex, key: string, projects: readonly string[]) {
  const listings = (await index.named(key)).filter(within(projects));
  const matches = listings.filter((listing) => listing.key === key && !listing.summary.removed);
  return oursFirst(matches)[0]?.summary.id;
}

/** The latest session that a person or a script drove in `checkout`, or else in `projects`. */
export async function findLatest(
  store: Store,
  index: SessionIndex,
  projects: readonly string[],
  checkout: string,
) {
  let elsewhere: Listing | undefined;
  const accept: Test = (listing) => {
    if (!listing.driven || listing.summary.removed) return false;
    if (listing.order > (elsewhere?.order ?? -1)) elsewhere = listing;
    return listing.checkout === checkout;
  };
  const [here] = await index.recent(projects, accept, 1);
  const found = here ?? elsewhere;
  const latest = found?.isForeign ? await ourLineOf(index, projects, found) : found;
  const rival = index.unreadable.find((id) => lastActive(store, id) >= (latest?.order ?? 0));
  if (rival) {
    throw new ReverieError("DAMAGED", `The latest session may be ${rival}, which is damaged.`, {
      hint: "Choose a session with --resume, or start a new one.",
    });
  }
  if (latest) return latest.summary.id;
  throw new ReverieError("NOT_FOUND", "This project has no session to continue.", {
    hint: "Start one without --continue, or see `reverie sessions --all` for others.",
  });
}

export function noSuchSession(selector: string): ReverieError {
  return new ReverieError("NOT_FOUND", `No session matches ${quote(selector)}.`, {
    hint: "`reverie sessions` lists this project's; add --all for every project's.",
  });
}

/** Where a sync made two forks of a session, and `theirs` is another machine's, this machine's. */
async function ourLineOf(index: SessionIndex, projects: readonly string[], theirs: Listing) {
  const isOurs: Test = ({ isForeign, driven, summary }) => !isForeign && driven && !summary.removed;
  const [ours] = await index.recent(projects, isOurs, 1);
  const kinOf = ({ summary }: Listing) => [summary.id, summary.forked_from?.session ?? summary.id];
  return ours && kinOf(ours).some((id) => kinOf(theirs).includes(id)) ? ours : theirs;
}

/** Two machines may each have made a session by one name. Each then goes on with its own. */
function oursFirst(matches: Listing[]): Listing[] {
  const ours = matches.filter(({ isForeign }) => !isForeign);
  return ours.length > 0 ? ours : matches;
}

/** A time that the session was not active after, judged by its last commit alone. */
function lastActive(store: Store, id: string): number {
  try {
    const [pending, head = ""] = store.refs([PENDING_REFS + id, SESSION_REFS + id]);
    return readCommit(store, pending ?? head).time + 1000;
  } catch (error) {
    if (hasCode(error, "DAMAGED")) return Infinity;
    throw error;
  }
}

function within(projects: readonly string[]): Test {
  return (listing) => listing.projects.some((project) => projects.includes(project));
}

function only(selector: string, matches: Listing[]): string | undefined {
  const describe = ({ summary }: Listing) => `${summary.id} (${summary.handle})`;
  return onlyMatch(selector, matches, "session", describe)?.summary.id;
}
