import {
  explainSystemError,
  hasCode,
  messageOf,
  ReverieError,
  type ErrorKind,
} from "../base/errors.ts";

export const EXIT_STATUS: Record<ErrorKind, number> = {
  failure: 1,
  input: 2,
  refused: 3,
  interrupted: 130,
};

/** Whatever was thrown, as a line for people. None ever sees a stack trace unasked. */
export function asReverieError(thrown: unknown): ReverieError {
  if (hasCode(thrown, "ENOENT") && (thrown as NodeJS.ErrnoException).syscall === "uv_cwd") {
    return new ReverieError("NOT_FOUND", "The current folder no longer exists.", {
      hint: "Change to one that does.",
    });
  }
  const error = explainSystemError(
    thrown,
    (thrown as NodeJS.ErrnoException | null)?.path ?? "a file",
  );
  if (error instanceof ReverieError) return error;
  if (process.env.REVERIE_DEBUG) console.error(error);
  return new ReverieError("INTERNAL", `Something unexpected went wrong: ${messageOf(error)}.`, {
    hint: "This is a fault in reverie. Set REVERIE_DEBUG=1 to see where.",
    cause: error,
  });
}
