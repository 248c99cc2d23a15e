/** Reads the lines of one or more exports, in one pass, and lets through only valid events. */

import { quote } from "../../base/text.ts";
import type { LoggedEvent, JsonObject } from "../../sessions/events.ts";
import { isCount } from "../fields.ts";
import { readRecords } from "../jsonl.ts";
import type { SourceFile } from "../source-file.ts";
import { HIGHEST_SEQ, isoTime, parseBody, parseManifest, type Manifest } from "./schema.ts";

interface Line {
  readonly record: JsonObject;
  readonly number: number;
}

export class ExportReader {
  /** Whether any event that was taken has since been changed by a purge. */
  hasPurged = false;
  /** The session's next event. Seqs only grow. */
  event: LoggedEvent | undefined;
  readonly #file: SourceFile;
  readonly #records: ReturnType<typeof readRecords>;
  #ahead: Line | undefined;
  #line = 0;
  #last = { seq: 0, at: "" };

  constructor(file: SourceFile) {
    this.#file = file;
    this.#records = readRecords(file, "event");
    this.#take();
  }

  /** Goes to the next manifest, past whatever is left of this session. */
  nextSession(): Manifest | undefined {
    while (this.#takeEventLine());
    const line = this.#take();
    if (!line) return undefined;
    const manifest = parseManifest(line.record, line.number);
    this.#last = { seq: 0, at: manifest.created_at };
    this.advance();
    return manifest;
  }

  advance(): void {
    this.event = undefined;
    for (let line; !this.event && (line = this.#takeEventLine());) {
      this.#line = line.number;
      this.event = this.#parse(line.record);
    }
    if (this.event) this.#last = this.event;
  }

  /** Reports damage at the line of {@link event}. */
  warn(problem: string): void {
    this.#file.warn(this.#line, problem);
  }

  #parse({ seq, at, node_id, marker, ...fields }: JsonObject): LoggedEvent | undefined {
    if (this.#startsAgain(seq)) {
      this.warn("Left out a session that lacks its manifest.");
      while (this.#takeEventLine());
      return undefined;
    }
    if (!this.#isInOrder(seq)) {
      this.warn("Left out an event whose seq is missing or out of order.");
      return undefined;
    }
    const body = parseBody(fields);
    if (typeof body === "string") {
      this.warn(`Left out an event that is not valid at ${body}.`);
      return undefined;
    }
    const unknown = body.type !== "foreign_record" && Object.keys(fields).find(isNotIn(body));
    if (unknown) this.warn(`Left out the unknown field ${quote(unknown)}.`);
    const time = isoTime(at);
    if (!time) this.warn("This event has no valid time, so it takes that of the one before.");
    return { ...body, seq, at: time ?? this.#last.at };
  }

  /** A seq that overshoots the next line's is the wrong one, or it would cost all that follows. */
  #isInOrder(seq: unknown): seq is number {
    const [last, next] = [this.#last.seq, this.#ahead?.record.seq];
    if (typeof seq !== "number" || !isCount(seq) || seq <= last || seq > HIGHEST_SEQ) return false;
    return !(isCount(next) && last + 1 < next && next < seq);
  }

  #startsAgain(seq: unknown): boolean {
    const [last, next] = [this.#last.seq, this.#ahead?.record.seq];
    return seq === 1 && last > 1 && isCount(next) && next <= last;
  }

  #takeEventLine(): Line | undefined {
    return this.#ahead?.record.type === "manifest" ? undefined : this.#take();
  }

  #take(): Line | undefined {
    const line = this.#ahead;
    const next = this.#records.next();
    this.#ahead = next.done ? undefined : { record: next.value[0], number: next.value[1].line };
    return line;
  }
}

function isNotIn(body: object): (key: string) => boolean {
  return (key) => !Object.hasOwn(body, key);
}
