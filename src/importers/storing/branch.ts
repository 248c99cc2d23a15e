/** Writes the new part of one branch of a conversation, as a session or onto one. */

import { oneLine } from "../../base/text.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { textOf } from "../../sessions/events.ts";
import { chunksOf, readNode, readTip, type Node, type Tip } from "../../sessions/log/branch.ts";
import { derivedId, makeHandle } from "../../sessions/names.ts";
import {
  forkLabel,
  LABEL_LIMIT,
  NO_SETTINGS,
  noProgress,
  PROMPT_LABEL_LIMIT,
  type SessionState,
} from "../../sessions/state.ts";
import type { Transcript } from "../../sessions/transcript.ts";
import { damaged, type ObjectReader, type Oid } from "../../store/objects/object.ts";
import type { Conversation, SourceRecord } from "../importer.ts";
import type { Family, Stored } from "./family.ts";
import { LogWriter } from "./log-writer.ts";
import type { Unit } from "./unit.ts";

export interface Branch {
  readonly unit: Unit;
  readonly conversation: Conversation;
  readonly family: Family;
  /** From the root to a leaf. */
  readonly path: readonly SourceRecord[];
  /** Those of `path` that are to be stored. */
  readonly records: readonly SourceRecord[];
  /** When the source was last written to, which stands in for times that it does not record. */
  readonly changedAt: number;
  /** Whether the source may yet finish a last turn that it has left open. */
  readonly mayGoOn: boolean;
}

/** Starts the session `id`: as a fork at `after`, or without that from nothing. */
export async function startSession(branch: Branch, id: string, after: Stored | undefined) {
  const { unit, family } = branch;
  const { batch } = unit;
  const fresh = await initialState(branch, id);
  if (!after) {
    const writer = new LogWriter(batch, family, {
      commit: undefined,
      tree: undefined,
      state: fresh,
    });
    return write(branch, writer);
  }

  const isCopy = id === family.mainId;
  const source = isCopy ? unit.peek(after.session) : unit.open(after.session);
  if (!source) throw damaged(`session ${after.session} has gone`);
  const base = tipUpTo(batch.bulk, source.tip, after.last, family.nodes);
  const state = {
    ...fresh,
    progress: base.state.progress,
    created_at: isoTime(timeOf(branch.records)) ?? base.state.progress.updated_at,
    forked_from: {
      session: after.session,
      turn_id: turnAt(batch.bulk, source, base, after.last),
      seq: after.last,
    },
  };
  const writer = new LogWriter(batch, family, { ...base, state }, "is new");
  // The copy's own branches and compactions refer to the records that it has inherited.
  if (isCopy) family.addSettled({ ...base, state }, 1);
  for (const event of source.logged(state.progress.next_seq)) {
    if (event.seq > after.last) break;
    if (isCopy) family.add(id, event);
    await writer.inherit(event);
  }
  return write(branch, writer);
}

/** Any pending turn is replaced. A label on the session's card goes on overriding the source's. */
export function extendSession(branch: Branch, id: string): Promise<void> {
  const tip = tipOf(branch, id);
  const { label, named } = namingOf(branch, id);
  const state = named || tip.state.label === "" ? { ...tip.state, label, named } : tip.state;
  const change = state.label === tip.state.label ? undefined : "is retitled";
  branch.family.replaced(id);
  return write(branch, new LogWriter(branch.unit.batch, branch.family, { ...tip, state }, change));
}

/** Whether the source has a new title for `id`. An older copy of the source has no say. */
export function isRetitled(branch: Branch, id: string): boolean {
  const { conversation, family, path } = branch;
  if (id !== family.mainId || path.at(-1) !== conversation.leaves[0]) return false;
  const { label, named } = namingOf(branch, id);
  if (!named || label === tipOf(branch, id).state.label) return false;
  return path.some((record) => family.get(record) === family.latestImported(id));
}

async function write(branch: Branch, writer: LogWriter): Promise<void> {
  const { unit, conversation, path, records, mayGoOn } = branch;
  await writer.add(records, { isLastBranch: path.at(-1) === conversation.leaves.at(-1) });
  const { id, ...heads } = writer.finish(mayGoOn);
  unit.move(id, heads);
}

function tipOf({ unit }: Branch, id: string): Tip {
  const transcript = unit.open(id);
  if (!transcript) throw damaged(`session ${id} has gone`);
  return transcript.tip;
}

async function initialState(branch: Branch, id: string): Promise<SessionState> {
  const { batch } = branch.unit;
  const { cwd, startedAt, parentId } = branch.conversation;
  const { format } = branch.family;
  const { topic, ...naming } = namingOf(branch, id);
  const place = await batch.placeAt(cwd);
  const created_at = new Date(startedAt ?? timeOf(branch.path) ?? branch.changedAt).toISOString();
  return {
    id,
    handle: makeHandle(topic, await batch.nextHandle()),
    ...naming,
    source: parentId === undefined ? "import" : "subagent",
    imported_from: format,
    mode: "solo",
    project: place.project,
    parent: parentId === undefined ? null : derivedId(format, parentId),
    key: null,
    forked_from: null,
    family: id === branch.family.mainId ? undefined : branch.family.mainId,
    created_at,
    place,
    settings: NO_SETTINGS,
    home: null,
    progress: noProgress(created_at, 0),
  };
}

function namingOf({ unit, conversation, family, path, records }: Branch, id: string) {
  const isStranger = id !== family.mainId && conversation.forksAreStrangers === true;
  const { redactor } = unit.batch.store;
  const title = oneLine(redactor.text(conversation.title ?? ""), LABEL_LIMIT);
  const topic =
    title || (isStranger && firstPrompt(records, redactor)) || firstPrompt(path, redactor);
  const label = id === family.mainId || isStranger ? topic : forkLabel(topic);
  return { topic, label, named: title !== "" };
}

function timeOf(records: readonly SourceRecord[]): number | undefined {
  return records.find(({ time }) => time !== undefined)?.time;
}

function firstPrompt(path: readonly SourceRecord[], redactor: Redactor): string {
  for (const record of path) {
    for (const item of record.read()) {
      if (item.type !== "message" || item.message.role !== "user") continue;
      const prompt = oneLine(redactor.text(textOf(item.message.content)), PROMPT_LABEL_LIMIT);
      if (prompt !== "") return prompt;
    }
  }
  return "";
}

/**
 * The latest commit of `source` that holds nothing after `seq`. Callers that ask often share
 * `known`, so that each commit is read once.
 */
export function tipUpTo(
  store: ObjectReader,
  source: Tip,
  seq: number,
  known = new Map<Oid, Node>(),
): Tip {
  for (let oid = source.commit; oid;) {
    const node = known.get(oid) ?? readNode(store, oid);
    if (node.seq <= seq) return readTip(store, oid);
    known.set(oid, node);
    oid = node.parent;
  }
  throw damaged(`session ${source.state.id} lacks its first commit`);
}

/** The last turn that had begun by `seq`, which is in `base` or in the commit after it. */
function turnAt(store: ObjectReader, source: Transcript, base: Tip, seq: number): string | null {
  for (const event of chunksOf(store, source.tip).from(base.state.progress.next_seq)) {
    if (event.seq > seq) break;
    if ("turn_id" in event) return event.turn_id;
  }
  for (const event of chunksOf(store, base).newestFirst()) {
    if ("turn_id" in event) return event.turn_id;
  }
  return null;
}

function isoTime(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}
