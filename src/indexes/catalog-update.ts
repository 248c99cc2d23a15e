import { basename } from "node:path/posix";
import { hasCode } from "../base/errors.ts";
import { STATE_REFS } from "../projects/state-branch.ts";
import { changedCards } from "../sessions/cards.ts";
import { readCounter } from "../sessions/counter.ts";
import { transcriptAt } from "../sessions/lookup.ts";
import { isSessionId, PENDING_REFS, SESSION_REFS } from "../sessions/names.ts";
import { listingOf } from "../sessions/summary.ts";
import type { RefReader } from "../store/draft.ts";
import type { RefSnapshot } from "../store/refs/ref-snapshot.ts";
import type { Store } from "../store/store.ts";
import { passOverDamage } from "../store/pass-over.ts";
import {
  CATALOG_VERSION,
  projectOfKey,
  rowsOf,
  SESSIONS,
  STATUS_KEY,
  type SessionRow,
  type Status,
} from "./catalog-rows.ts";
import { IndexDamage, type Table } from "./database.ts";

/** Brings the catalog up to the store as it is now, in one write, and returns its status. */
export async function updateCatalog(store: Store, table: Table): Promise<Status> {
  const [before] = await table.getMany<Status>([STATUS_KEY]);
  if (before && before.version !== CATALOG_VERSION) throw new IndexDamage("Another version");
  const home = readCounter(store)?.home;
  if (before && before.home !== home) throw new IndexDamage("Another store");

  let snapshot = store.snapshot();
  let stale = before && snapshot.changedSince(before.refs)?.map((name) => basename(name));
  if (before && stale?.length === 0 && before.unreadable.length === 0) return before;
  if (!stale) {
    const rows = await allSessionRows(table);
    if (!before && rows.size > 0) throw new IndexDamage("Rows without a status");
    // Pending turns do not last, so nothing may be awaited between a snapshot and reading them.
    snapshot = store.snapshot();
    stale = differing(snapshot, rows);
  }
  const cards = Object.fromEntries(snapshot.list(STATE_REFS));
  if (before)
    stale = [...stale, ...before.unreadable, ...withChangedCards(store, before.cards, cards)];
  const ids = [...new Set(stale)].filter(isSessionId);
  const { fresh, unreadable } = readSessions(store, snapshot, ids, home);

  const writes = new Map<string, unknown>();
  const projects = { ...before?.projects };
  const count = (row: SessionRow | undefined, change: number) => {
    for (const project of row?.recent.map(projectOfKey) ?? [])
      projects[project] = (projects[project] ?? 0) + change;
  };
  const keys = ids.map((id) => SESSIONS + id);
  for (const [position, old] of (await table.getMany<SessionRow>(keys)).entries()) {
    if (!old) continue;
    for (const key of [keys[position] ?? "", ...old.recent, ...old.links])
      writes.set(key, undefined);
    count(old, -1);
  }
  for (const [key, value] of fresh) {
    writes.set(key, value);
    if (key.startsWith(SESSIONS)) count(value as SessionRow, 1);
  }
  const status = {
    version: CATALOG_VERSION,
    home,
    refs: snapshot.position,
    cards,
    projects,
    unreadable,
  };
  await table.write(writes.set(STATUS_KEY, status));
  return status;
}

async function allSessionRows(table: Table): Promise<Map<string, SessionRow>> {
  const rows = new Map<string, SessionRow>();
  for await (const page of table.scan<SessionRow>(SESSIONS)) {
    for (const row of page) rows.set(row.id, row);
  }
  return rows;
}

/** The sessions whose refs are not the ones in `rows`, found by comparing them all. */
function differing(snapshot: RefSnapshot, rows: ReadonlyMap<string, SessionRow>): string[] {
  const [heads, pending] = [snapshot.list(SESSION_REFS), snapshot.list(PENDING_REFS)];
  const ids = new Set([...rows.keys(), ...[...heads.keys()].map((name) => basename(name))]);
  return [...ids].filter(
    (id) =>
      rows.get(id)?.refs !== refsOf(heads.get(SESSION_REFS + id), pending.get(PENDING_REFS + id)),
  );
}

function withChangedCards(store: Store, before: Status["cards"], now: Status["cards"]): string[] {
  try {
    return Object.keys({ ...before, ...now })
      .filter((ref) => before[ref] !== now[ref])
      .flatMap((ref) => changedCards(store, before[ref], now[ref]));
  } catch (error) {
    // The catalog may have seen a commit that a power cut or a restored backup then took away.
    throw hasCode(error, "DAMAGED")
      ? new IndexDamage("Cards of another store", { cause: error })
      : error;
  }
}

/** One damaged session is reported, and hides no other. */
function readSessions(
  store: Store,
  snapshot: RefSnapshot,
  ids: string[],
  home: string | undefined,
) {
  const reader: RefReader = { read: (oid) => store.read(oid), ref: (name) => snapshot.get(name) };
  const fresh: [string, unknown][] = [];
  const unreadable: string[] = [];
  for (const id of ids) {
    const [head, pending] = [snapshot.get(SESSION_REFS + id), snapshot.get(PENDING_REFS + id)];
    if (!head) continue;
    const rows = passOverDamage(store.warn, `Session ${id}`, () =>
      rowsOf(
        listingOf(reader, transcriptAt(reader, id, head, pending), home),
        refsOf(head, pending),
      ),
    );
    if (rows) fresh.push(...rows);
    else unreadable.push(id);
  }
  return { fresh, unreadable };
}

function refsOf(head: string | undefined, pending: string | undefined): string {
  return `${head ?? ""} ${pending ?? ""}`;
}
