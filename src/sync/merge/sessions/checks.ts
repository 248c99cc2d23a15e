/** What a session that someone else wrote must be like, before any ref here names it. */

import * as v from "valibot";
import { MODES } from "../../../memory/parts/modes.ts";
import { PERMISSION_MODES } from "../../../sessions/events.ts";
import { GOAL_STATUSES, LONGEST_GOAL_REASON, LONGEST_OBJECTIVE } from "../../../sessions/goal.ts";
import { readNode, readTip } from "../../../sessions/log/branch.ts";
import { isSessionId } from "../../../sessions/names.ts";
import { SOURCES, type SessionState } from "../../../sessions/state.ts";
import { ancestorsFrom } from "../../../store/objects/ancestors.ts";
import { damaged, type ObjectReader, type Oid } from "../../../store/objects/object.ts";

const text = (longest: number) => v.pipe(v.string(), v.maxLength(longest));
const matching = (pattern: RegExp) => v.pipe(v.string(), v.regex(pattern));
const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const amount = v.pipe(v.number(), v.finite());
const sessionId = v.pipe(v.string(), v.check(isSessionId));
/** A project's id becomes part of a ref's name. */
const word = matching(/^[\w-]{1,64}$/);
const name = v.nullable(text(1000));
const path = text(1 << 15);
const time = v.pipe(
  matching(/^[\d+TZ:.-]{1,30}$/),
  v.check((iso) => !Number.isNaN(Date.parse(iso))),
);

const STATE = v.object({
  id: sessionId,
  handle: matching(/^[\p{L}\p{M}\p{N}][\p{L}\p{M}\p{N}-]{0,99}$/u),
  label: text(4000),
  named: v.boolean(),
  source: v.picklist(SOURCES),
  mode: v.picklist(MODES),
  project: word,
  parent: v.nullable(sessionId),
  imported_from: v.optional(word),
  key: v.nullable(word),
  forked_from: v.nullable(v.object({ session: sessionId, turn_id: name, seq: count })),
  family: v.optional(sessionId),
  parted: v.optional(count),
  created_at: time,
  place: v.object({ cwd: path, project: word, checkout: text(64), subfolder: path }),
  settings: v.object({
    provider: name,
    model: name,
    effort: name,
    host: name,
    permission_mode: v.nullable(v.picklist(PERMISSION_MODES)),
  }),
  home: v.nullable(word),
  floor: v.optional(
    v.object({ speaker: name, focus: v.nullable(v.object({ id: text(1000), turns_left: count })) }),
  ),
  goal: v.optional(
    v.object({
      objective: text(2 * LONGEST_OBJECTIVE),
      status: v.picklist(GOAL_STATUSES),
      reason: v.nullable(text(2 * LONGEST_GOAL_REASON)),
      token_budget: v.nullable(amount),
      tokens_used: amount,
      milliseconds: amount,
      turns: count,
      seq: count,
    }),
  ),
  progress: v.object({
    next_seq: v.pipe(count, v.minValue(1)),
    chunks: count,
    turns: v.pipe(v.number(), v.safeInteger()),
    context_from: count,
    gaps: v.optional(v.array(v.tuple([count, count]))),
    redo: v.optional(count),
    usage: v.object({
      input_tokens: amount,
      output_tokens: amount,
      cache_read_tokens: amount,
      cache_write_tokens: amount,
    }),
    updated_at: time,
    order: amount,
    driven: v.boolean(),
  }),
});

/** Gives the state at `tip`, or throws `DAMAGED` unless that is a sound one of the session `id`. */
export function checkSession(reader: ObjectReader, id: string, tip: Oid): SessionState {
  const state = checkedState(reader, tip);
  if (state.id !== id) throw damaged(`its branch holds session ${state.id}`);
  if (readNode(reader, tip).seq !== state.progress.next_seq - 1)
    throw damaged("its commit and its session.json end at different seqs");
  return state;
}

function checkedState(reader: ObjectReader, commit: Oid): SessionState {
  const { state } = readTip(reader, commit);
  const { issues } = v.safeParse(STATE, state, { abortEarly: true });
  if (issues) throw damaged(`its session.json has no valid ${v.getDotPath(issues[0]) ?? "form"}`);
  return state;
}

/**
 * Tells whether a session is of `projects` alone. A branch travels with its whole history, so that
 * is each commit: those from before a move, those that a fork inherited, and joined lines.
 */
export class ProjectLimit {
  readonly #reader: ObjectReader;
  readonly #projects: ReadonlySet<string>;
  /** Commits that are within the limit, with all of their ancestors. */
  readonly #within = new Set<Oid>();

  constructor(reader: ObjectReader, projects: readonly string[]) {
    this.#reader = reader;
    this.#projects = new Set(projects);
  }

  /** Whether the session at `tip` began, or now works, in one of the projects. */
  concerns(tip: Oid): boolean {
    return this.#projectsAt(tip).some((project) => this.#projects.has(project));
  }

  /** `crossed` is a commit that the other side has, so that what lies behind it travels no more. */
  allows(tip: Oid, crossed?: Oid): boolean {
    const isKnown = (oid: Oid) => oid === crossed || this.#within.has(oid);
    const passed: Oid[] = [];
    for (const oid of ancestorsFrom(this.#reader, tip, isKnown)) {
      if (!this.#projectsAt(oid).every((project) => this.#projects.has(project))) return false;
      passed.push(oid);
    }
    if (!crossed) for (const oid of passed) this.#within.add(oid);
    return true;
  }

  #projectsAt(commit: Oid): string[] {
    const { project, place } = checkedState(this.#reader, commit);
    return [project, place.project];
  }
}
