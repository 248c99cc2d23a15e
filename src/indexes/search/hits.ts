/** Reads the text behind a ranking, for as few passages and notes as the answer needs. */

import { hasCode, messageOf } from "../../base/errors.ts";
import type { Note } from "../../memory/note.ts";
import { readCard } from "../../sessions/cards.ts";
import type { LoggedEvent, Role } from "../../sessions/events.ts";
import { findTranscript, transcriptAt } from "../../sessions/lookup.ts";
import { PENDING_REFS, SESSION_REFS } from "../../sessions/names.ts";
import type { Transcript } from "../../sessions/transcript.ts";
import type { RefReader } from "../../store/draft.ts";
import { unlessDamaged } from "../../store/pass-over.ts";
import type { Store } from "../../store/store.ts";
import { saturated } from "../bm25.ts";
import { termsOf } from "../terms.ts";
import { Matcher, type Match } from "./matcher.ts";
import { commitOf, FIRST_SEQ, FLAGS, IS_TURN, LAST_SEQ, WIDTH, type Passages } from "./passages.ts";
import type { Query } from "./query.ts";
import { TOOL_WEIGHT, type Ranking } from "./ranking.ts";
import { snippetOf, type Snippet } from "./snippet.ts";
import { fileTerms, textsIn, type Text } from "./texts.ts";

/** The best place in one session, or a note. What only the other kind has is `null`. */
export interface SearchHit extends Snippet {
  session: string | null;
  /** The session's label, or the note's description. */
  label: string;
  /** Of the message that the snippet is from. */
  seq: number | null;
  /** The turn to fork from. A turn in progress has none yet. */
  node_id: string | null;
  score: number;
  handle: string | null;
  /** Of the session that started this one, if it is a subagent's. */
  parent_handle: string | null;
  role: Role | null;
  at: string;
  note: string | null;
}

const ROUNDS: [weight: number, roles: Role[]][] = [
  [1, ["user", "assistant"]],
  [TOOL_WEIGHT, ["tool"]],
];
const MOST_EVENTS_KEPT = 100;
/** Finding and inflating one passage costs about as much as reading on through this many events. */
const EVENTS_FOR_A_CHECK = 150;
/** Sums of the same worths may differ by this much. */
const EQUAL = 1e-9;

export class HitReader {
  readonly #store: Store;
  readonly #query: Query;
  readonly #matcher: Matcher;
  readonly #rarities: readonly number[];
  /** A phrase is worth more than all the terms. */
  readonly #phraseWorth: number;
  /** As they were when reading began, which spares each hit a look at the disk. */
  readonly #refs: RefReader;
  /** By session, how many of its passages were checked for phrases. */
  readonly #checks = new Map<string, number>();
  /** The sessions that lack a phrase altogether. */
  readonly #phraseless = new Set<string>();

  constructor(store: Store, query: Query, { rarities, totalRarity }: Ranking) {
    this.#store = store;
    this.#refs = store.snapshot().over(store);
    this.#query = query;
    this.#matcher = new Matcher(query);
    this.#rarities = rarities;
    this.#phraseWorth = totalRarity + 1;
  }

  /** Nothing if the passage lacks a phrase, or can no longer be read. */
  inSession(id: string, passages: Passages, passage: number, score: number): SearchHit | undefined {
    const field = (place: number) => passages.numbers[passage * WIDTH + place] ?? 0;
    if (this.#phraseless.has(id)) return undefined;
    try {
      const transcript = this.#transcriptOf(id);
      if (!transcript || this.#rulesOut(transcript)) return undefined;
      const [first, last] = [field(FIRST_SEQ), field(LAST_SEQ)];
      const read = () => eventsBetween(transcript, first, last);
      // Phrases mostly take both rounds, for which a turn of usual length is read only once.
      const isKept = this.#query.phrases.length > 0 && last - first < MOST_EVENTS_KEPT;
      const kept = isKept ? [...read()] : undefined;
      const best = this.#bestOf(() => kept ?? read());
      if (!best) return undefined;
      const { state } = transcript;
      const { seq, role, at } = best.text;
      return {
        session: id,
        label: readCard(this.#refs, state).label?.text ?? state.label,
        seq,
        node_id: field(FLAGS) & IS_TURN ? commitOf(passages, passage) : null,
        score,
        ...snippetOf(best.text.text, best.matches, this.#worth),
        ...{
          handle: state.handle,
          parent_handle: this.#handleOf(state.parent),
          role,
          at,
          note: null,
        },
      };
    } catch (error) {
      if (!hasCode(error, "DAMAGED")) throw error;
      this.#store.warn({ message: `Session ${id} is left out. ${messageOf(error)}` });
      return undefined;
    }
  }

  /** A note scores as a session would whose one turn said it. The mean turn says `meanLength` words. */
  inNote(note: Note, meanLength: number): SearchHit | undefined {
    const { id, description, content, created_at: at } = note;
    const text = content.startsWith(description.replace(/…$/, ""))
      ? content
      : `${description}\n${content}`;
    const phrases = this.#matcher.phrases(text);
    if (phrases.length < this.#query.phrases.length) return undefined;
    const terms = this.#matcher.terms(text);
    const length = meanLength > 0 ? termsOf(text).length / meanLength : 1;
    const score = this.#rarities.reduce((sum, rarity, place) => {
      const count = terms.filter(({ what }) => what === place).length;
      return sum + 2 * rarity * saturated(count, length);
    }, 0);
    return {
      ...{ session: null, label: description, seq: null, node_id: null, score },
      ...snippetOf(text, [...terms, ...phrases], this.#worth),
      ...{ handle: null, parent_handle: null, role: null, at, note: id },
    };
  }

  readonly #worth = (what: number): number => this.#rarities[what] ?? this.#phraseWorth;

  #transcriptOf(id: string): Transcript | undefined {
    // The commits of a turn in progress do not last, so they must be looked up afresh.
    if (this.#refs.ref(PENDING_REFS + id)) return findTranscript(this.#store, id);
    const head = this.#refs.ref(SESSION_REFS + id);
    return head ? transcriptAt(this.#refs, id, head, undefined) : undefined;
  }

  /** A session that cannot be read hides none that it started. */
  #handleOf(id: string | null | undefined): string | null {
    return (id && unlessDamaged(() => this.#transcriptOf(id)?.state.handle)) ?? null;
  }

  /** Once checking a session's passages for phrases costs as much as reading all of it, that is done. */
  #rulesOut(transcript: Transcript): boolean {
    const { phrases } = this.#query;
    const { id, progress } = transcript.state;
    const checks = (this.#checks.get(id) ?? 0) + 1;
    this.#checks.set(id, checks);
    if (phrases.length === 0 || checks !== Math.ceil(progress.next_seq / EVENTS_FOR_A_CHECK))
      return false;
    const found = new Set<number>();
    for (const { text } of textsIn(transcript.logged(1))) {
      for (const { what } of this.#matcher.phrases(text)) found.add(what);
      if (found.size === phrases.length) return false;
    }
    this.#phraseless.add(id);
    return true;
  }

  /** The text that has the most of the query. What was said comes before what tools did. */
  #bestOf(events: () => Iterable<LoggedEvent>): { text: Text; matches: Match[] } | undefined {
    const { role, terms, phrases, fileTerms: files } = this.#query;
    if (terms.length + phrases.length === 0) {
      for (const text of textsIn(events()))
        if (text.files?.flatMap(fileTerms).some((term) => files.includes(term)))
          return { text, matches: [] };
    }

    const most = (phrases.length + 1) * this.#phraseWorth - 1;
    const found = new Set<number>();
    let best: { text: Text; matches: Match[]; value: number } | undefined;
    const isSettled = (weight: number) =>
      found.size === phrases.length && best !== undefined && best.value >= weight * most - EQUAL;
    for (const [weight, roles] of ROUNDS) {
      if (isSettled(weight)) break;
      for (const text of textsIn(events(), role ? roles.filter((one) => one === role) : roles)) {
        const whole = this.#matcher.phrases(text.text);
        if (phrases.length > 0 && whole.length === 0) continue;
        for (const { what } of whole) found.add(what);
        const matches = [...this.#matcher.terms(text.text), ...whole];
        let value = 0;
        for (const what of new Set(matches.map(({ what }) => what)))
          value += weight * this.#worth(what);
        if (!best || value > best.value + EQUAL) best = { text, matches, value };
        if (isSettled(weight)) break;
      }
    }
    return found.size < phrases.length ? undefined : best;
  }
}

export function* eventsBetween(
  transcript: Transcript,
  first: number,
  last: number,
): Generator<LoggedEvent> {
  for (const event of transcript.logged(first)) {
    if (event.seq <= last) yield event;
    if (event.seq >= last) return;
  }
}
