/** Makes segments from sessions. It only reads the store, so any thread can do it. */

import { hasCode } from "../../base/errors.ts";
import type { LoggedEvent } from "../../sessions/events.ts";
import { chunksOf, type Tip } from "../../sessions/log/branch.ts";
import { withPayloads } from "../../sessions/log/entries.ts";
import type { ObjectReader, Oid } from "../../store/objects/object.ts";
import { HAS_TEXT, type Passages } from "./passages.ts";
import type { Buckets } from "./posting-log.ts";
import { hashOf } from "./postings.ts";
import { TermCounter } from "./term-counter.ts";
import { dateWords, fileTerms, textsIn, type Text } from "./texts.ts";

/** The passages of one session that are not indexed yet, oldest first. */
export interface Job {
  id: string;
  tip: Tip;
  /** They come with the job, since their commits do not last. */
  pending: LoggedEvent[];
  passages: NewPassage[];
}

export interface NewPassage {
  parent: number;
  commit: Oid;
  first: number;
  last: number;
  flags: number;
}

/** Passages and their postings, which count passages from 0. It is never changed. */
export interface Segment {
  passages: Passages;
  buckets: Buckets;
}

/** With any `damaged` session, and why it is, the segments are of no use. */
export interface Built {
  segments: Segment[];
  damaged: [id: string, reason: string][];
}

/** These bound the memory that a segment takes to build. */
const MOST_POSTINGS = 1_500_000;
const MOST_TOOL_POSTINGS_OF_A_PASSAGE = 1_000_000;
const PIECE_CHARACTERS = 1 << 20;

export function buildSegments(reader: ObjectReader, jobs: readonly Job[]): Built {
  const built: Built = { segments: [], damaged: [] };
  let draft = new SegmentDraft();
  for (const job of jobs) {
    try {
      const upTo = eventTaker(reader, job);
      for (const passage of job.passages) {
        draft.add(passage, textsIn(upTo(passage.last)));
        if (!draft.isFull) continue;
        built.segments.push(draft.finish());
        draft = new SegmentDraft();
      }
    } catch (error) {
      // A `TypeError` comes of an event from elsewhere that lacks the fields of its type.
      if (!hasCode(error, "DAMAGED") && !(error instanceof TypeError)) throw error;
      built.damaged.push([job.id, (error as Error).message]);
    }
  }
  if (!draft.isEmpty) built.segments.push(draft.finish());
  return built;
}

/** Gives a job's events in one pass over its log, a stretch at a time. */
function eventTaker(reader: ObjectReader, { tip, pending, passages }: Job) {
  const first = passages[0]?.first ?? Infinity;
  const events = (function* () {
    if (first < tip.state.progress.next_seq) yield* chunksOf(reader, tip).from(first);
    yield* pending.filter(({ seq }) => seq >= first);
  })();
  let next = events.next();
  return function* (last: number): Generator<LoggedEvent> {
    for (; !next.done && next.value.seq <= last; next = events.next())
      yield withPayloads(reader, next.value);
  };
}

export class SegmentDraft {
  readonly #counter = new TermCounter();
  readonly #numbers: number[] = [];
  readonly #commits: Oid[] = [];

  get isEmpty(): boolean {
    return this.#commits.length === 0;
  }

  get isFull(): boolean {
    return this.#counter.log.size > MOST_POSTINGS;
  }

  add({ parent, commit, first, last, flags }: NewPassage, texts: Iterable<Text>): void {
    const counter = this.#counter;
    counter.log.enter(this.#commits.push(commit) - 1);
    const limit = counter.log.size + MOST_TOOL_POSTINGS_OF_A_PASSAGE;
    let [minute, said, tool, opening] = [0, 0, 0, 0];
    for (const { seq, at, role, text, files = [] } of texts) {
      if (!(flags & HAS_TEXT)) {
        flags |= HAS_TEXT;
        const time = Date.parse(at) || 0;
        minute = Math.floor(time / 60_000);
        [opening] = hashOf(`${seq} ${at} ${text.slice(0, 200)}`);
        counter.addText(dateWords(time), "date");
      }
      for (const term of files.flatMap(fileTerms)) counter.addTerm(term, "tool");
      if (role !== "tool") said += counter.addText(text, role);
      else {
        for (const piece of piecesOf(text))
          if (counter.log.size < limit) tool += counter.addText(piece, role);
      }
    }
    this.#numbers.push(parent, first, last, flags, minute, said, tool, opening);
  }

  finish(): Segment {
    const commits = new Uint8Array(Buffer.from(this.#commits.join(""), "hex"));
    const passages = { numbers: Int32Array.from(this.#numbers), commits };
    return { passages, buckets: this.#counter.log.encode() };
  }
}

/** Divides a long text between lines. */
function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  for (let start = 0, end; start < text.length; start = end) {
    end = text.indexOf("\n", start + PIECE_CHARACTERS) + 1 || text.length;
    pieces.push(text.slice(start, end));
  }
  return pieces;
}
