/** `reverie/langgraph`. */

import { isDeepStrictEqual } from "node:util";
import type { RunnableConfig } from "@langchain/core/runnables";
import {
  BaseCheckpointSaver,
  getCheckpointId,
  WRITES_IDX_MAP,
  type ChannelVersions,
  type Checkpoint,
  type CheckpointListOptions,
  type CheckpointMetadata,
  type CheckpointTuple,
  type PendingWrite,
  type SerializerProtocol,
} from "@langchain/langgraph-checkpoint";
import { Recent } from "../../base/recent.ts";
import { compareText } from "../../base/text.ts";
import type { Reverie } from "../../library/reverie.ts";
import { Host, parseId } from "../host.ts";
import type { Mirror } from "../mirror.ts";
import type { Packer } from "../packed.ts";
import { Thread } from "../thread.ts";
import { Checkpoints, type CheckpointsChange } from "./checkpoints.ts";
import { conversationOf } from "./conversation.ts";
import { configOf, tupleOf, type Found } from "./tuples.ts";
import { Values } from "./values.ts";

export interface ReverieSaverOptions {
  /** Keeps this program's thread ids apart from those of others that use the store. */
  namespace?: string | undefined;
  /**
   * The channel that a thread's session shows, or `null` for no session. By default it is
   * `messages`, but `null` with a `serde`, which may be there to encrypt them.
   */
  messages?: string | null | undefined;
  serde?: SerializerProtocol | undefined;
  /** Takes secrets out of all state that is serialised as JSON, so it no longer comes back exactly. */
  redact?: boolean | undefined;
}

/** How many threads stay in memory. Any other is read again when it is next used. */
const KEPT_THREADS = 64;

/**
 * A LangGraph checkpointer. Each change is durable when its call returns.
 *
 * @example
 * const graph = builder.compile({ checkpointer: new ReverieSaver(reverie) });
 */
export class ReverieSaver extends BaseCheckpointSaver {
  readonly #host: Host;
  readonly #values: Values;
  readonly #messages: string | null;
  /** By ref. */
  readonly #threads = new Recent<string, Thread<Checkpoints, CheckpointsChange>>(KEPT_THREADS);

  constructor(reverie: Reverie, options: ReverieSaverOptions = {}) {
    const { namespace, serde, messages = serde ? null : "messages" } = options;
    super(serde);
    this.#host = new Host(reverie, "langgraph", namespace);
    this.#values = new Values(
      this.serde,
      this.#host.store,
      !serde,
      this.#host.redactorIf(options.redact),
    );
    this.#messages = messages;
  }

  /** The id of the reverie session that shows a thread, once that has a message. */
  reverieSessionId(threadId: string): string | undefined {
    return this.#thread(parseThreadId(threadId)).read().mirror.session;
  }

  async getTuple(config: RunnableConfig): Promise<CheckpointTuple | undefined> {
    if (config.configurable?.thread_id === undefined) return undefined;
    const { thread, ns } = addressOf(config);
    const { state } = this.#thread(thread).read();
    const saved = state.find(ns, getCheckpointId(config));
    return saved && (await tupleOf(this.#values, { thread, state, saved }));
  }

  /** Thread by thread, the newest first. */
  async *list(
    config: RunnableConfig,
    options: CheckpointListOptions = {},
  ): AsyncGenerator<CheckpointTuple> {
    const before = options.before && getCheckpointId(options.before);
    const wanted = Object.entries<unknown>(options.filter ?? {}).filter(
      ([, value]) => value !== undefined,
    );
    let left = options.limit ?? Infinity;
    for (const found of this.#matching(config)) {
      if (left <= 0) return;
      if (before && found.saved.id >= before) continue;
      const metadata = (await this.#values.load(found.saved.metadata)) as Record<string, unknown>;
      if (!wanted.every(([key, value]) => isDeepStrictEqual(metadata[key], value))) continue;
      left--;
      yield await tupleOf(this.#values, found);
    }
  }

  async put(
    config: RunnableConfig,
    checkpoint: Checkpoint,
    metadata: CheckpointMetadata,
    newVersions: ChannelVersions = checkpoint.channel_versions,
  ): Promise<RunnableConfig> {
    const { thread: threadId, ns } = addressOf(config);
    const id = parseId(checkpoint.id, "checkpoint's id");
    const parent = getCheckpointId(config) || undefined;
    const thread = this.#thread(threadId);
    const { channel_values, ...rest } = checkpoint;
    // A version that is not new comes from an earlier checkpoint, and a thread's first has none.
    const isFirst = parent === undefined && metadata.source === "input";
    const isOld = (name: string) => name in rest.channel_versions && !(name in newVersions);
    const given = Object.entries(channel_values).filter(([name]) => !(isFirst && isOld(name)));
    const [frame, facts, channels] = await Promise.all([
      this.#values.dump("", rest),
      this.#values.dump("", metadata),
      Promise.all(
        given.map(async ([name, value]) => [name, await this.#values.dump(name, value)] as const),
      ),
    ]);
    const [shown, dumped] = (ns === "" && channels.find(([name]) => name === this.#messages)) || [];
    const conversation =
      shown === undefined ? undefined : conversationOf(channel_values[shown], dumped);

    const decide = (state: Checkpoints, packer: Packer, mirror: Mirror) => {
      const { store, rows } = state.tables.storing(packer);
      const stored: CheckpointsChange["checkpoint"] = {
        ns,
        id,
        parent,
        frame: store(frame),
        metadata: store(facts),
        channels: channels.map(([name, value]) => [name, store(value)]),
      };
      const latest = state.find(ns)?.id ?? "";
      // Time travel has an earlier parent, and replacing a lone message is editing the last one.
      const maySummarise = parent === latest && mirror.length > 1;
      return {
        subject: "Save a checkpoint",
        change: { rows, checkpoint: stored },
        conversation: conversation && id >= latest ? { ...conversation, maySummarise } : undefined,
      };
    };
    if (conversation && thread.read().mirror.isBehind(conversation))
      await thread.writeAndShow(threadId, decide);
    else await thread.write(threadId, decide);
    return configOf(threadId, ns, id);
  }

  /** A task's first ordinary write at each place stands. Its errors and interrupts are replaced. */
  async putWrites(
    config: RunnableConfig,
    writes: PendingWrite[],
    taskId: string,
    taskPath = "",
  ): Promise<void> {
    const { thread, ns } = addressOf(config);
    const id = parseId(getCheckpointId(config), "checkpoint_id");
    const dumped = await Promise.all(
      writes.map(async ([channel, value], place) => ({
        task: taskId,
        path: taskPath,
        index:
          (Object.hasOwn(WRITES_IDX_MAP, channel) ? WRITES_IDX_MAP[channel] : undefined) ?? place,
        channel,
        value: await this.#values.dump(channel, value),
      })),
    );
    await this.#thread(thread).write(thread, (state, packer) => {
      const { store, rows } = state.tables.storing(packer);
      const added = dumped
        .filter(({ index }) => index < 0 || !state.hasWrite(ns, id, taskId, index))
        .map((write) => ({ ...write, value: store(write.value) }));
      if (added.length === 0) return undefined;
      return { subject: "Save a task's writes", change: { rows, writes: { ns, id, added } } };
    });
  }

  /** LangGraph no longer sees the thread, and its session is removed. The store's history keeps both. */
  async deleteThread(threadId: string): Promise<void> {
    await this.#thread(parseThreadId(threadId)).delete();
  }

  *#matching(config: RunnableConfig): Generator<Found> {
    const { thread_id, checkpoint_ns }: Record<string, unknown> = config.configurable ?? {};
    const only = getCheckpointId(config);
    const refs =
      thread_id === undefined ? this.#host.refs() : [this.#host.refOf(parseThreadId(thread_id))];
    for (const ref of refs) {
      const { id: thread = "", state } = this.#threadAt(ref).read();
      const matches = state
        .all()
        .filter(({ ns, id }) => ns === (checkpoint_ns ?? ns) && id === (only || id));
      for (const saved of matches.sort((a, b) => compareText(b.id, a.id)))
        yield { thread, state, saved };
    }
  }

  #thread(id: string) {
    return this.#threadAt(this.#host.refOf(id));
  }

  #threadAt(ref: string) {
    return this.#threads.obtain(ref, () => new Thread(this.#host, ref, () => new Checkpoints()));
  }
}

function addressOf({ configurable = {} }: RunnableConfig): { thread: string; ns: string } {
  return {
    thread: parseThreadId(configurable.thread_id),
    ns: String(configurable.checkpoint_ns ?? ""),
  };
}

function parseThreadId(id: unknown): string {
  return parseId(typeof id === "number" ? String(id) : id, "thread_id");
}
