/** What a session's model calls took, and what that costs. */

import type { Config } from "../config/keys.ts";
import type { LoggedEvent, Settings, Usage } from "../sessions/events.ts";
import { addUsage, type SessionState } from "../sessions/state.ts";

export type Purpose = "answers" | "parts" | "compaction";

/** The calls that one event records. */
export interface Charge {
  purpose: Purpose;
  /** `null` if the log does not say. */
  model: string | null;
  requests: number;
  /** Absent if the provider, or the tool that it was imported from, gave no counts. */
  usage: Usage | undefined;
  isRewound: boolean;
  /** The call was made in the session that this one is a fork of. */
  isInherited: boolean;
}

export type Cost = { dollars: number } | { unavailable: string[] };

const DEMO = "demo";
const NO_TOKENS = {
  input_tokens: 0,
  output_tokens: 0,
  cache_read_tokens: 0,
  cache_write_tokens: 0,
};
const RATES = ["input", "output", "cache_read", "cache_write"] as const;

/**
 * Collects the charges of events, given oldest first. Only answers name their model. Other calls
 * go to the model that answered their turn, or else to the one that the session had at the time.
 */
export class Ledger {
  readonly #charges: Charge[] = [];
  readonly #state: SessionState;
  #unnamed: Charge[] = [];
  /** `undefined` until an event says: the settings that a session began with are not logged. */
  #model: string | null | undefined;

  constructor(state: SessionState) {
    this.#state = state;
  }

  add(event: LoggedEvent, isRewound: boolean): void {
    const charge = (purpose: Purpose, requests: number, usage: Usage | undefined): Charge => {
      const isInherited = event.seq <= (this.#state.forked_from?.seq ?? 0);
      const counted = usage && usage.input_tokens + usage.output_tokens > 0 ? usage : undefined;
      const made = { purpose, model: null, requests, usage: counted, isRewound, isInherited };
      if (requests > 0) this.#charges.push(made);
      return made;
    };

    if (event.type === "message" && event.role === "assistant") {
      if (event.usage ?? !event.partial) this.#unnamed.push(charge("answers", 1, event.usage));
      this.#name(event.model ?? null);
      this.#model = event.model ?? this.#model;
    } else if (event.type === "deliberated") {
      this.#unnamed.push(charge("parts", event.calls - event.failed.length, event.usage));
    } else if (event.type === "compaction_failed") {
      const isCutOff = event.reason === "interrupted" || event.reason === "provider";
      // Like an answer that was cut off, it has no counts, and must not hide the cost of the rest.
      if (isCutOff && event.usage.input_tokens + event.usage.output_tokens === 0) return;
      this.#unnamed.push(charge("compaction", event.calls, event.usage));
    } else if (event.type === "compaction") {
      this.#unnamed.push(charge("compaction", event.calls ?? (event.usage ? 1 : 0), event.usage));
    } else if (event.type === "settings_changed") {
      const model = modelOf(event.settings);
      if (model === undefined) return;
      this.#name(this.#model ?? null);
      this.#model = model;
    } else if (event.type === "turn_settled" && this.#model !== undefined) this.#name(this.#model);
  }

  /** Those so far, where `settings` are the session's now. Later events may name other models. */
  charges(settings = this.#state.settings): Charge[] {
    for (const charge of this.#unnamed) charge.model = this.#model ?? modelOf(settings) ?? null;
    return this.#charges;
  }

  #name(model: string | null): void {
    for (const charge of this.#unnamed) charge.model = model;
    this.#unnamed = [];
  }
}

export function totalOf(charges: readonly Charge[]): Required<Usage> & { requests: number } {
  return {
    requests: charges.reduce((sum, { requests }) => sum + requests, 0),
    ...charges.reduce((sum, { usage }) => (usage ? addUsage(sum, usage) : sum), NO_TOKENS),
  };
}

export function byModel(charges: readonly Charge[]): Map<string | null, Charge[]> {
  const groups = new Map<string | null, Charge[]>();
  for (const charge of charges) {
    const group = groups.get(charge.model);
    if (group) group.push(charge);
    else groups.set(charge.model, [charge]);
  }
  return groups;
}

/** The cost of all of `charges`, or every reason why it is not known. It is never a partial sum. */
export function costOf(charges: readonly Charge[], prices: Config["prices"]): Cost {
  const unavailable: string[] = [];
  let dollars = 0;
  for (const [model, own] of byModel(charges)) {
    const price = model !== null && Object.hasOwn(prices, model) ? prices[model] : undefined;
    if (!price) {
      if (model === null) unavailable.push("some requests name no model");
      else if (model !== DEMO) unavailable.push(`no price for ${model}`);
      continue;
    }
    const isFree = RATES.every((rate) => !price[rate]);
    if (!isFree && own.some(({ usage }) => !usage))
      unavailable.push(`no token counts for some requests to ${model ?? ""}`);

    const total = totalOf(own);
    const [cache_read, cache_write] = [total.cache_read_tokens, total.cache_write_tokens];
    const input = Math.max(total.input_tokens - cache_read - cache_write, 0);
    const tokens = { input, output: total.output_tokens, cache_read, cache_write };
    for (const rate of RATES.filter((name) => tokens[name] > 0)) {
      const perMillion = price[rate];
      if (perMillion === undefined) unavailable.push(`no ${rate} price for ${model ?? ""}`);
      else dollars += (tokens[rate] * perMillion) / 1e6;
    }
  }
  return unavailable.length > 0 ? { unavailable } : { dollars };
}

function modelOf({ provider, model }: Partial<Settings>): string | null | undefined {
  return provider === DEMO ? DEMO : model;
}
