import { ReverieError } from "../../base/errors.ts";
import type { Model } from "../model.ts";
import { resolveEndpoint, type RemoteProvider } from "./endpoint.ts";
import { withFallbacks, type Feature } from "./features.ts";
import { withRetries } from "./retry.ts";

export interface RemoteModelOptions {
  /** `openai` is any server that speaks Chat Completions. */
  provider: RemoteProvider;
  model: string;
  /** The vendor's own API by default. For `anthropic`, with or without `/v1`. */
  baseUrl?: string;
  /** Required only by the vendor's own API. */
  apiKey?: string;
  /** How often a refused request is sent again. 3 by default. */
  maxRetries?: number;
  /** How long the server may send nothing. Five minutes by default, which is also Node's limit. */
  idleTimeoutMs?: number;
}

const LONGEST_SILENCE_MS = 300_000;

/** Checks the options and loads the provider's code. It makes no request. */
export async function connectModel(options: RemoteModelOptions): Promise<Model> {
  const { provider, model, maxRetries = 3 } = options;
  if (model.trim() === "") {
    throw new ReverieError("INVALID_CONFIG", `No model is chosen for ${provider}.`, {
      hint: "Pass --model, or set model in config.toml.",
    });
  }
  const endpoint = resolveEndpoint(options);
  const idleTimeoutMs = Math.min(options.idleTimeoutMs ?? Infinity, LONGEST_SILENCE_MS);

  const [{ attempt }, { dialect }] = await Promise.all([
    import("./attempt.ts"),
    provider === "openai" ? import("./openai.ts") : import("./anthropic.ts"),
  ]);
  // What the server has refused is not sent again for as long as this model lives.
  const lacking = new Set<Feature>();
  const target = { endpoint, model, dialect, idleTimeoutMs, lacking };
  return {
    provider,
    name: model,
    host: new URL(endpoint.baseUrl).hostname,
    efforts: dialect.efforts,
    // A query may hold a key, but also the date of an API's version.
    secrets: () => endpoint.secrets.filter((value) => !/^\d{4}-\d\d-\d\d/.test(value)),
    stream(request) {
      const send = () => withRetries(() => attempt(target, request), maxRetries, request.signal);
      return withFallbacks(send, lacking, request.signal);
    },
  };
}
