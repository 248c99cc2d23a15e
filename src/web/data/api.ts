/** The page's one way to the server. */

import { setToken, token } from "./token.ts";
import { Value } from "./value.ts";

export type Query = Record<string, string | number | boolean | null | undefined>;

export interface Failure {
  code: string;
  message: string;
  hint?: string | undefined;
}

export class ApiError extends Error implements Failure {
  readonly code: string;
  readonly hint: string | undefined;
  /** Whether the fault is the request's, so that sending it again would not help. */
  readonly isRefusal: boolean;

  constructor({ code, message, hint }: Failure, status = 0) {
    super(message);
    this.isRefusal = status >= 400 && status < 500 && code !== "BUSY";
    this.code = code;
    this.hint = hint;
  }
}

export const UNREACHABLE: Failure = {
  code: "UNREACHABLE",
  message: "The server does not answer.",
  hint: "Check that `reverie serve` is still running.",
};

export function failureOf(error: unknown): Failure {
  return error instanceof ApiError ? error : { code: "INTERNAL", message: String(error) };
}

/** Grows whenever the store may have changed, which has every view read it again. */
export const edition = new Value(0);

export function announceChange(): void {
  edition.set(edition.get() + 1);
}

let announcement: ReturnType<typeof setTimeout> | undefined;

/** A burst of turns has the rest of the page read again only a few times a second. */
export function announceSoon(): void {
  announcement ??= setTimeout(() => {
    announcement = undefined;
    announceChange();
  }, 250);
}

export function withQuery(path: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === null ? [] : [[name, String(value)]],
  );
  return pairs.length === 0 ? path : `${path}?${new URLSearchParams(pairs).toString()}`;
}

/** A template tag for paths. No id, whoever wrote the address, can lead to another route. */
export function path(parts: TemplateStringsArray, ...ids: string[]): string {
  const segments = ids.map((id) => encodeURIComponent(id.replace(/^\.+$/, "_")));
  return String.raw({ raw: parts }, ...segments);
}

/** Throws an `ApiError` unless the request succeeds. A refused token is forgotten. */
export async function request(address: string, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers({ authorization: `Bearer ${token.get() ?? ""}` });
  if (init.body) headers.set("content-type", "application/json");
  const response = await fetch(`/v1${address}`, { ...init, headers }).catch(() => {
    throw new ApiError(UNREACHABLE);
  });
  if (response.ok) return response;
  if (response.status === 401) setToken(null);
  const body = (await response.json().catch(() => ({}))) as { error?: Failure };
  throw new ApiError(
    body.error ?? { code: "INTERNAL", message: `The server answered ${response.status}.` },
    response.status,
  );
}

export async function get<T>(route: string, query?: Query): Promise<T> {
  return (await request(withQuery(route, query))).json() as Promise<T>;
}

export async function post<T>(address: string, body: object = {}): Promise<T> {
  const response = await request(address, { method: "POST", body: JSON.stringify(body) });
  announceChange();
  return response.json() as Promise<T>;
}
