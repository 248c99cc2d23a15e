/**
 * Says why a request gave no whole answer, and whether the provider may have worked on it. The
 * errors made here have no `cause`: the SDK's hold the response, which may echo a key.
 */
import { hasCode, messageOf } from "../../base/errors.ts";
import { shownLimit } from "../../base/limits.ts";
import { oneLine, quote } from "../../base/text.ts";
import { ModelError } from "../model.ts";
import { redact, type Endpoint } from "./endpoint.ts";
import type { Exchange } from "./exchange.ts";
import { FeatureRefusal, type Feature } from "./features.ts";
import { PassingRefusal, retryAfter } from "./retry.ts";

export interface Target {
  endpoint: Endpoint;
  model: string;
  idleTimeoutMs: number;
}

/** What the server or the SDK said was wrong. */
export interface Complaint {
  text: string;
  body?: string;
  /** The SDK's reading: it gives 529 to a stream whose very first event is an overload. */
  status?: number;
}

const OVERFLOW =
  /context[ _](length|window|size|limit)|(prompt|input) is too long|maximum (prompt|model) length|input token count.*exceeds/i;
const NO_QUOTA = /insufficient_quota|credit balance|(usage|spend(ing)?) limit/i;
const NO_MODEL = /model_not_found|"model: |model.*(not found|not exist)|(unknown|invalid) model/i;
const TLS_CODE = /CERT|UNABLE_TO_VERIFY|^ERR_SSL_(WRONG_VERSION|PACKET_LENGTH)|HANDSHAKE/;

const TRY_AGAIN = "Try again; if it keeps happening, check the server's status and the network.";

export function explainFailure(
  target: Target,
  exchange: Exchange,
  sent: readonly Feature[],
  complaint?: Complaint,
): ModelError {
  const { endpoint } = target;
  const { response, networkError } = exchange;
  const said = complaint ? tell(serverWords(complaint), endpoint) : ".";

  if (!exchange.started) {
    return refused(`The request could not be built${said}`, "Check the messages and settings.");
  }
  if (exchange.exceeded) {
    const limit = shownLimit(exchange.exceeded);
    return uncertain(`The answer from ${endpoint.host} is over the limit of ${limit}.`, TRY_AGAIN);
  }
  if (response && (!response.ok || complaint?.status === 529)) {
    const status = response.ok ? 529 : response.status;
    const lacked = sent.find(({ refusal }) => complaint && refusal.test(serverWords(complaint)));
    if (lacked) {
      const message = `${endpoint.host} ${lacked.consequence} (HTTP ${status})${said}`;
      return new FeatureRefusal(message, lacked);
    }
    return explainStatus(target, status, response.headers, complaint ?? { text: "" });
  }
  if (
    exchange.timedOut ||
    hasCode(rootOf(networkError), "UND_ERR_HEADERS_TIMEOUT", "UND_ERR_BODY_TIMEOUT")
  ) {
    const seconds = target.idleTimeoutMs / 1000;
    return uncertain(`${endpoint.host} sent nothing for ${seconds} s.`, TRY_AGAIN);
  }
  if (!response) return explainNoResponse(endpoint, rootOf(networkError));
  if (!response.headers.get("content-type")?.includes("event-stream")) {
    return uncertain(
      `${endpoint.baseUrl} did not answer with a model's stream.`,
      checkUrl(endpoint),
    );
  }
  if (!complaint) {
    return uncertain(`The answer from ${endpoint.host} was cut off before its end.`, TRY_AGAIN);
  }
  if (OVERFLOW.test(complaint.text)) return overflow(said, true);
  return uncertain(`${endpoint.host} stopped before the answer was whole${said}`, TRY_AGAIN);
}

function explainStatus(
  target: Target,
  status: number,
  headers: Headers,
  complaint: Complaint,
): ModelError {
  const { endpoint } = target;
  const { host, keySetting } = endpoint;
  const evidence = (complaint.body ?? complaint.text).slice(0, 4000);
  const said = ` (HTTP ${status})${tell(serverWords(complaint), endpoint)}`;
  const passing = (what: string, hint: string) =>
    new PassingRefusal(`${host} ${what}${said}`, { hint, retryAfterMs: retryAfter(headers) });

  if (status < 400) {
    const location = tell(
      headers.get("location")?.replace(/(?<=\/\/)[^/]*@|[?#].*/g, ""),
      endpoint,
    );
    // 303 points at the result of a request that was carried out.
    return (status === 303 ? uncertain : refused)(
      `${host} redirects the request (HTTP ${status})${location}`,
      `Redirects are not followed. If you trust that address, put it in ${endpoint.urlSetting}.`,
    );
  }
  if (status === 402 || (status < 500 && NO_QUOTA.test(evidence))) {
    return refused(
      `The account at ${host} is out of quota or credit${said}`,
      "Add credit or raise the limit with the provider, or use another key.",
    );
  }
  if (status === 429) {
    return passing("is limiting the rate of requests", "Wait a minute, then try again.");
  }
  if (status === 408 || status === 503 || status === 529) {
    return passing("is overloaded or unavailable", "Try again later, or choose another model.");
  }
  if (status === 413 || OVERFLOW.test(evidence)) return overflow(said, status >= 500);
  if (status >= 500) return uncertain(`${host} failed${said}`, TRY_AGAIN);
  if (status === 401 || status === 403) {
    return refused(
      `${host} denied access${said}`,
      `Set ${keySetting} to a key that is valid for this server and model.`,
    );
  }
  if (NO_MODEL.test(evidence)) {
    return refused(
      `${host} has no model ${quote(target.model)}${said}`,
      "Pass --model, or set model in config.toml, with a name that this server lists.",
    );
  }
  if (status === 404 || status === 405) {
    return refused(`There is no model API at ${endpoint.baseUrl}${said}`, checkUrl(endpoint));
  }
  return refused(
    `${host} rejected the request${said}`,
    "Check that the model supports what was sent, such as images or an effort level.",
  );
}

function explainNoResponse(endpoint: Endpoint, error: unknown): ModelError {
  const { host, urlSetting } = endpoint;
  const { code: anyCode, syscall } = error as { code?: unknown; syscall?: unknown };
  const code = typeof anyCode === "string" ? anyCode : "";
  const said = tell(code || messageOf(error), endpoint);

  if (hasCode(error, "ENOTFOUND")) {
    return refused(`The host ${host} was not found.`, `Check ${urlSetting} and the network.`);
  }
  if (syscall === "connect" || syscall === "getaddrinfo" || code === "UND_ERR_CONNECT_TIMEOUT") {
    return new PassingRefusal(`Cannot connect to ${host}${said}`, {
      hint: `Check that the server is running, and that ${urlSetting} is right.`,
    });
  }
  if (TLS_CODE.test(code)) {
    return refused(
      `Cannot make a secure connection to ${host}${said}`,
      `Check the scheme in ${urlSetting}. For a private certificate, set NODE_EXTRA_CA_CERTS.`,
    );
  }
  if (messageOf(error) === "bad port") {
    return refused(
      `Node does not connect to the port of ${host}.`,
      `Use another in ${urlSetting}.`,
    );
  }
  return uncertain(`The connection to ${host} broke before it answered${said}`, TRY_AGAIN);
}

/** The system's error inside that of `fetch`. A host with several addresses has one for each. */
function rootOf(error: unknown): unknown {
  const { cause, errors } = (error ?? {}) as { cause?: unknown; errors?: unknown[] };
  const inner = cause ?? errors?.[0];
  return inner ? rootOf(inner) : (error ?? {});
}

/** The message of an error body, whether it is JSON or plain text. A web page has none. */
function serverWords({ text, body }: Complaint): string {
  if (!body || body.trimStart().startsWith("<")) return text;
  try {
    return messageIn(JSON.parse(body)) ?? text;
  } catch {
    return body;
  }
}

/** Compatible servers name and nest the message in several ways. */
function messageIn(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  if (typeof value !== "object" || value === null) return undefined;
  const { message, error, detail, 0: first } = value as Record<string, unknown>;
  return messageIn(message ?? error ?? detail ?? first);
}

/** Ends a sentence with someone else's words, if there are any. */
function tell(words: string | undefined, endpoint: Endpoint): string {
  const line = oneLine(redact(words ?? "", endpoint), 300);
  return line ? `: ${line.replace(/(?<![.!?…])$/, ".")}` : ".";
}

function checkUrl({ urlSetting }: Endpoint): string {
  return `Check the provider and ${urlSetting}, which usually ends in /v1.`;
}

function overflow(said: string, dispatched: boolean): ModelError {
  return new ModelError("CONTEXT_OVERFLOW", `The conversation is too long for the model${said}`, {
    hint: "Set context_window to the model's real window, so that the conversation is compacted in time, or send less.",
    dispatched,
  });
}

function refused(message: string, hint: string): ModelError {
  return new ModelError("PROVIDER", message, { hint, dispatched: false });
}

function uncertain(message: string, hint: string): ModelError {
  return new ModelError("PROVIDER", message, { hint, dispatched: true });
}
