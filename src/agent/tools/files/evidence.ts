/** What the model of one open session knows about files. */

import { hash } from "node:crypto";
import type { Session } from "../../../sessions/session.ts";

/** Of one version of one file. */
export interface Knowledge {
  /** How many lines it has seen from the start, with no gap. `Infinity` once that is all. */
  lines: number;
  /** Whether `read_file` has given it whole. Whatever takes that out of the context clears this. */
  wasShown: boolean;
}

interface Read {
  output: string;
  first: number;
  last: number;
  isWhole: boolean;
}

type Versioned = Knowledge & { version: string };

const ledgers = new WeakMap<Session, Evidence>();

/** Versions are told apart by content, since an edit may leave both size and time as they were. */
export class Evidence {
  readonly #epoch: number;
  readonly #files = new Map<string, Versioned>();
  /** The digest of each file's latest read, and what that result alone tells. */
  readonly #reads = new Map<string, { digest: string; known: Versioned }>();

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

  /** Just after a compaction: counts the reads that gave `outputs` as made since. */
  static carryOver(session: Session, outputs: string[]): void {
    const before = ledgers.get(session);
    if (!before) return;
    const evidence = Evidence.of(session);
    const digests = new Set(outputs.map(digestOf));
    for (const [file, { digest, known }] of before.#reads)
      if (digests.has(digest)) evidence.#files.set(file, known);
  }

  /** Whether any version of `file` is known. */
  has(file: string): boolean {
    return this.#files.has(file);
  }

  get(file: string, bytes: Buffer): Knowledge | undefined {
    const known = this.#files.get(file);
    return known?.version === digestOf(bytes) ? known : undefined;
  }

  set(file: string, bytes: Buffer, knowledge: Knowledge): void {
    this.#files.set(file, { ...knowledge, version: digestOf(bytes) });
  }

  /** Adds a read that gave `output`, with the lines `first` to `last`, or `Infinity` for the end. */
  addRead(file: string, bytes: Buffer, { output, first, last, isWhole }: Read): void {
    const known = this.get(file, bytes) ?? { lines: 0, wasShown: false };
    const version = digestOf(bytes);
    const lines = first > known.lines + 1 ? known.lines : Math.max(known.lines, last);
    this.#files.set(file, { version, lines, wasShown: known.wasShown || isWhole });
    const alone = { version, lines: first === 1 ? last : 0, wasShown: isWhole };
    this.#reads.set(file, { digest: digestOf(output), known: alone });
  }
}

function digestOf(content: Buffer | string): string {
  return hash("sha256", content);
}
