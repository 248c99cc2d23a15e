/** Lists a database's sessions. Any table may be absent, so the messages say which there are. */

import { parseJson } from "../../base/json.ts";
import { printable } from "../../base/text.ts";
import { isObject, type Json, type JsonObject } from "../../sessions/events.ts";
import { parseTime, textIn } from "../fields.ts";
import { parseObject } from "../jsonl.ts";
import { utf8, type SourceFile } from "../source-file.ts";
import { quoted, type Database, type Row, type Value } from "../sqlite.ts";
import { layoutOf, type Layout } from "./layout.ts";

export interface StoredSession {
  id: string;
  /** It began in Koder's `ctx` table. */
  isLegacy: boolean;
  startedAt: number | undefined;
  changedAt: number | undefined;
  cwd: string | undefined;
  title: string | undefined;
  /** The session's own row of metadata, if that holds more than the fields above. */
  extras: JsonObject | undefined;
  /** The keys of each branch's messages, the main branch first. */
  branches: Value[][];
  /** A message that is damaged is reported, and gives `undefined`. */
  read(key: Value): { item: JsonObject; time: number | undefined } | undefined;
}

export function* storedSessions(file: SourceFile, database: Database): Generator<StoredSession> {
  const tables = database.tables();
  const layout = layoutOf(tables);
  const byId = (table: string | undefined, columns = "*") => {
    const rows = table ? database.all(`SELECT ${columns} FROM ${quoted(table)}`) : [];
    return new Map(rows.map((row) => [textAt(row.session_id), row]));
  };
  const metadata = byId(layout.metadata);
  const hasTitles = tables.get("ctx")?.has("title");
  const legacy = byId(layout.legacy, `sid AS session_id${hasTitles ? ", title" : ""}`);
  const structure = structureOf(database, layout);
  const seen = new Set<string>();

  function about(id: string) {
    const { session_id, title, cwd, created_at, updated_at, ...rest } = metadata.get(id) ?? {};
    const extras = Object.entries(rest).filter(([, value]) => value !== null);
    return {
      id,
      isLegacy: legacy.has(id),
      title: textIn(textAt(title)) ?? textIn(textAt(legacy.get(id)?.title)),
      cwd: textIn(textAt(cwd)),
      extras:
        extras.length > 0
          ? Object.fromEntries(extras.map(([name, value]) => [name, textAt(value)]))
          : undefined,
    };
  }

  for (const table of layout.messages) {
    const times = byId(sessionsTableOf(database, layout, table));
    const read = (key: Value) => readMessage(file, database, table, key);
    for (const [id, keys] of keysBySession(database, table)) {
      const { created_at, updated_at } = times.get(id) ?? {};
      const [last] = database.all(
        `SELECT * FROM ${quoted(table)} WHERE id = ?`,
        keys.at(-1) ?? null,
      );
      const written = [timeAt(updated_at), timeAt(last?.created_at)].flatMap((time) => time ?? []);
      seen.add(id);
      yield {
        ...about(id),
        startedAt: timeAt(created_at),
        changedAt: written.length > 0 ? Math.max(...written) : undefined,
        branches: branchesOf(keys, structure.get(id)),
        read,
      };
    }
  }

  // Koder's migration leaves `ctx` in place, and silently skips the sessions that it fails on.
  for (const [id, { session_id = null }] of legacy) {
    if (seen.has(id)) continue;
    const items = readLegacy(file, database, session_id);
    yield {
      ...about(id),
      startedAt: timeAt(metadata.get(id)?.created_at) ?? file.modifiedAt,
      // Once the newer tables are there, nothing writes to this one.
      changedAt: layout.messages.length > 0 ? 0 : undefined,
      branches: [items.map((_, index) => index)],
      read(index) {
        const item = items[Number(index)];
        if (isObject(item)) return { item, time: undefined };
        file.warn(
          `ctx row ${printable(id)}`,
          `Left out message ${Number(index) + 1}, which is no object.`,
        );
        return undefined;
      },
    };
  }
}

/** The one that `messages` refers to, or else the only one. */
function sessionsTableOf(database: Database, { sessions }: Layout, messages: string) {
  const targets = database.all(`SELECT "table" FROM pragma_foreign_key_list(?)`, messages);
  const referred = sessions.find((name) => targets.some(({ table }) => table === name));
  return referred ?? (sessions.length === 1 ? sessions[0] : undefined);
}

function keysBySession(database: Database, table: string): Map<string, Value[]> {
  const sessions = new Map<string, Value[]>();
  for (const row of database.rows(`SELECT id, session_id FROM ${quoted(table)} ORDER BY id`)) {
    listIn(sessions, textAt(row.session_id)).push(row.id ?? null);
  }
  return sessions;
}

/** For each session, the keys of each branch. Branches share the rows that they have in common. */
function structureOf(database: Database, { structure }: Layout) {
  const sessions = new Map<string, Map<string, Value[]>>();
  if (!structure) return sessions;
  const columns = "session_id, branch_id, message_id";
  for (const row of database.rows(`SELECT ${columns} FROM ${structure} ORDER BY sequence_number`)) {
    const id = textAt(row.session_id);
    const branches = sessions.get(id) ?? new Map<string, Value[]>();
    sessions.set(id, branches);
    listIn(branches, textAt(row.branch_id)).push(row.message_id ?? null);
  }
  return sessions;
}

/** Rows that no branch lists were written without branches, or left by a deleted one. */
function branchesOf(keys: Value[], named = new Map<string, Value[]>()): Value[][] {
  const [present, listed] = [new Set(keys), new Set([...named.values()].flat())];
  const others = [...named].flatMap(([name, branch]) => (name === "main" ? [] : [branch]));
  return [named.get("main") ?? [], ...others, keys.filter((key) => !listed.has(key))]
    .map((branch) => branch.filter((key) => present.has(key)))
    .filter((branch) => branch.length > 0);
}

function readMessage(file: SourceFile, database: Database, table: string, key: Value) {
  const [row] = database.all(`SELECT * FROM ${quoted(table)} WHERE id = ?`, key);
  const item = parseObject(textAt(row?.message_data));
  if (item) return { item, time: timeAt(row?.created_at) };
  file.warn(
    printable(`${table} row ${textAt(key)}`),
    "Left out a message that is not a JSON object.",
  );
  return undefined;
}

function readLegacy(file: SourceFile, database: Database, id: Value): Json[] {
  const text = textAt(database.all("SELECT msgs FROM ctx WHERE sid IS ?", id)[0]?.msgs);
  try {
    const items = parseJson(text || "[]") as Json;
    if (Array.isArray(items)) return items;
  } catch {
    // It is reported below.
  }
  file.warn(printable(`ctx row ${textAt(id)}`), "Left out a session that is not a JSON list.");
  return [];
}

function listIn(lists: Map<string, Value[]>, key: string): Value[] {
  const list = lists.get(key) ?? [];
  lists.set(key, list);
  return list;
}

/** SQLite lets any column hold any type. */
function textAt(value: Row[string]): string {
  return value instanceof Uint8Array ? utf8.decode(value) : String(value ?? "");
}

/** SQLite's `CURRENT_TIMESTAMP` is UTC, and does not say so. */
function timeAt(value: Row[string]): number | undefined {
  return typeof value === "string" ? (parseTime(value) ?? parseTime(`${value}Z`)) : undefined;
}
