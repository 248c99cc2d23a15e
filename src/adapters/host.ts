import { ReverieError } from "../base/errors.ts";
import type { Reverie } from "../library/reverie.ts";
import type { Redactor } from "../secrets/redactor.ts";
import type { Place } from "../sessions/events.ts";
import { THREAD_REFS, threadDigest } from "../sessions/names.ts";
import { Ownership } from "../sessions/ownership.ts";
import { placeOf } from "../sessions/place.ts";
import type { Store } from "../store/store.ts";

/** The writes that wait for the sessions' gate, which is far cheaper to queue for here. */
const queues = new WeakMap<Store, Promise<unknown>>();

/** Where one framework's threads of one namespace are kept. */
export class Host {
  readonly store: Store;
  readonly ownership: Ownership;
  readonly framework: string;
  readonly place: () => Promise<Place>;
  readonly #prefix: string;

  constructor(reverie: Reverie, framework: string, namespace = "") {
    const { footing } = (reverie as Partial<Reverie> | undefined) ?? {};
    if (!footing) {
      throw new ReverieError("INVALID_INPUT", "An adapter needs an open store.", {
        hint: "Give it what openReverie returns.",
      });
    }
    const { store, projects, cwd } = footing;
    this.store = store;
    this.ownership = new Ownership(store);
    this.framework = framework;
    this.place = async () => placeOf(await projects.register(cwd));
    this.#prefix = `${THREAD_REFS}${framework}/${threadDigest(namespace)}/`;
  }

  /** What an adapter's `redact` option asks for. It holds even if the store's own is off. */
  redactorIf(redact: boolean | undefined): Redactor | undefined {
    return redact === true ? this.store.redactor.with([], true) : undefined;
  }

  refOf(id: string): string {
    return this.#prefix + threadDigest(id);
  }

  refs(): string[] {
    return Array.from(this.store.snapshot().list(this.#prefix), ([name]) => name);
  }

  inOrder<T>(write: () => Promise<T>): Promise<T> {
    const result = (queues.get(this.store) ?? Promise.resolve()).then(write);
    queues.set(
      this.store,
      result.catch(() => undefined),
    );
    return result;
  }
}

export function parseId(id: unknown, what: string): string {
  if (typeof id === "string" && id !== "") return id;
  throw new ReverieError("INVALID_INPUT", `The ${what} is missing, empty or not a string.`, {
    hint: `Give any text as the ${what}.`,
  });
}
