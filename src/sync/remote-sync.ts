import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, ReverieError } from "../base/errors.ts";
import { USER_MEMORY_REF } from "../memory/revisions.ts";
import type { Holdings } from "../purge/holdings.ts";
import { Draft } from "../store/draft.ts";
import { firstMeta, META_REF } from "../store/format.ts";
import type { Oid } from "../store/objects/object.ts";
import { inCommon, lacking } from "./fetch.ts";
import { describeLeaving } from "./leaving.ts";
import { branchName, emptyReport, type MergeReport } from "./merge/report.ts";
import { offered, wanted, type Scope } from "./merge/scope.ts";
import type { SyncOptions, SyncReport } from "./options.ts";
import { push } from "./push.ts";
import { receive, type AddPack, type Receipt } from "./receive.ts";
import { listRemotes, rememberRemote, type Remote } from "./remotes.ts";
import { branchesOf } from "./survey.ts";
import { updatesAfter } from "./updates.ts";
import type { Connection } from "./wire/connection.ts";
import { fetchPack, withExchange, type RefUpdate } from "./wire/protocol.ts";

const MOST_ATTEMPTS = 6;
const PAUSE_MS = 100;

/** One sync with one remote. */
export class RemoteSync {
  readonly #holdings: Holdings;
  readonly #remote: Remote;
  readonly #scope: Scope;
  readonly #connection: Connection;
  readonly #options: SyncOptions & { signal: AbortSignal };
  readonly #report: SyncReport;
  /** The remote's branches when it was last asked. */
  #advertised = new Map<string, Oid>();
  /** Whether the last fetch took only the meta branch. */
  #isPartial = false;
  #hasFetched = false;

  constructor(
    holdings: Holdings,
    remote: Remote,
    connection: Connection,
    options: SyncOptions & { signal: AbortSignal },
  ) {
    this.#holdings = holdings;
    this.#remote = remote;
    this.#scope = { projects: remote.projects };
    this.#connection = connection;
    this.#options = options;
    this.#report = {
      remote: remote.address,
      projects: remote.projects,
      fetched: { branches: [], bytes: 0 },
      merge: emptyReport(),
      purges_applied: 0,
      pushed: { branches: [], forced: [], bytes: 0 },
      held_back: [],
    };
  }

  /** Fetches, merges and pushes, and starts again if someone else pushed in between. */
  async run(): Promise<SyncReport> {
    const { signal, approve } = this.#options;
    for (let attempt = 1; ; attempt++) {
      try {
        await this.#push(await this.#pull());
        if (approve) this.#remote.approved = true;
        await rememberRemote(this.#holdings.store, this.#remote);
        return this.#report;
      } catch (error) {
        if (!hasCode(error, "CONFLICT") || attempt === MOST_ATTEMPTS) throw error;
        await sleep(Math.random() * PAUSE_MS * 2 ** (attempt - 1), undefined, { signal });
      }
    }
  }

  /** What a run that failed had merged by then, if anything. No later sync would tell of it. */
  get partialReport(): SyncReport | undefined {
    const { merge, purges_applied: purges } = this.#report;
    const hasMerged = merge.added.length + merge.advanced.length + merge.merged.length + purges > 0;
    return hasMerged ? this.#report : undefined;
  }

  /** Goes by the lists of branches alone, and writes nothing. */
  async foresee(): Promise<SyncReport> {
    const holdings = this.#holdings;
    const theirs = await withExchange(this.#connection, "git-upload-pack", ({ refs }) =>
      Promise.resolve(this.#survey(refs)),
    );
    const wants = lacking(holdings.store, theirs);
    const here = new Map([...theirs].filter(([name]) => !wants.has(name)));
    const updates = [...offered(holdings, this.#scope, here)].flatMap(([name, to]) =>
      to && !wants.has(name) ? { name, from: here.get(name), to } : [],
    );
    this.#report.fetched.branches = [...wants.keys()].map(branchName);
    return { ...this.#report, leaving: describeLeaving(holdings, this.#remote, updates) };
  }

  #survey(refs: ReadonlyMap<string, Oid>): Map<string, Oid> {
    this.#advertised = branchesOf(this.#remote, refs);
    return wanted(this.#scope, this.#advertised);
  }

  async #pull(): Promise<Receipt> {
    const { store } = this.#holdings;
    const { signal, confirmPurge, onProgress } = this.#options;
    let receipt: Receipt;
    do {
      receipt = await receive(this.#holdings, (add) => this.#fetch(add), {
        source: this.#remote.address,
        scope: this.#scope,
        confirmPurge,
        signal,
        onProgress: (done, total) => onProgress?.({ phase: "checking", done, total }),
      });
      this.#report.merge = combined(this.#report.merge, receipt.merge);
      this.#report.purges_applied += receipt.purgesApplied;
    } while (this.#isPartial);
    // A limit is kept at once. Wider terms wait, or a later `sync --yes` would act on a refusal.
    const { address, projects, approved } = this.#remote;
    if (approved || (projects && !listRemotes(store).some((known) => known.address === address)))
      await rememberRemote(store, this.#remote);
    if (this.#scope.projects && this.#advertised.has(USER_MEMORY_REF)) {
      store.warn({
        message: `${this.#remote.address} holds a whole store, with someone's own memory.`,
        hint: "A limit to projects takes nothing off it. Use a new repository to share a project.",
      });
    }
    return receipt;
  }

  #fetch(add: AddPack): Promise<Map<string, Oid>> {
    const { store } = this.#holdings;
    const { fetched } = this.#report;
    const { onProgress } = this.#options;
    async function* counted(chunks: AsyncIterable<Buffer>) {
      for await (const chunk of chunks) {
        onProgress?.({ phase: "fetching", done: (fetched.bytes += chunk.length), total: null });
        yield chunk;
      }
    }
    return withExchange(this.#connection, "git-upload-pack", async (exchange) => {
      let theirs = this.#survey(exchange.refs);
      let wants = lacking(store, theirs);
      // It may tell of a purge or a later format, and then the rest would be fetched in vain.
      const meta = wants.get(META_REF);
      this.#isPartial = !this.#hasFetched && meta !== undefined && meta !== firstMeta();
      this.#hasFetched = true;
      if (meta && this.#isPartial) theirs = wants = new Map([[META_REF, meta]]);
      if (wants.size === 0) return theirs;
      const haves = inCommon(store, theirs, wants);
      await add(counted(fetchPack(this.#connection, exchange, new Set(wants.values()), haves)));
      fetched.branches = union(fetched.branches, [...wants.keys()].map(branchName));
      return theirs;
    });
  }

  async #push(receipt: Receipt): Promise<void> {
    const { store } = this.#holdings;
    const { signal, pushBytes, publishPurge, onProgress } = this.#options;
    const unkept = new Draft(store);
    const terms = { scope: this.#scope, advertised: this.#advertised, publishPurge };
    const updates = updatesAfter(this.#holdings, receipt, terms, unkept);
    this.#report.held_back = publishPurge ? [] : [...receipt.stale].map(branchName).sort();
    if (updates.length === 0) return;
    await this.#getApproval(updates);

    const { pushed } = this.#report;
    const known = new Map([...receipt.tips].filter(([name]) => !receipt.stale.has(name)));
    const sent = new Set<string>();
    const progress = () =>
      onProgress?.({ phase: "pushing", done: sent.size, total: updates.length });
    const onPushed = (done: readonly RefUpdate[], bytes: number) => {
      const names = (some: readonly RefUpdate[]) => some.map(({ name }) => branchName(name));
      for (const { name } of done) sent.add(name);
      pushed.branches = union(pushed.branches, names(done));
      pushed.forced = union(pushed.forced, names(done.filter(({ isForced }) => isForced)));
      pushed.bytes += bytes;
      progress();
    };
    progress();
    await store.withoutSweep(async () => {
      // A purge or a gc may have run since the fetch, say while the question waited.
      const isIntact = [...known.values()].every((tip) => store.has(tip));
      if (store.ref(META_REF) !== receipt.meta || !isIntact) throw changedMeanwhile();
      if (unkept.changes.objects.size > 0) {
        const bulk = store.bulk();
        for (const { type, data } of unkept.changes.objects.values()) bulk.write(type, data);
        await bulk.flush();
      }
      await push(store, this.#connection, updates, { known, pushBytes, signal, onPushed });
    }, signal);
  }

  async #getApproval(updates: readonly RefUpdate[]): Promise<void> {
    if (this.#remote.approved) return;
    const leaving = describeLeaving(this.#holdings, this.#remote, updates);
    const { confirm, approve } = this.#options;
    if (!(confirm ? await confirm(leaving) : approve)) {
      throw new ReverieError("BLOCKED", `Nothing was pushed to ${this.#remote.address}.`, {
        hint: "The first push needs your consent: answer the question, or add --yes. What was fetched is merged.",
        details: { leaving },
      });
    }
    this.#remote.approved = true;
    await rememberRemote(this.#holdings.store, this.#remote);
  }
}

function union(a: readonly string[], b: readonly string[]): string[] {
  return [...new Set([...a, ...b])];
}

/** What two rounds did. Only the later one knows what is still deferred. */
function combined(earlier: MergeReport, later: MergeReport): MergeReport {
  const lists = Object.entries(later).map(([key, list]: [string, unknown[]]) => [
    key,
    key === "deferred" ? list : [...new Set([...earlier[key as keyof MergeReport], ...list])],
  ]);
  return Object.fromEntries(lists) as MergeReport;
}

function changedMeanwhile(): ReverieError {
  return new ReverieError("CONFLICT", "A purge or gc changed the store during the sync.", {
    hint: "Run the sync again.",
  });
}
