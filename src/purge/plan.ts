/** Works out what purges make of a store's refs. */

import { ReverieError } from "../base/errors.ts";
import { SESSION_REFS } from "../sessions/names.ts";
import type { Oid } from "../store/objects/object.ts";
import type { Place, PurgeKind, Tombstone } from "../store/tombstones.ts";
import { erase, historyFor, type Bench } from "./eraser.ts";
import { movesBetween, projectOfRef, sessionOfRef, type Tips } from "./refs.ts";
import type { Needle } from "./text/needle.ts";
import { PlaceFinder, readBack } from "./text/places.ts";
import { scrubberOf } from "./text/scrubber.ts";
import { readSpots, spotsIn } from "./text/spots.ts";
import { dropLocal } from "./things/local.ts";
import { removerOf } from "./things/remover.ts";

/** What a tombstone says, less who it is. */
export type Part = Omit<Tombstone, "id" | "purge" | "kind" | "at">;

/** One purge. Without `needle`, one of text reads it back from the places of its parts. */
export interface Order {
  kind: PurgeKind;
  parts: Part[];
  needle?: Needle | undefined;
}

export interface Outcome {
  tips: Map<string, Oid>;
  /** For text, if it is known: where it was, project by project. */
  found?: { needle: Needle; parts: Part[]; leftovers: ReadonlySet<string>; clean: Set<Oid> };
  loops: string[];
}

/** The purges that `tombstones` are of, in their order. */
export function ordersOf(tombstones: readonly Tombstone[]): Order[] {
  const orders = new Map<string, Order>();
  for (const tombstone of tombstones) {
    const key = `${tombstone.purge} ${String(tombstone.isConfined)}`;
    const order = orders.get(key) ?? { kind: tombstone.kind, parts: [] };
    order.parts.push(tombstone);
    orders.set(key, order);
  }
  return [...orders.values()];
}

export async function carryOut(bench: Bench, all: Tips, order: Order): Promise<Outcome> {
  const { writer } = bench;
  const isConfined = order.parts.some((part) => part.isConfined);
  const projects = new Set(order.parts.map(({ project }) => project));
  const isReached = ([ref]: [string, Oid]) => {
    const project = projectOfRef(writer, all, ref);
    return project !== null && projects.has(project);
  };
  const before = isConfined ? new Map([...all].filter(isReached)) : all;
  const outcome = await (order.kind === "text" ? scrub : remove)(bench, before, order);
  for (const [ref, tip] of all) if (!before.has(ref)) outcome.tips.set(ref, tip);
  return outcome;
}

async function scrub(bench: Bench, before: Tips, order: Order): Promise<Outcome> {
  const places = order.parts.flatMap((part) => part.places);
  const spots = order.parts.flatMap((part) => part.spots ?? []);
  const needle = order.needle ?? readBack(bench, before, places) ?? readSpots(bench, before, spots);
  if (!needle) return { tips: new Map(before), loops: [] };

  const scrubber = scrubberOf(bench.writer, before, needle);
  const edits = new Map<Oid, { ref: string; tree: Oid | undefined }>();
  const history = historyFor(bench, before, (step) => {
    const changes = scrubber.commit(step);
    edits.set(step.oid, { ref: step.ref, tree: changes?.tree });
    return changes;
  });
  const tips = await erase(bench, before, scrubber, history);

  const [finder, clean] = [new PlaceFinder(bench.writer, needle), new Set<Oid>()];
  for (const [oid, result] of history.became) {
    if (result === oid) clean.add(oid);
    else finder.visit(edits.get(oid)?.ref ?? "", oid, edits.get(oid)?.tree);
  }
  const parts = textParts(bench, before, tips, finder.places(history.became), needle);
  return { tips, loops: [], found: { needle, parts, leftovers: scrubber.leftovers, clean } };
}

function textParts(
  { writer }: Bench,
  before: Tips,
  after: Tips,
  places: Place[],
  needle: Needle,
): Part[] {
  const parts = new Map<string | null, Part>();
  const partOf = (ref: string) => {
    const project = projectOfRef(writer, before, ref);
    const blank = { project, places: [], sessions: [], notes: [], files: [], roots: [] };
    const part: Part = parts.get(project) ?? blank;
    parts.set(project, part);
    return part;
  };
  for (const place of places) partOf(place.ref).places.push(place);
  const moved = [...movesBetween(before, after).keys()];
  for (const id of new Set(moved.flatMap((ref) => sessionOfRef(ref) ?? []))) {
    const part = partOf(SESSION_REFS + id);
    part.sessions.push(id);
    (part.spots ??= []).push(...spotsIn(writer, before, id, needle));
  }
  if (parts.size === 0 && moved.some((ref) => ref.startsWith("refs/heads/"))) partOf("");
  return [...parts.values()];
}

async function remove(bench: Bench, before: Tips, { parts }: Order): Promise<Outcome> {
  const all = (list: "sessions" | "notes" | "roots") =>
    new Set(parts.flatMap((part) => part[list]));
  const things = { sessions: all("sessions"), notes: all("notes"), roots: all("roots") };
  const remover = removerOf(bench.writer, before, things);
  // What a fork inherited follows from all of its history.
  const whole = { ...bench, isClean: undefined };
  const tips = await erase(whole, before, remover, historyFor(whole, before, remover.commit));

  const gone = [...before.keys()].filter((ref) => ref.startsWith(SESSION_REFS) && !tips.has(ref));
  const sessions = gone.map((ref) => ref.slice(SESSION_REFS.length));
  // Work that another machine never saw keeps its project.
  const inUse = new Set(
    parts.some(({ isWhole }) => isWhole)
      ? [...tips.keys()].map((ref) => projectOfRef(bench.writer, before, ref))
      : [],
  );
  const projects = new Set(
    parts.flatMap(({ project, isWhole }) =>
      isWhole && project && !inUse.has(project) ? project : [],
    ),
  );
  return { tips, loops: dropLocal(bench.writer, before, tips, { sessions, projects }) };
}

export function cannotRemove(leftovers: ReadonlySet<string>): ReverieError {
  const where = [...leftovers].sort().join(", and of ");
  return new ReverieError(
    "UNSAFE",
    `The text cannot be removed: it is in an id, a time or the very format of ${where}.`,
    {
      hint: "Nothing was changed. Give more of the words around it, or purge the session, note or project that has it.",
    },
  );
}
