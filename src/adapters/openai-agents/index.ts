/** `reverie/openai-agents`. It takes only types from the SDK. */

import { hash, randomUUID } from "node:crypto";
import type {
  AgentInputItem,
  SessionHistoryRewriteArgs,
  SessionHistoryRewriteAwareSession,
  SessionHistoryTransactionArgs,
  SessionHistoryTransactionAwareSession,
} from "@openai/agents-core";
import { ReverieError } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Reverie } from "../../library/reverie.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import type { JsonObject } from "../../sessions/events.ts";
import { jsonLine, parseStored } from "../../store/objects/json.ts";
import type { ObjectReader } from "../../store/objects/object.ts";
import { Host, parseId } from "../host.ts";
import { sayingsOf } from "../mirror.ts";
import { unpack, type Packed } from "../packed.ts";
import { redactStored } from "../redaction.ts";
import { Thread } from "../thread.ts";
import { History, type HistoryChange, type Splice } from "./history.ts";
import { asPlainJson, fromJson, parseItems } from "./item-json.ts";

export interface ReverieSessionOptions {
  /** Any text. The same id gives the same history, in any process. A random one by default. */
  sessionId?: string | undefined;
  /** Keeps this program's ids apart from those of others that use the store. */
  namespace?: string | undefined;
  /** Takes secrets out of the items too, so that they no longer come back exactly as they were given. */
  redact?: boolean | undefined;
}

type Edit = Omit<HistoryChange, "splices"> & { splices: Splice<JsonObject>[]; maySummarise?: true };
/** The stored items from `start` on. */
type Slice = (start: number) => JsonObject[];

/**
 * A `Session` of the OpenAI Agents SDK. Each change is durable when its call returns.
 *
 * @example
 * await run(agent, "Hello", { session: new ReverieSession(reverie, { sessionId: "user-7" }) });
 */
export class ReverieSession
  implements SessionHistoryRewriteAwareSession, SessionHistoryTransactionAwareSession
{
  readonly #id: string;
  readonly #host: Host;
  readonly #redactor: Redactor | undefined;
  readonly #thread: Thread<History, HistoryChange>;

  constructor(
    reverie: Reverie,
    { sessionId = randomUUID(), namespace, redact }: ReverieSessionOptions = {},
  ) {
    this.#id = parseId(sessionId, "sessionId");
    this.#host = new Host(reverie, "openai-agents", namespace);
    this.#redactor = this.#host.redactorIf(redact);
    this.#thread = new Thread(this.#host, this.#host.refOf(this.#id), () => new History());
  }

  getSessionId(): Promise<string> {
    return Promise.resolve(this.#id);
  }

  /** The id of the reverie session that shows the conversation, once it has an item. */
  reverieSessionId(): string | undefined {
    return this.#thread.read().mirror.session;
  }

  /** The latest `limit` items, or all, oldest first. */
  getItems(limit = Infinity): Promise<AgentInputItem[]> {
    return Promise.resolve().then(() => {
      const latest = limit > 0 ? this.#thread.read().state.items.slice(-Math.ceil(limit)) : [];
      return latest.map(({ packed }) => fromJson(this.#parse(packed)) as AgentInputItem);
    });
  }

  async addItems(items: AgentInputItem[]): Promise<void> {
    const added = this.#admit(items);
    if (added.length === 0) return;
    await this.#edit("Add items", ({ items }) => ({ splices: [[items.length, 0, added]] }));
  }

  async popItem(): Promise<AgentInputItem | undefined> {
    let popped: JsonObject | undefined;
    await this.#edit("Pop an item", ({ items }, slice) => {
      [popped] = slice(-1);
      return popped && { splices: [[items.length - 1, 1, []]] };
    });
    return popped && (fromJson(popped) as AgentInputItem);
  }

  clearSession(): Promise<void> {
    return this.#edit("Clear the items", ({ items, operations }) =>
      items.length + operations.size === 0
        ? undefined
        : { splices: [[0, items.length, []]], cleared: true },
    );
  }

  async replaceHistoryWithCompaction(items: AgentInputItem[]): Promise<void> {
    const wanted = this.#admit(items);
    await this.#edit("Compact the items", ({ items }, slice) => {
      const ending = slice(-wanted.length);
      const isKept = (back: number) =>
        JSON.stringify(ending.at(-back)) === JSON.stringify(wanted.at(-back));
      let kept = 0;
      while (kept < wanted.length && isKept(kept + 1)) kept++;
      const added = wanted.slice(0, wanted.length - kept);
      return { splices: [[0, items.length - kept, added]], maySummarise: true };
    });
  }

  /** A replacement takes the place of the first call with its id, and any later ones go. */
  async applyHistoryMutations({ mutations }: SessionHistoryRewriteArgs): Promise<void> {
    const replacements = this.#admit(mutations.map(({ replacement }) => replacement));
    const byCall = new Map<unknown, JsonObject | undefined>(
      mutations.map(({ callId }, place) => [callId, replacements[place]]),
    );
    await this.#edit("Replace calls", (_, slice) => {
      const splices = slice(0).flatMap(({ type, callId }, position): Splice<JsonObject>[] => {
        if (type !== "function_call" || !byCall.has(callId)) return [];
        const replacement = byCall.get(callId);
        byCall.set(callId, undefined);
        return [[position, 1, replacement ? [replacement] : []]];
      });
      return splices.length > 0 ? { splices: splices.reverse() } : undefined;
    });
  }

  /** Safe to repeat. It throws `CONFLICT` if the suffix differs, or the id was used for another. */
  async applyHistoryTransaction({
    operationId,
    transaction,
  }: SessionHistoryTransactionArgs): Promise<void> {
    const id = parseId(operationId, "operationId");
    const [expected, added] =
      transaction.type === "append_items"
        ? [[], this.#admit(transaction.items)]
        : [this.#admit(transaction.expectedSuffix), this.#admit(transaction.replacement)];
    const digest = hash("sha256", jsonLine([transaction.type, expected, added]), "base64url");
    await this.#edit("Apply a transaction", ({ items, operations }, slice) => {
      if (operations.get(id) === digest) return undefined;
      if (operations.has(id))
        throw conflict(`Operation ${quote(id)} was applied with a different transaction.`);
      const start = items.length - expected.length;
      if (start < 0 || jsonLine(slice(start)) !== jsonLine(expected)) {
        throw conflict("The history no longer ends with the expected suffix.");
      }
      return { splices: [[start, expected.length, added]], operation: [id, digest] };
    });
  }

  #edit(
    subject: string,
    plan: (history: History, slice: Slice) => Edit | undefined,
  ): Promise<void> {
    return this.#thread.writeAndShow(this.#id, (history, packer) => {
      const parse = ({ packed }: { packed: Packed }) => this.#parse(packed, packer.reader);
      const edit = plan(history, (start) => history.items.slice(start).map(parse));
      if (!edit) return undefined;
      const { maySummarise, ...change } = edit;
      const pack = (item: JsonObject) => packer.pack(JSON.stringify(item));
      const splices = edit.splices.map(([start, removed, added]): Splice => [
        start,
        removed,
        added.map(pack),
      ]);
      const items = history.after(splices);
      const sayingsAt = (position: number) =>
        items.slice(position, position + 1).flatMap((item) => sayingsOf(asPlainJson(parse(item))));
      const conversation = { keys: items.map(({ key }) => key), sayingsAt, maySummarise };
      return { subject, change: { ...change, splices }, conversation };
    });
  }

  #admit(given: unknown): JsonObject[] {
    const items = parseItems(given);
    return this.#redactor ? redactStored(this.#redactor, items) : items;
  }

  #parse(packed: Packed, reader: ObjectReader = this.#host.store): JsonObject {
    return parseStored(unpack(reader, packed)) as JsonObject;
  }
}

function conflict(message: string): ReverieError {
  return new ReverieError("CONFLICT", message, {
    hint: "Nothing was written. Read the items again.",
  });
}
