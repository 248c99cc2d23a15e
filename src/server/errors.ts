import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { ErrorCode } from "../base/errors.ts";

export const HTTP_STATUS = {
  USAGE: 400,
  INVALID_INPUT: 400,
  UNAUTHORIZED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  METHOD_NOT_ALLOWED: 405,
  AMBIGUOUS: 400,
  TOO_LARGE: 413,
  UNSUPPORTED_MEDIA_TYPE: 415,
  INVALID_CONFIG: 422,
  CONTEXT_OVERFLOW: 422,

  BLOCKED: 409,
  BUSY: 409,
  CONFLICT: 409,
  UNSAFE: 409,
  SESSION_DRIVEN: 409,
  SESSION_REMOVED: 409,
  TURN_PENDING: 409,
  TURN_DISPATCHED: 409,
  TURN_MISMATCH: 409,
  STORE_TOO_NEW: 409,
  INTERRUPTED: 409,

  DAMAGED: 500,
  READ_ONLY: 500,
  IO: 500,
  INTERNAL: 500,
  PROVIDER: 502,
  REMOTE: 502,
  CLOSED: 503,
  DISK_FULL: 507,
} as const satisfies Record<ErrorCode | HttpErrorCode, ContentfulStatusCode>;

type HttpErrorCode = "UNAUTHORIZED" | "FORBIDDEN" | "METHOD_NOT_ALLOWED" | "UNSUPPORTED_MEDIA_TYPE";

/** A `ReverieError`, or a refusal that only HTTP has. */
export interface Failure {
  code: ErrorCode | HttpErrorCode;
  message: string;
  hint: string;
  details?: object | undefined;
}

export function errorBody({ code, message, hint, details }: Failure): object {
  return { error: { code, message, hint }, ...details };
}

export function errorResponse(failure: Failure, headers: Record<string, string> = {}): Response {
  return Response.json(errorBody(failure), { status: HTTP_STATUS[failure.code], headers });
}
