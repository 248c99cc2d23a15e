/** reverie's own JSONL export: a manifest, then a session's public events. It keeps its id. */

import { PURGED } from "../../base/purged.ts";
import { oneLine } from "../../base/text.ts";
import { isObject } from "../../sessions/events.ts";
import { OWN_FORMAT } from "../../sessions/export/public-events.ts";
import { awaitsSource } from "../../sessions/log/pending.ts";
import { makeHandle } from "../../sessions/names.ts";
import {
  forkLabel,
  LABEL_LIMIT,
  NO_SETTINGS,
  noProgress,
  type SessionState,
} from "../../sessions/state.ts";
import type { Transcript } from "../../sessions/transcript.ts";
import { digestOf } from "../fields.ts";
import type { Importer } from "../importer.ts";
import { openingRecords } from "../jsonl.ts";
import type { Batch } from "../storing/batch.ts";
import { tipUpTo } from "../storing/branch.ts";
import { derivedId } from "../../sessions/names.ts";
import type { Unit } from "../storing/unit.ts";
import { EventWriter } from "./event-writer.ts";
import { ExportReader } from "./lines.ts";
import { canFollow, NO_OVERLAP, takeOverlap } from "./overlap.ts";
import type { Manifest } from "./schema.ts";

export const reverie: Importer = {
  format: OWN_FORMAT,
  recognises(file) {
    const { type, session } = openingRecords(file)[0] ?? {};
    return type === "manifest" && isObject(session);
  },
  *read(file) {
    const reader = new ExportReader(file);
    for (let next = reader.nextSession(); next; next = reader.nextSession()) {
      const manifest = next;
      yield {
        isCopy: manifest.forked_from !== null,
        fill: (unit, dryRun) => fill(unit, manifest, reader, dryRun),
      };
    }
  },
};

/** The session that takes the rest of an export, and the stored one that it builds on, if any. */
interface Target {
  readonly manifest: Manifest;
  readonly base: Transcript | undefined;
  /** The last seq that it takes from `base`. */
  readonly seq: number;
}

async function fill(unit: Unit, read: Manifest, reader: ExportReader, dryRun: boolean) {
  const given = { ...read, label: unit.batch.store.redactor.text(read.label) };
  const stored = unit.open(given.id);
  const sources = [given.id, given.parent, given.forked_from?.session];
  if (!stored && sources.some((id) => unit.batch.purged.isGone(id))) {
    unit.purged = "session";
    return;
  }
  // The export's label may be the one that a purge changed.
  const held = (stored ?? (given.forked_from && unit.peek(given.forked_from.session)))?.state.label;
  if (held?.includes(PURGED)) given.label = stored ? held : forkLabel(held);
  const target = stored
    ? targetBeside(unit, stored, given, reader)
    : newTarget(unit, given, reader);
  if (reader.hasPurged) unit.purged = "text";
  if (!target) return;
  if (unit.batch.purged.isGone(target.manifest.id)) {
    unit.purged = "session";
    return;
  }
  const { manifest, base, seq } = target;
  if (dryRun) {
    unit.foresee(manifest.id);
    return;
  }
  const { writer, from } = await writerFor(unit.batch, target);
  for (const event of base?.logged(from) ?? []) {
    if (event.seq > seq) break;
    await writer.inherit(event);
  }
  const warn = (problem: string) => reader.warn(problem);
  while (reader.event) {
    await writer.add(reader.event, warn);
    reader.advance();
  }
  unit.move(manifest.id, writer.finish(manifest.updated_at));
}

/** A fork shares the commits of its original, if that is here and they are what the export says. */
function newTarget(unit: Unit, manifest: Manifest, reader: ExportReader): Target {
  const { redactor } = unit.batch.store;
  const origin = manifest.forked_from;
  const original = origin ? unit.peek(origin.session) : undefined;
  const { seq } = original
    ? takeOverlap(reader, original, NO_OVERLAP, redactor, origin?.seq)
    : NO_OVERLAP;
  return { manifest, base: seq > 0 ? original : undefined, seq };
}

/** Follows the export through `first` and the forks that earlier imports made of it. */
function targetBeside(unit: Unit, first: Transcript, manifest: Manifest, reader: ExportReader) {
  let overlap = NO_OVERLAP;
  for (let stored = first; ;) {
    overlap = takeOverlap(reader, stored, overlap, unit.batch.store.redactor);
    const next = reader.event;
    if (!next) return undefined;
    const { id } = stored.state;
    const forkId = derivedId(OWN_FORMAT, id, digestOf(next));
    const fork = unit.open(forkId);
    if (fork) {
      stored = fork;
      continue;
    }
    const isFree = !unit.batch.driven.has(id) && (!stored.pending || awaitsSource(stored.pending));
    const goesOn = isFree && canFollow(stored, overlap, next);
    const label = id === manifest.id && goesOn ? manifest.label : forkLabel(manifest.label);
    if (goesOn) return { manifest: { ...manifest, id, label }, base: stored, seq: Infinity };
    const forked = { id: forkId, label, forked_from: { session: id, ...overlap } };
    const { seq } = overlap;
    return { manifest: { ...manifest, ...forked, created_at: next.at }, base: stored, seq };
  }
}

/** `from` is the first seq that the writer's commit lacks. */
async function writerFor(batch: Batch, { manifest, base, seq }: Target) {
  const label = oneLine(manifest.label, LABEL_LIMIT);
  if (base?.state.id === manifest.id) {
    // A label that was given here is on the session's card, which overrides this one.
    const { state } = base.tip;
    const tip = { ...base.tip, state: { ...state, label: label || state.label } };
    return { writer: new EventWriter(batch, tip), from: state.progress.next_seq };
  }
  const fresh = await initialState(batch, { ...manifest, label });
  const tip = base ? tipUpTo(batch.bulk, base.tip, seq) : undefined;
  const { progress, floor } = tip?.state ?? fresh;
  const state = { ...fresh, floor, progress: { ...progress, driven: false } };
  const start = { commit: tip?.commit, tree: tip?.tree, state };
  return { writer: new EventWriter(batch, start, "is new"), from: progress.next_seq };
}

async function initialState(batch: Batch, manifest: Manifest): Promise<SessionState> {
  const { cwd, updated_at, ...identity } = manifest;
  const place = await batch.placeAt(cwd);
  return {
    ...identity,
    handle: makeHandle(manifest.label, await batch.nextHandle()),
    named: manifest.label !== "",
    imported_from: OWN_FORMAT,
    project: place.project,
    key: null,
    place,
    settings: NO_SETTINGS,
    home: null,
    progress: noProgress(manifest.created_at, 0),
  };
}
