/** Whose move it is: the caller's (`input`), nobody's for now (`refused`), or the operator's. */
export type ErrorKind = "input" | "refused" | "failure" | "interrupted";

const KINDS = {
  USAGE: "input",
  INVALID_INPUT: "input",
  INVALID_CONFIG: "input",
  TOO_LARGE: "input",
  NOT_FOUND: "input",
  AMBIGUOUS: "input",

  BLOCKED: "refused",
  BUSY: "refused",
  CONFLICT: "refused",
  UNSAFE: "refused",
  SESSION_DRIVEN: "refused",
  SESSION_REMOVED: "refused",
  TURN_PENDING: "refused",
  TURN_DISPATCHED: "refused",
  TURN_MISMATCH: "refused",
  STORE_TOO_NEW: "refused",

  CLOSED: "failure",
  DAMAGED: "failure",
  DISK_FULL: "failure",
  READ_ONLY: "failure",
  IO: "failure",
  PROVIDER: "failure",
  REMOTE: "failure",
  CONTEXT_OVERFLOW: "failure",
  INTERNAL: "failure",

  INTERRUPTED: "interrupted",
} as const satisfies Record<string, ErrorKind>;

/** Stable across releases. Messages and hints are for people, and may change. */
export type ErrorCode = keyof typeof KINDS;

/** Every failure that reverie expects. `message` names the cause; `hint` says what to do. */
export class ReverieError extends Error {
  override readonly name = "ReverieError";
  readonly code: ErrorCode;
  readonly hint: string;
  /** What a program needs in order to act on it, such as the paths that are in conflict. */
  readonly details: object | undefined;

  constructor(
    code: ErrorCode,
    message: string,
    options: { hint: string; cause?: unknown; details?: object },
  ) {
    super(message, { cause: options.cause });
    this.code = code;
    this.hint = options.hint;
    this.details = options.details;
  }

  get kind(): ErrorKind {
    return KINDS[this.code];
  }
}

/** Whether `error` carries one of `codes`, be they the system's or reverie's. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" && codes.includes(code);
}

export function messageOf(error: unknown): string {
  const message = (error as { message?: unknown } | null | undefined)?.message;
  return typeof message === "string" ? message : String(error);
}

/** Runs `read`, giving `undefined` when its path does not exist. Other failures pass through. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw error;
  }
}

/** Explains a failed system call on `path`. Anything else is returned as it is. */
export function explainSystemError(error: unknown, path: string): unknown {
  if (typeof (error as { errno?: unknown } | null)?.errno !== "number") return error;
  if (hasCode(error, "ENOSPC", "EDQUOT", "EFBIG")) {
    return new ReverieError("DISK_FULL", `There is no room left to write ${path}.`, {
      hint: "Free some space and try again; all that was saved before is intact.",
      cause: error,
    });
  }
  if (hasCode(error, "EROFS", "EACCES", "EPERM")) {
    const why = hasCode(error, "EROFS") ? "the disk is read-only" : "permission is denied";
    return new ReverieError("READ_ONLY", `Cannot use ${path}: ${why}.`, {
      hint: "Check its owner, its permissions and how its disk is mounted.",
      cause: error,
    });
  }
  return new ReverieError("IO", `Cannot use ${path}: ${messageOf(error)}.`, {
    hint: "Check that path and its disk, then try again.",
    cause: error,
  });
}
