import { hostname } from "node:os";
import { ReverieError } from "../base/errors.ts";
import type { Claims } from "../store/claims.ts";
import type { Store } from "../store/store.ts";
import { PENDING_REFS } from "./names.ts";
import type { Presence } from "./summary.ts";

const CLAIMS = "sessions";

interface Driver {
  pid: number;
  host: string;
  since: string;
  presence: Exclude<Presence, "idle">;
}

/** The right to drive one session. It ends with its process at the latest. */
export interface Lease {
  drain(): Promise<void>;
  release(): Promise<void>;
}

/** Sees to it that a session has one driver at a time. */
export class Ownership {
  readonly #store: Store;
  readonly #claims: Claims<Driver>;

  constructor(store: Store) {
    this.#store = store;
    this.#claims = store.claims(CLAIMS);
  }

  /** Throws `SESSION_DRIVEN`, naming the holder, if the session has a driver. */
  async take(id: string): Promise<Lease> {
    const since = new Date(this.#store.now()).toISOString();
    const driver: Driver = { pid: process.pid, host: hostname(), since, presence: "driven" };
    const outcome = await this.#claims.take(id, driver);
    if ("heldBy" in outcome) throw drivenBy(id, outcome.heldBy);
    const { claim } = outcome;
    return {
      drain: () => claim.describe({ ...driver, presence: "draining" }),
      release: () => claim.release(),
    };
  }

  /** Runs `change` on a session that has no driver, and gets none until `change` ends. */
  whileIdle<T>(id: string, change: () => Promise<T>): Promise<T> {
    return this.#claims.inspect(id, (driver) =>
      driver ? Promise.reject(drivenBy(id, driver)) : change(),
    );
  }

  /** Runs `change` while no session gains or loses a driver. */
  whileFrozen<T>(change: (isDriven: (id: string) => boolean) => Promise<T>): Promise<T> {
    return this.#claims.inspectAll(change);
  }

  async presence(): Promise<(id: string) => Presence> {
    const drivers = await this.#claims.holders();
    return (id) => drivers.get(id)?.presence ?? "idle";
  }
}

function drivenBy(id: string, { pid, host, since, presence }: Driver): ReverieError {
  const doing = presence === "driven" ? "is being driven" : "is still being cleaned up";
  const message = `Session ${id} ${doing} by process ${pid} on ${host}, since ${since}.`;
  return new ReverieError("SESSION_DRIVEN", message, {
    hint: "Use that process, or end it first. `reverie sessions show` can read the session meanwhile.",
  });
}

/** The ids of the sessions that have a driver. */
export async function drivenSessions(store: Store): Promise<string[]> {
  return [...(await store.claims(CLAIMS).holders()).keys()];
}

/** The refs of the turns that drivers may have in progress, which will soon be gone. */
export async function livePendingRefs(store: Store): Promise<string[]> {
  return (await drivenSessions(store)).map((id) => PENDING_REFS + id);
}
