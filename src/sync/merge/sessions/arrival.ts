/** Plans what becomes of each branch that another machine has. Nothing is written here. */

import { basename } from "node:path/posix";
import { hasCode, messageOf } from "../../../base/errors.ts";
import { readCounter } from "../../../sessions/counter.ts";
import { permitsMore } from "../../../sessions/inbox.ts";
import { readTip, restate } from "../../../sessions/log/branch.ts";
import { SESSION_REFS } from "../../../sessions/names.ts";
import type { SessionState } from "../../../sessions/state.ts";
import type { RefReader } from "../../../store/draft.ts";
import { damaged, type Oid } from "../../../store/objects/object.ts";
import { checkSession, ProjectLimit } from "./checks.ts";
import { reassign, type Reassignment } from "./handles.ts";
import { Plan } from "./plan.ts";
import { judgeSessions } from "./session-lines.ts";
import { checkThread, judgeThreads } from "./thread-lines.ts";

export interface Refusal {
  ref: string;
  reason: string;
}

export class Arrival {
  readonly plan: Plan;
  readonly deferred: string[] = [];
  readonly refused: Refusal[] = [];
  readonly #before: RefReader;
  readonly #busy: ReadonlySet<string>;
  readonly #limit: ProjectLimit | undefined;
  readonly #home: string | undefined;
  readonly #states = new Map<Oid, SessionState>();

  /** The `busy` refs must stay as they are. `projects` is the limit of a shared remote. */
  constructor(before: RefReader, busy: ReadonlySet<string>, projects: readonly string[] | null) {
    this.plan = new Plan(before);
    this.#before = before;
    this.#busy = busy;
    this.#limit = projects ? new ProjectLimit(this.plan.draft, projects) : undefined;
    this.#home = readCounter(before)?.home;
  }

  /** Give new branches first, so that a line which loses its id finds the fork that it has there. */
  take(ref: string, tip: Oid): void {
    const attempt = new Plan(this.plan);
    try {
      if (ref.startsWith(SESSION_REFS)) this.#takeSession(attempt, ref, tip);
      else this.#takeThread(attempt, ref, tip);
    } catch (error) {
      // A `TypeError` comes of an event that lacks the fields of its type.
      if (!hasCode(error, "DAMAGED") && !(error instanceof TypeError)) throw error;
      const cause = messageOf(error).replace(/^The store is damaged: /, "");
      this.refused.push({ ref, reason: `It is refused: ${cause}` });
      return;
    }
    if ([...attempt.lines.keys()].some((moved) => this.#busy.has(moved))) this.deferred.push(ref);
    else this.plan.absorb(attempt);
  }

  stateAt(tip: Oid): SessionState {
    const state = this.#states.get(tip) ?? readTip(this.plan.draft, tip).state;
    this.#states.set(tip, state);
    return state;
  }

  /** By id, the planned handles that their sessions do not have here yet. */
  newHandles(): Map<string, string> {
    const handles = new Map<string, string>();
    for (const [ref, { tip }] of this.plan.lines) {
      if (!ref.startsWith(SESSION_REFS)) continue;
      const [{ id, handle }, before] = [this.stateAt(tip), this.#before.ref(ref)];
      if (!before || this.stateAt(before).handle !== handle) handles.set(id, handle);
    }
    return handles;
  }

  /** Makes the planned handles unique, given the `present` ones by id. */
  settleHandles(present: ReadonlyMap<string, string>): Reassignment[] {
    const arrived = this.newHandles();
    const handles = new Map([...present, ...arrived]);
    const changes = reassign(handles, new Set(arrived.values()), (id) => this.#rank(id));
    for (const { session, to: handle } of changes) {
      const line = this.plan.lineOf(SESSION_REFS + session);
      if (!line) continue;
      const state = { ...this.stateAt(line.tip), handle };
      const tip = restate(this.plan.draft, [line.tip], state, `Take the handle ${handle}`);
      this.plan.lines.set(SESSION_REFS + session, { ...line, tip });
    }
    return changes;
  }

  /** A busy session cannot change. A private one gives way, and so changes nothing for a team. */
  #rank(id: string): number {
    if (this.#busy.has(SESSION_REFS + id)) return 0;
    const line = this.#limit && this.plan.lineOf(SESSION_REFS + id);
    return line && !this.#limit.concerns(line.tip) ? 2 : 1;
  }

  #takeThread(attempt: Plan, ref: string, tip: Oid): void {
    checkThread(attempt.draft, ref, tip);
    attempt.merge(judgeThreads, ref, { tip, owners: [] });
  }

  #takeSession(attempt: Plan, ref: string, tip: Oid): void {
    const state = checkSession(attempt.draft, basename(ref), tip);
    this.#states.set(tip, state);
    if (this.#limit && !this.#limit.allows(tip, this.#before.ref(ref)))
      throw damaged("it holds history of a project that this remote does not share");

    attempt.merge(judgeSessions, ref, { tip, owners: [] });
    for (const [moved, line] of attempt.lines) {
      const before = this.#before.ref(moved);
      if (before && this.#limit && !this.#limit.concerns(before))
        throw damaged(`session ${basename(moved)} belongs to another project here`);
      const after = this.#states.get(line.tip) ?? readTip(attempt.draft, line.tip).state;
      if (!this.#claimsGrant(after, line.owners)) continue;
      const settings = { ...after.settings, permission_mode: null };
      const subject = "Drop a permission mode";
      const harmless = restate(attempt.draft, [line.tip], { ...after, settings }, subject);
      attempt.lines.set(moved, { ...line, tip: harmless });
    }
  }

  /** Anyone who has seen a session of this store can copy its `home`, and add a mode to it. */
  #claimsGrant({ home, settings, forked_from }: SessionState, owners: readonly string[]): boolean {
    const mode = settings.permission_mode;
    if (home !== this.#home || mode === null || !permitsMore(mode, "ask")) return false;
    const relatives = forked_from ? [...owners, SESSION_REFS + forked_from.session] : owners;
    return !relatives.some((ref) => {
      const tip = this.#before.ref(ref);
      const ours = tip ? this.stateAt(tip) : undefined;
      return ours?.home === home && ours.settings.permission_mode === mode;
    });
  }
}
