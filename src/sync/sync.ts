import { resolve } from "node:path";
import { explainSystemError, hasCode, ReverieError } from "../base/errors.ts";
import { isFolder } from "../projects/folders.ts";
import type { Holdings } from "../purge/holdings.ts";
import type { SyncOptions, SyncReport } from "./options.ts";
import { RemoteSync } from "./remote-sync.ts";
import { listRemotes, termsFor } from "./remotes.ts";
import { parseAddress, type Address } from "./wire/address.ts";
import { connect } from "./wire/connect.ts";

const PATIENCE_MS = 120_000;
const LOCK_PATIENCE_MS = 5000;
const PROJECT_ID = /^prj_\w{16,60}$/;

/**
 * Syncs with one remote, or with each that is remembered. One that fails does not stop the others:
 * its error is thrown at the end, with all that was done by then as `details.synced`.
 */
export async function sync(
  holdings: Holdings,
  options: SyncOptions & { signal: AbortSignal },
): Promise<SyncReport[]> {
  const { store } = holdings;
  const { signal, dryRun, env = {}, patienceMs = PATIENCE_MS } = options;
  const addresses = addressesFor(holdings, options);
  const synced: SyncReport[] = [];
  const withOne = async (address: Address) => {
    const connection = await connect(address, store.gitDir, { env, patienceMs, signal });
    const terms = termsFor(store, address.text, await projectsFor(holdings, options));
    const remote = new RemoteSync(holdings, terms, connection, options);
    try {
      synced.push(await (dryRun ? remote.foresee() : remote.run()));
    } catch (error) {
      if (remote.partialReport) synced.push(remote.partialReport);
      throw error;
    }
  };
  const withAll = async () => {
    const failures: unknown[] = [];
    for (const address of addresses) {
      signal.throwIfAborted();
      await withOne(address).catch((error: unknown) =>
        failures.push(explainSystemError(error, store.gitDir)),
      );
    }
    if (failures.length === 0) return synced;
    const [first, ...others] = failures;
    if (synced.length + others.length === 0 || !(first instanceof ReverieError)) throw first;
    for (const other of others) {
      if (!(other instanceof ReverieError)) throw other;
      store.warn(other);
    }
    const { code, message, hint, details } = first;
    throw new ReverieError(code, message, { hint, cause: first, details: { ...details, synced } });
  };

  try {
    return await (dryRun ? withAll() : alone(holdings, signal, withAll));
  } catch (error) {
    if (!signal.aborted) throw error;
    throw new ReverieError("INTERRUPTED", "The sync was stopped.", {
      hint: "Nothing is lost. Run it again to finish.",
      details: { synced },
    });
  }
}

function addressesFor({ store, cwd }: Holdings, { remote, projects }: SyncOptions): Address[] {
  if (remote !== undefined) return [parseAddress(remote, cwd)];
  if (projects) {
    throw new ReverieError("USAGE", "A limit to projects belongs to one remote.", {
      hint: "Name it: `reverie sync REMOTE --project …`.",
    });
  }
  // Private remotes first. What a shared one brings is taken for a teammate's, which dreams skip.
  const remembered = listRemotes(store)
    .toSorted((a, b) => Number(a.projects !== null) - Number(b.projects !== null))
    .map(({ address }) => parseAddress(address, cwd));
  if (remembered.length > 0) return remembered;
  throw new ReverieError("USAGE", "No remote is remembered yet.", {
    hint: "Create an empty, private git repository, and run `reverie sync URL`.",
  });
}

/** A folder or a whole id names a project even before that has any history here. */
async function projectsFor({ projects, cwd }: Holdings, options: SyncOptions) {
  if (!options.projects) return undefined;
  const ids = new Set<string>();
  for (const selector of options.projects) {
    const folder = resolve(cwd, selector);
    if (/^\.\.?$|[\\/]/.test(selector) && isFolder(folder))
      ids.add((options.dryRun ? projects.locate(folder) : await projects.register(folder)).project);
    else if (
      PROJECT_ID.test(selector) &&
      !projects.list().some(({ id }) => id.startsWith(selector))
    )
      ids.add(selector);
    else ids.add(projects.resolve(selector).id);
  }
  if (ids.size > 0) return [...ids].sort();
  throw new ReverieError("INVALID_INPUT", "The list of projects is empty.", {
    hint: "Name at least one, or leave the list out.",
  });
}

async function alone<T>({ store }: Holdings, signal: AbortSignal, work: () => Promise<T>) {
  const state = { hasBegun: false };
  const begin = () => ((state.hasBegun = true), work());
  try {
    return await store.withLock("sync", begin, { patienceMs: LOCK_PATIENCE_MS, signal });
  } catch (error) {
    if (state.hasBegun || !hasCode(error, "BUSY")) throw error;
    throw new ReverieError("BUSY", "Another sync of this store is running.", {
      hint: "Try again once it has ended.",
    });
  }
}
