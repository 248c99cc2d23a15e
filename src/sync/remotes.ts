/** The remotes that this home syncs with. They never travel, and hold no credentials. */

import { ReverieError } from "../base/errors.ts";
import { normalizeRemote } from "../projects/remote.ts";
import { readDocument, writeDocument } from "../store/document.ts";
import type { RefReader } from "../store/draft.ts";
import type { Store } from "../store/store.ts";
import { parseAddress } from "./wire/address.ts";

export interface Remote {
  address: string;
  /** The ids of the only projects that go there, or `null` for the whole store. */
  projects: string[] | null;
  /** Whether someone has agreed to what goes there. */
  approved: boolean;
}

const REMOTES_REF = "refs/local/remotes";

/** In the order that they were first used. */
export function listRemotes(reader: RefReader): Remote[] {
  return (readDocument(reader, REMOTES_REF) ?? []) as Remote[];
}

/**
 * The terms for `address`. Without `projects` a remembered limit stands, even under another spelling
 * of the address. A project that was not approved before has to be approved anew.
 */
export function termsFor(reader: RefReader, address: string, projects?: string[]): Remote {
  const all = listRemotes(reader);
  const known = all.find((remote) => remote.address === address);
  const alike = known ?? all.find((remote) => remote.projects && isAlike(remote.address, address));
  const limit = projects ?? alike?.projects ?? null;
  const isCovered = !known?.projects || limit?.every((id) => known.projects?.includes(id));
  return { address, projects: limit, approved: Boolean(known?.approved && isCovered) };
}

export async function rememberRemote(store: Store, remote: Remote): Promise<void> {
  const isSame = ({ address }: Remote) => address === remote.address;
  const { projects, approved } = listRemotes(store).find(isSame) ?? {};
  if (approved === remote.approved && String(projects) === String(remote.projects)) return;
  await store.transact((draft) => {
    const all = listRemotes(draft);
    const place = all.findIndex(isSame);
    writeDocument(draft, REMOTES_REF, place < 0 ? [...all, remote] : all.with(place, remote));
  });
}

export async function forgetRemote(store: Store, typed: string, cwd: string): Promise<Remote> {
  const { text } = parseAddress(typed, cwd);
  const forgotten = listRemotes(store).find(({ address }) => address === text);
  if (!forgotten) {
    throw new ReverieError("NOT_FOUND", `${text} is not a remembered remote.`, {
      hint: "`reverie remotes` lists them.",
    });
  }
  await store.transact((draft) => {
    const kept = listRemotes(draft).filter(({ address }) => address !== text);
    writeDocument(draft, REMOTES_REF, kept);
  });
  return forgotten;
}

function isAlike(a: string, b: string): boolean {
  return normalizeRemote(a) === normalizeRemote(b);
}
