import { LARGEST } from "../../base/limits.ts";
import type { Endpoint } from "./endpoint.ts";

/**
 * Watches one HTTP request that the SDK makes through {@link Exchange.fetch}. The SDK's errors do
 * not say how far a request got, and that decides whether it is safe to send again.
 */
export class Exchange {
  /** Whether the request was handed to the network. */
  started = false;
  /** Set once the server has begun to respond. */
  response: Pick<Response, "ok" | "status" | "headers"> | undefined;
  /** Why the connection could not be made, or broke. */
  networkError: unknown;
  timedOut = false;
  /** The limit at which the response was cut off. */
  exceeded: "answer" | "modelResponse" | undefined;

  readonly #endpoint: Endpoint;
  readonly #idleTimeoutMs: number;
  readonly #signal: AbortSignal | undefined;
  readonly #connection = new AbortController();
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(endpoint: Endpoint, idleTimeoutMs: number, signal: AbortSignal | undefined) {
    this.#endpoint = endpoint;
    this.#idleTimeoutMs = idleTimeoutMs;
    this.#signal = signal;
    signal?.addEventListener("abort", this.close);
  }

  /** Drops the connection, which tells the provider to stop generating. */
  readonly close = (): void => {
    clearTimeout(this.#idleTimer);
    this.#signal?.removeEventListener("abort", this.close);
    this.#connection.abort();
  };

  readonly fetch: typeof fetch = async (input, init) => {
    const { signal } = this.#connection;
    signal.throwIfAborted();
    const url = new URL(input instanceof Request ? input.url : input);
    url.search = this.#endpoint.query;
    // Credentials are added only here. The SDK has a blank key, which leaves a blank header.
    const sdkHeaders = [...new Headers(init?.headers)].filter(([, value]) => value !== "");
    const headers = { ...Object.fromEntries(sdkHeaders), ...this.#endpoint.credentialHeaders };

    this.started = true;
    this.#idleTimer = setTimeout(() => {
      this.timedOut = true;
      this.close();
    }, this.#idleTimeoutMs);
    try {
      // Following a redirect would hand `x-api-key` and the conversation to any origin it names.
      const response = await fetch(url, { ...init, headers, signal, redirect: "manual" });
      this.response = response;
      this.#idleTimer.refresh();
      return response.body ? new Response(this.#watch(response.body), response) : response;
    } catch (error) {
      this.networkError = error;
      throw error;
    }
  };

  /**
   * Reads ahead, so that a slow consumer is not taken for a silent server. A break is recorded and
   * passed on as an end, because a failed stream discards the text that is still queued in it.
   */
  #watch(body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
    const reader = body.getReader();
    let [bytes, lineBytes] = [0, 0];
    const pull = async (controller: ReadableStreamDefaultController<Uint8Array>) => {
      const chunk = await reader.read().catch((error: unknown) => {
        this.networkError = error;
      });
      if (chunk?.value) {
        const { length } = chunk.value;
        const lineEnd = this.response?.ok ? chunk.value.lastIndexOf(0x0a) : -1;
        lineBytes = lineEnd < 0 ? lineBytes + length : length - lineEnd;
        if (lineBytes > LARGEST.answer) this.exceeded = "answer";
        if ((bytes += length) > LARGEST.modelResponse) this.exceeded = "modelResponse";
      }
      if (chunk?.value && !this.exceeded) {
        this.#idleTimer?.refresh();
        controller.enqueue(chunk.value);
      } else {
        clearTimeout(this.#idleTimer);
        controller.close();
      }
    };
    return new ReadableStream({ pull }, { highWaterMark: Infinity });
  }
}
