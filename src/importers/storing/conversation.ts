/** Decides, for each branch of a conversation, what is new and which session takes it. */

import { QUIET_AFTER_MS } from "../../sessions/log/pending.ts";
import { derivedId } from "../../sessions/names.ts";
import { hasEnded } from "../ending.ts";
import type { Conversation, Filler, SourceRecord } from "../importer.ts";
import type { Ending } from "../report.ts";
import { extendSession, isRetitled, startSession, type Branch } from "./branch.ts";
import { Family, type Stored } from "./family.ts";
import { pathTo, remainderOf, type Remainder } from "./remainder.ts";
import type { Unit } from "./unit.ts";

export interface Source {
  readonly format: string;
  readonly conversation: Conversation;
  /** When it was last written to. */
  readonly changedAt: number;
  readonly ended: Ending | undefined;
}

/** `modifiedAt` is the time of the conversation's file. */
export function fillerOf(
  format: string,
  conversation: Conversation,
  modifiedAt: number,
  ended?: Ending,
): Filler {
  const source = { format, conversation, changedAt: conversation.changedAt ?? modifiedAt, ended };
  return {
    isCopy: conversation.lineage?.isCopy === true,
    async fill(unit, dryRun) {
      const id = derivedId(format, conversation.nativeId);
      if (isPurged(unit, source, id)) {
        unit.purged = "session";
        return;
      }
      const left = unit.batch.purged.without(conversation, id);
      if (left !== conversation) unit.purged = "text";
      await storeConversation(unit, { ...source, conversation: left }, dryRun);
    },
  };
}

/** Whether its session was purged, or it is new and is a subagent or a copy of one that was. */
function isPurged(unit: Unit, source: Source, id: string): boolean {
  const { purged } = unit.batch;
  const { parentId, lineage } = source.conversation;
  if (!purged.hasRemoved || unit.peek(id)) return false;
  const parent = parentId === undefined ? undefined : derivedId(source.format, parentId);
  const originals = lineage?.isCopy === false ? [] : relativesOf(unit, source);
  return [id, parent, ...originals].some((session) => purged.isGone(session));
}

/**
 * New records extend the session that ends with their parent. If none does, or that session has a
 * driver, they start a fork. Nothing that has settled is ever replaced.
 */
async function storeConversation(unit: Unit, source: Source, dryRun: boolean) {
  const { conversation, format, changedAt, ended } = source;
  const family = new Family(unit, format, conversation);
  const quietAt = changedAt + QUIET_AFTER_MS;
  const isQuiet = unit.batch.store.now() >= quietAt || (!!ended && hasEnded(conversation, ended));

  for (const [position, leaf] of conversation.leaves.entries()) {
    const path = pathTo(leaf);
    const isNew = !unit.outcomes.has(family.mainId);
    const rest = (isNew && remainderOfCopy(unit, source, path)) || remainderOf(family, path);
    const mayGoOn = position === 0 && !isQuiet;
    const branch: Branch = {
      unit,
      conversation,
      family,
      path,
      records: rest.records,
      changedAt,
      mayGoOn,
    };

    const target = isNew ? { id: family.mainId, starts: true } : targetOf(branch, rest);
    if (!target) continue;
    // A new copy holds the records that it inherits too.
    if (dryRun) foresee(isNew ? { ...branch, records: path } : branch, target.id);
    else if (target.starts) await startSession(branch, target.id, rest.after);
    else await extendSession(branch, target.id);
  }
  if (!isQuiet && [...unit.seen.keys()].some((id) => unit.isPending(id)))
    unit.holdsUntil = Math.min(unit.holdsUntil, quietAt);
  joinLineage(unit, source);
}

/** The session that takes what is left of a branch, if anything is. */
function targetOf(branch: Branch, { after, first, records }: Remainder) {
  const { unit, family } = branch;
  const isFree = (id: string) =>
    !unit.batch.driven.has(id) && (!unit.isPending(id) || family.reopenedIn(id));
  const id = after?.session ?? family.mainId;
  if (first) {
    // A fork that exists without its first record has had nothing but a pending turn.
    const fork = family.forkId(first);
    if (unit.batch.purged.isGone(fork)) {
      unit.purged = "session";
      return undefined;
    }
    if (unit.outcomes.has(fork)) return { id: fork, starts: false };
    const goesOn = isFree(id) && family.endsWith(id, after) && !followsActive(branch, after);
    return goesOn ? { id, starts: false } : { id: fork, starts: true };
  }
  if (records.length === 0 && !isRetitled(branch, id)) return undefined;
  if (isFree(id)) return { id, starts: false };
  // Bookkeeping is worth no fork, so it waits for a later import.
  unit.holdsUntil = 0;
  return undefined;
}

/** Whether this is another branch that goes on from where the active one ends: one that was undone. */
function followsActive({ conversation, family, path }: Branch, after: Stored | undefined): boolean {
  const [active] = conversation.leaves;
  if (!active || path.at(-1) === active) return false;
  return remainderOf(family, pathTo(active)).after === after;
}

/** What a new conversation adds to the stored one of its lineage that it has most of, if any. */
function remainderOfCopy(unit: Unit, source: Source, path: readonly SourceRecord[]) {
  const { lineage } = source.conversation;
  let best: Remainder | undefined;
  for (const id of lineage?.isCopy === false ? [] : relativesOf(unit, source)) {
    const transcript = unit.peek(id);
    if (!transcript) continue;
    const relative = new Family(unit, source.format, source.conversation);
    relative.addSettled(transcript.tip, 1);
    for (const event of transcript.pending?.events ?? []) relative.add(id, event);
    const rest = remainderOf(relative, path, true);
    const shares = rest.after && !rest.after.isBookkeeping;
    if (shares && rest.records.length < (best?.records.length ?? Infinity)) best = rest;
  }
  return best;
}

function relativesOf(unit: Unit, { format, conversation: { lineage } }: Source): readonly string[] {
  if (!lineage) return [];
  const key = `${format} ${lineage.key}`;
  const before = unit.batch.lineage(key);
  return (unit.lineage ??= { key, before, after: before }).before;
}

function joinLineage(unit: Unit, source: Source): void {
  const started = unit.moves.flatMap(({ id, from }) => (from.head ? [] : id));
  if (started.length === 0) return;
  const members = [...relativesOf(unit, source), ...started];
  if (unit.lineage) unit.lineage.after = members;
}

/** Notes what storing a branch would do, so that the branches after it are judged as they would be. */
function foresee({ unit, family, records, mayGoOn }: Branch, id: string): void {
  const pending = family.reopenedIn(id);
  const isSame = mayGoOn && pending && records.every(({ origin }) => pending.has(origin));
  let isOpen = false;
  family.replaced(id);
  for (const record of records) {
    for (const item of record.read()) {
      const type = item.type === "foreign" ? "foreign_record" : item.type;
      const content = item.type === "message" ? item.message.content : [];
      if (item.type === "message") isOpen = !item.final;
      family.add(id, { origin: record.origin, seq: 0, type, content });
    }
  }
  if (!isSame) unit.foresee(id, mayGoOn && isOpen);
}
