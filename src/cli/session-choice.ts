import { existsSync } from "node:fs";
import { ReverieError } from "../base/errors.ts";
import { plural, quote } from "../base/text.ts";
import type { Memory } from "../memory/memory.ts";
import type { Place } from "../sessions/events.ts";
import { noSuchSession } from "../sessions/finder.ts";
import type { Session } from "../sessions/session.ts";
import type { SessionState } from "../sessions/state.ts";
import { usageError } from "./command.ts";
import type { Invocation } from "./invocation.ts";

/** Drives the session that the flags name, and says which. `undefined` means that one is to be made. */
export async function chooseSession(cli: Invocation): Promise<Session | undefined> {
  const { flags } = cli;
  if (flags.session !== undefined && flags.name !== undefined && !flags["fork-session"]) {
    throw usageError(
      "--session already names the session.",
      "Leave out --name, or use --resume to rename it.",
    );
  }

  const selector = await selectorOf(cli);
  if (selector === undefined) {
    if (!flags["fork-session"]) return undefined;
    throw usageError(
      "--fork-session has no session to fork.",
      "Name one with --resume or --continue.",
    );
  }

  const session = await cli.reverie.sessions.resume(selector);
  if (
    flags.worktree &&
    (flags["fork-session"] ?? !(await cli.reverie.sessions.worktree(session.id)))
  )
    throw usageError(
      "--worktree is for a new session.",
      "A session carries on in the folder that it has.",
    );
  const turnId = flags["fork-session"] ? flags["turn-id"] : undefined;
  if (turnId !== undefined && session.read().turn(turnId)) {
    throw usageError(`A fork would inherit the turn ${quote(turnId)}.`, "Use a new turn id.");
  }
  sayResuming(cli, session);
  return session;
}

/** Names the session, and its folder if that is not the one that the person `wasIn`. */
export function sayResuming(
  { reverie, out, flags }: Invocation,
  session: Session,
  wasIn?: string,
): void {
  const { handle, label } = session.summary();
  const { cwd } = session.place;
  out.notice(`Resuming ${handle} (${session.id})${label === "" ? "" : `, ${quote(label)}`}.`);
  if (session.movedFrom !== undefined) {
    const fate = existsSync(session.movedFrom) ? "is not a checkout in use here" : "is gone";
    out.notice(`Its folder ${session.movedFrom} ${fate}, so it carries on in ${cwd}.`);
  } else if (cwd !== (wasIn ?? reverie.projects.here().cwd)) out.notice(`It works in ${cwd}.`);
  const waiting = flags["fork-session"] && !wasIn ? 0 : reverie.countWaitingMessages(session);
  if (waiting > 0) out.notice(`It has ${plural(waiting, "message")} waiting for its next turn.`);
}

/** As {@link chooseSession}, for a command that is to `verb` a session and cannot start one. */
export async function requireSession(cli: Invocation, verb: string): Promise<Session> {
  if (cli.flags["fork-session"]) {
    const hint = `Fork with \`reverie sessions fork\`, then ${verb} the fork.`;
    throw usageError("--fork-session is for carrying on.", hint);
  }
  const session = await chooseSession(cli);
  if (session) return session;
  if (cli.flags.session !== undefined) throw noSuchSession(cli.flags.session);
  throw usageError("This command acts on a session.", "Name one with --resume or --continue.");
}

/** The session that the flags name, if they do, for a command that need not drive it. */
export async function readChosenSession(cli: Invocation): Promise<SessionState | undefined> {
  const selector = await selectorOf(cli);
  if (selector !== undefined) return (await cli.reverie.sessions.read(selector)).state;
  if (cli.flags.session === undefined) return undefined;
  throw noSuchSession(cli.flags.session);
}

export function memoryFor({ reverie }: Invocation, session: { place: Place } | undefined): Memory {
  return session ? reverie.memoryOf(session) : reverie.memory;
}

async function selectorOf(cli: Invocation): Promise<string | undefined> {
  const { resume, session, continue: latest } = cli.flags;
  if ([resume !== undefined, latest, session !== undefined].filter(Boolean).length > 1) {
    throw usageError(
      "--resume, --continue and --session each choose a session.",
      "Use only one of them.",
    );
  }
  if (latest) return cli.reverie.sessions.latest();
  if (session !== undefined) return cli.reverie.sessions.named(session);
  if (resume !== "") return resume;
  if (cli.isInteractive) {
    const picked = await (await import("./prompt/picker.ts")).pickSession(cli);
    if (picked !== undefined) return picked;
    throw new ReverieError("INTERRUPTED", "No session was chosen.", {
      hint: "Nothing was changed.",
    });
  }
  throw usageError(
    "--resume needs a session when there is no terminal to pick one in.",
    "Name one, or use --continue for the latest.",
  );
}
