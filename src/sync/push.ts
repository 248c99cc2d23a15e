/** Sends branches in pushes of a size that hosts accept. */

import { hasCode, ReverieError } from "../base/errors.ts";
import { compareText } from "../base/text.ts";
import { SIDE_REFS } from "../memory/review/side-branch.ts";
import { MEMORY_REFS } from "../memory/revisions.ts";
import { readTip } from "../sessions/log/branch.ts";
import { SESSION_REFS } from "../sessions/names.ts";
import { firstParents } from "../store/objects/commit.ts";
import type { Oid } from "../store/objects/object.ts";
import type { Store } from "../store/store.ts";
import { contains } from "./merge/ancestry.ts";
import { branchName } from "./merge/report.ts";
import { remoteFailure, type Connection } from "./wire/connection.ts";
import { pushPack, withExchange, type RefUpdate } from "./wire/protocol.ts";

export interface PushOptions {
  /** Commits here that the remote has, by its branch. */
  known: ReadonlyMap<string, Oid>;
  pushBytes: number | undefined;
  signal: AbortSignal;
  /** Hears of each push that the remote has accepted. */
  onPushed: (updates: readonly RefUpdate[], bytes: number) => void;
}

/** Cloudflare, which fronts many hosts, takes requests of up to 100 MB. Each is held in memory. */
const PUSH_BYTES = 96e6;
const MOST_REFS = 5000;
/** The meta branch makes the remote a store. Other branches come after the sessions they name. */
const FIRST = ["meta", "shared", "sessions", "threads", "memory"];

/** Throws `CONFLICT` if someone else has moved one of these branches on the remote. */
export async function push(
  store: Store,
  connection: Connection,
  updates: readonly RefUpdate[],
  options: PushOptions,
): Promise<void> {
  const known = new Map(options.known);
  let limit = options.pushBytes ?? PUSH_BYTES;
  const rank = ({ name }: RefUpdate) =>
    FIRST.indexOf(name.split("/")[2] ?? "") + 1 || FIRST.length + 1;
  const ordered = updates.toSorted((a, b) => rank(a) - rank(b) || compareText(a.name, b.name));
  const queue = slices(ordered, Math.ceil(ordered.length / MOST_REFS));

  for (let batch = queue.shift(); batch; batch = queue.shift()) {
    // One commit cannot be split, so it goes whatever its size.
    const isDivisible = split(store, batch, 2).length > 1;
    const most = isDivisible ? limit : Infinity;
    const { pack, bytes, share } = await packFor(store, batch, known, most, options.signal);
    if (share < 1) {
      queue.unshift(...split(store, batch, Math.ceil(1.2 / share)));
      continue;
    }
    try {
      await send(connection, batch, pack);
    } catch (error) {
      if (!hasCode(error, "TOO_LARGE") || !isDivisible) throw error;
      limit = bytes / 2;
      queue.unshift(...split(store, batch, 2));
      continue;
    }
    for (const { name, to } of batch) if (to) known.set(name, to);
    options.onPushed(batch, bytes);
  }
}

/** The pack for `batch`, or if it grows too large, about what `share` of it would fit. */
async function packFor(
  store: Store,
  batch: readonly RefUpdate[],
  known: ReadonlyMap<string, Oid>,
  limit: number,
  signal: AbortSignal,
) {
  const pack: Buffer[] = [];
  let [bytes, share] = [0, 1];
  for await (const chunk of store.packOf({
    tips: batch.flatMap(({ to }) => to ?? []),
    without: new Set(batch.flatMap((update) => buildsOn(store, update, known))),
    signal,
    onProgress: ({ objects, total }) => (share = objects / total),
  })) {
    pack.push(chunk);
    // Objects differ in size, so the estimate is kept within bounds.
    if ((bytes += chunk.length) > limit)
      return { pack: [], bytes, share: Math.min(Math.max(share, 1 / 64), 0.9) };
  }
  return { pack, bytes, share: 1 };
}

/** The remote's tips that `update` may share history with. Naming all would mean reading all. */
function buildsOn(store: Store, { name, to }: RefUpdate, known: ReadonlyMap<string, Oid>): Oid[] {
  const own = known.get(name);
  if (own || !to || known.size === 0) return own ? [own] : [];
  if (name.startsWith(SIDE_REFS))
    return [...known].flatMap(([other, tip]) => (other.startsWith(MEMORY_REFS) ? tip : []));
  if (!name.startsWith(SESSION_REFS)) return [];
  const { forked_from: origin } = readTip(store, to).state;
  const original = origin && known.get(SESSION_REFS + origin.session);
  return original ? [original] : [];
}

/** Up to `count` batches that do what `batch` does. A single branch advances in steps. */
function split(store: Store, batch: RefUpdate[], count: number): RefUpdate[][] {
  const [only] = batch;
  if (batch.length > 1 || !only) return slices(batch, count);
  const { name, from, to, isForced } = only;
  const commits: Oid[] = [];
  for (const [oid, { parents }] of firstParents(store, to)) {
    if (oid === from) break;
    commits.push(oid);
    // The remote's tip may have come in through this merge, and no step may leave it out.
    if (from && !isForced && parents.length > 1 && !contains(store, parents[0], from)) break;
  }
  const stops = slices(commits.reverse(), count).map((step) => step.at(-1));
  return stops.map((stop, row) => [
    row === 0 ? { ...only, to: stop } : { name, from: stops[row - 1], to: stop },
  ]);
}

function slices<Item>(items: Item[], count: number): Item[][] {
  const size = Math.ceil(items.length / count);
  const length = items.length === 0 ? 0 : Math.ceil(items.length / size);
  return Array.from({ length }, (_, row) => items.slice(row * size, (row + 1) * size));
}

async function send(connection: Connection, batch: RefUpdate[], pack: Buffer[]): Promise<void> {
  const { name: remote } = connection;
  const expectUnmoved = ({ refs }: { refs: ReadonlyMap<string, Oid> }, among = batch) => {
    if (among.some(({ name, from }) => refs.get(name) !== from)) throw lostRace(remote);
  };
  const { refused, said } = await withExchange(connection, "git-receive-pack", (exchange) => {
    expectUnmoved(exchange);
    return pushPack(connection, exchange, batch, pack);
  });
  if (refused.size === 0) return;

  // Hosts word a lost race in many ways, so look at what the branches are now.
  const left = batch.filter(({ name }) => refused.has(name));
  expectUnmoved(
    await withExchange(connection, "git-receive-pack", (now) => Promise.resolve(now)),
    left,
  );
  const reasons = [...refused].map(([name, reason]) => `${branchName(name)} (${reason})`);
  const first = reasons.find((reason) => !reason.includes("atomic")) ?? reasons[0];
  const message = `${remote} rejected ${first}${said && `: ${said}`}`;
  if (/cannot lock ref.*File exists/.test(message)) throw lostRace(remote, ` It says: ${said}`);
  if (/exceeds? (the )?max(imum)? (allowed )?(input )?size/i.test(message))
    throw new ReverieError("TOO_LARGE", `${message}.`, { hint: "Raise its limit on a push." });
  throw remoteFailure(
    message,
    "Nothing is lost here. Look at the remote's hooks, protected branches and quota, then sync again.",
  );
}

function lostRace(remote: string, detail = ""): ReverieError {
  return new ReverieError("CONFLICT", `Others keep pushing to ${remote}.${detail}`, {
    hint: "Nothing is lost. Run the sync again.",
  });
}
