/** The files of a state branch: the shape that each must have, and who wins when both changed one. */

import * as v from "valibot";
import { SCOPES } from "../../../memory/note.ts";
import { RELATIONSHIP_KINDS } from "../../../memory/parts/roster.ts";
import { verdictPath, withdrawalPath } from "../../../memory/review/verdicts.ts";
import { isNote, isPart } from "../../../memory/soundness.ts";
import { oneLine, quote } from "../../../base/text.ts";
import { cardPath } from "../../../sessions/cards.ts";
import { pathOf as taskPath } from "../../../work/tasks/files.ts";
import { TASK_STATUSES } from "../../../work/tasks/task.ts";
import { greater, mergeSets, pick } from "../three-way.ts";

export interface FileKind {
  path: RegExp;
  accepts(value: unknown, path: string): boolean;
  /** For two values that both changed. `base` is absent if both sides made the file. */
  merge(base: unknown, first: unknown, second: unknown, decided: string[]): unknown;
}

const text = v.string();
const maybeText = v.nullable(text);
const id = v.pipe(text, v.regex(/^\w{1,64}$/));
const line = (limit: number) =>
  v.pipe(
    text,
    v.check((given) => given === oneLine(given, limit)),
  );
const whole = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(1e15));
const time = v.pipe(text, v.isoTimestamp());

const Card = v.object({
  label: v.optional(
    v.object({ text, by: v.picklist(["user", "model"]), at: v.optional(v.number()) }),
  ),
  removed: v.optional(v.boolean()),
  dreamed: v.optional(whole),
  dreamed_to: v.optional(v.array(v.tuple([whole, text]))),
});

const Task = v.object({
  id: v.pipe(whole, v.minValue(1)),
  uid: id,
  title: text,
  description: text,
  status: v.picklist(TASK_STATUSES),
  needs: v.array(id),
  created_at: time,
  updated_at: time,
});

const versions = (is: (value: unknown) => boolean) => ({
  id: text,
  before: v.nullable(v.custom(is)),
  after: v.nullable(v.custom(is)),
});
const Verdict = v.object({
  id,
  kind: text,
  scope: v.picklist(SCOPES),
  description: text,
  content: text,
  origin: v.object({
    project: id,
    session: maybeText,
    turn_id: maybeText,
    dream: maybeText,
    from: v.optional(text),
  }),
  created_at: time,
  changes: v.array(
    v.union([v.strictObject(versions(isNote)), v.object({ ...versions(isPart), mode: text })]),
  ),
  state: v.picklist(["approved", "rejected"]),
  revision: maybeText,
  conflicts: v.array(v.object({ id: text, reason: text })),
});

export const TASKS_FOLDER = "tasks";
export const IDENTITY_PATH = "project.json";
export const Identity = v.object({
  name: line(200),
  remote: maybeText,
  /** The remotes whose clones belong to it. */
  remotes: v.array(text),
  merged_into: v.nullable(id),
  /** The ids under which teammates know it. */
  guests: v.array(id),
});
export type Identity = v.InferOutput<typeof Identity>;

const Report = v.object({ id, activation: v.number(), note: text });
const Bond = v.object({ id, kind: v.picklist(RELATIONSHIP_KINDS), members: v.array(id) });

const idIn = (path: string) => /(\w+)\.json$/.exec(path)?.[1] ?? "";
const highest = (_: unknown, a: number, b: number) => Math.max(a, b);

export const CARD = kind(
  /^sessions\/.*\/ses_\w+\.json$/,
  Card,
  (_, path) => path === cardPath(idIn(path)),
  mergeCards,
);
/** Tasks are merged as a whole board, since they move between folders and depend on each other. */
export const TASK_KINDS = [
  kind(/^tasks\/last-id\.json$/, whole),
  kind(/^tasks\//, Task, (task, path) => path === taskPath(task)),
];
export const STATE_KINDS = [
  CARD,
  ...TASK_KINDS,
  kind(/^project\.json$/, Identity, undefined, mergeIdentities),
  kind(/^verdicts\//, Verdict, ({ id }, path) => path === verdictPath(id), mergeVerdicts),
  kind(/^withdrawn\//, whole, (_, path) => path === withdrawalPath(idIn(path)), highest),
  kind(/^rejected\/\w\w\/\w{64}\.json$/, id),
  kind(/^parts\/\w+\/reports\/\w+\.json$/, Report, undefined, (_, a, b) =>
    a.activation === b.activation ? greater(a, b) : a.activation > b.activation ? a : b,
  ),
  kind(/^parts\/\w+\/relationships\/\w+\.json$/, Bond),
];

function kind<T>(
  path: RegExp,
  schema: v.GenericSchema<T>,
  isInPlace: (value: T, path: string) => boolean = () => true,
  merge: (base: T | undefined, first: T, second: T, decided: string[]) => T = (_, a, b) =>
    greater(a, b),
): FileKind {
  const accepts = (value: unknown, at: string) => v.is(schema, value) && isInPlace(value, at);
  return { path, accepts, merge };
}

type Card = v.InferOutput<typeof Card>;

function mergeCards(base: Card | undefined, a: Card, b: Card, decided: string[]): Card {
  const label = pick(base?.label, a.label, b.label, (x, y) => {
    if (!x || !y) return x ?? y;
    const lead = Number(x.by === "user") - Number(y.by === "user") || (x.at ?? 0) - (y.at ?? 0);
    const [kept, other] = (lead === 0 ? greater(x, y) === x : lead > 0) ? [x, y] : [y, x];
    if (other.by === "user" && other.text !== kept.text)
      decided.push(
        `A session that was renamed twice is ${quote(kept.text)}, not ${quote(other.text)}.`,
      );
    return kept;
  });
  return {
    label,
    removed: pick(base?.removed, a.removed, b.removed, () => false),
    dreamed: pick(base?.dreamed, a.dreamed, b.dreamed, (x = 0, y = 0) => Math.max(x, y)),
    dreamed_to: pick(base?.dreamed_to, a.dreamed_to, b.dreamed_to, (x = [], y = []) =>
      [...new Map([...x, ...y].map((mark) => [mark.join(), mark])).values()].sort(),
    ),
  };
}

function mergeIdentities(base: Identity | undefined, a: Identity, b: Identity): Identity {
  return {
    name: pick(base?.name, a.name, b.name),
    remote: pick(base?.remote, a.remote, b.remote),
    remotes: mergeSets(base?.remotes ?? [], a.remotes, b.remotes),
    merged_into: pick(base?.merged_into, a.merged_into, b.merged_into),
    guests: mergeSets([], a.guests, b.guests),
  };
}

/** An approval has changed memory, which no merge takes back. */
function mergeVerdicts<T extends v.InferOutput<typeof Verdict>>(
  _: unknown,
  a: T,
  b: T,
  decided: string[],
): T {
  if (a.state === b.state) return greater(a, b);
  decided.push(`${a.id} was both approved and rejected. The approval stands.`);
  return a.state === "approved" ? a : b;
}
