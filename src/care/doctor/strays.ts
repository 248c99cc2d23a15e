import { readTip } from "../../sessions/log/branch.ts";
import type { SessionState } from "../../sessions/state.ts";
import type { Commit } from "../../store/objects/commit.ts";
import { parseStored } from "../../store/objects/json.ts";
import type { ObjectType, Oid } from "../../store/objects/object.ts";
import { unlessDamaged } from "../../store/pass-over.ts";
import type { Remains } from "../../store/salvage/remains.ts";
import { commitIn, type Wholeness } from "./wholeness.ts";

export function stateAt(remains: Remains, commit: Oid | undefined): SessionState | undefined {
  return commit ? unlessDamaged(() => readTip(remains, commit).state) : undefined;
}

/** `head` and its first parents, as far as they can be read. */
export function* readableLine(remains: Remains, head: Oid | undefined): Generator<[Oid, Commit]> {
  for (let oid = head, commit; oid && (commit = commitIn(remains, oid)); oid = commit.parents[0])
    yield [oid, commit];
}

/** The latest state that can be read on the line of `head`. */
export function latestState(remains: Remains, head: Oid | undefined): SessionState | undefined {
  for (const [oid] of readableLine(remains, head)) {
    const state = stateAt(remains, oid);
    if (state) return state;
  }
  return undefined;
}

/** The sound objects that no ref leads to: what lay behind a lost ref, commit or tree. */
export class Strays {
  /** Commits that are no other stray's parent, the latest first. */
  readonly tips: Oid[];
  readonly #remains: Remains;
  readonly #all: [Oid, ObjectType][];
  #sorted: { states: SessionState[]; chunks: Oid[]; counters: Oid[] } | undefined;

  constructor(remains: Remains, wholeness: Wholeness) {
    for (const oid of remains.refs.values()) wholeness.of(oid);
    this.#remains = remains;
    this.#all = [];
    for (const entry of remains.types) if (!wholeness.met(entry[0])) this.#all.push(entry);
    const commits = this.ofType("commit").map((oid) => ({ oid, commit: commitIn(remains, oid) }));
    const parents = new Set(commits.flatMap(({ commit }) => commit?.parents ?? []));
    this.tips = commits
      .filter(({ oid }) => !parents.has(oid))
      .sort((a, b) => (b.commit?.time ?? 0) - (a.commit?.time ?? 0))
      .map(({ oid }) => oid);
  }

  ofType(wanted: ObjectType): Oid[] {
    return this.#all.flatMap(([oid, type]) => (type === wanted ? [oid] : []));
  }

  /** The blobs that are a `session.json`, a chunk of a log, or the counter. */
  get blobs(): { states: SessionState[]; chunks: Oid[]; counters: Oid[] } {
    if (this.#sorted) return this.#sorted;
    const sorted = (this.#sorted = {
      states: [] as SessionState[],
      chunks: [] as Oid[],
      counters: [] as Oid[],
    });
    for (const oid of this.ofType("blob")) {
      const { data } = this.#remains.read(oid);
      const start = data.toString("latin1", 0, 16);
      if (start.startsWith('{"at":"')) sorted.chunks.push(oid);
      else if (start.startsWith('{"handles":')) sorted.counters.push(oid);
      else if (start.startsWith('{"created_at":')) {
        const state = unlessDamaged(() => parseStored(data)) as Partial<SessionState> | undefined;
        if (state?.progress && state.id) sorted.states.push(state as SessionState);
      }
    }
    return sorted;
  }
}
