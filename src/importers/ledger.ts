/**
 * Remembers what each file gave, so that one that has not changed is not read again. It is only an
 * index: an entry counts while the file, its companions and its sessions are all as they were.
 */

import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { crc32 } from "node:zlib";
import { PENDING_REFS, SESSION_REFS } from "../sessions/names.ts";
import type { RefSnapshot } from "../store/refs/ref-snapshot.ts";
import type { Store } from "../store/store.ts";
import type { FileResult } from "./file-importer.ts";
import { stampOf, type Stamp } from "./stamp.ts";

/** Raise it when an importer comes to find more in the same files. */
const VERSION = 1;

interface Entry {
  state: string;
  companions: Stamp[];
  sessions: [id: string, head: string, pending: string][];
  warnings: string[];
  holdsUntil: number | null;
}

export class Ledger {
  readonly #store: Store;
  readonly #path: string;
  readonly #entries: Map<string, Entry>;
  readonly #changed = new Map<string, Entry>();
  #refs: RefSnapshot | undefined;

  constructor(store: Store, path: string) {
    this.#store = store;
    this.#path = path;
    this.#entries = read(path);
  }

  /** What reading the file would give, if that is known. */
  recall(stamp: Stamp): FileResult | undefined {
    const entry = this.#entries.get(stamp.path);
    if (entry?.state !== stamp.state) return undefined;
    const { companions, warnings } = entry;
    const holdsUntil = entry.holdsUntil ?? Infinity;
    const refs = (this.#refs ??= this.#store.snapshot());
    const holds =
      this.#store.now() < holdsUntil &&
      companions.every(({ path, state }) => stampOf(path).state === state) &&
      entry.sessions.every(
        ([id, head, pending]) =>
          refs.get(SESSION_REFS + id) === head && (refs.get(PENDING_REFS + id) ?? "") === pending,
      );
    if (!holds) return undefined;
    const sessions = entry.sessions.map(([id, head, pending]) => ({
      id,
      outcome: "unchanged" as const,
      heads: { head, pending: pending || undefined },
    }));
    const stamps = [stamp, ...companions];
    return { path: stamp.path, sessions, stamps, warnings, readAt: 0, holdsUntil };
  }

  note({ path, stamps, sessions, warnings, readAt, holdsUntil }: FileResult): void {
    const [own, ...companions] = stamps;
    if (!own || stamps.some((stamp) => mayChangeUnseen(stamp, readAt))) return;
    this.#changed.set(path, {
      state: own.state,
      companions,
      sessions: sessions.map(({ id, heads }) => [id, heads.head ?? "", heads.pending ?? ""]),
      warnings: this.#store.redactor.data(warnings),
      holdsUntil: Number.isFinite(holdsUntil) ? holdsUntil : null,
    });
  }

  /** An import never fails for want of its ledger. */
  async save(): Promise<void> {
    if (this.#changed.size === 0) return;
    const write = () => {
      const kept = [...read(this.#path)].filter(([path]) => existsSync(path));
      const json = JSON.stringify([...new Map([...kept, ...this.#changed])]);
      mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
      writeFileSync(`${this.#path}.new`, `${sealOf(json)}\n${json}`, { mode: 0o600 });
      renameSync(`${this.#path}.new`, this.#path);
    };
    await this.#store.withLock("ledger", write).catch(() => undefined);
  }
}

/** A write in the same tick of the file system's clock leaves the times as they were. */
function mayChangeUnseen({ changedAt }: Stamp, readAt: number): boolean {
  const tickMs = changedAt % 1000 === 0 ? 2000 : 20;
  return readAt - changedAt < tickMs;
}

function read(path: string): Map<string, Entry> {
  try {
    const [seal, json = ""] = readFileSync(path, "utf8").split("\n");
    return new Map(seal === sealOf(json) ? (JSON.parse(json) as [string, Entry][]) : []);
  } catch {
    // Whatever keeps it from being read, the files themselves give the same answers.
    return new Map();
  }
}

function sealOf(json: string): string {
  return `${VERSION} ${crc32(json)}`;
}
