/** Going back, and forward again. Each is one more commit, and saves what it replaces. */

import { ReverieError } from "../../base/errors.ts";
import { oneLine, plural, quote } from "../../base/text.ts";
import { involvesFile, isFile } from "../../workspace/entries.ts";
import { shownPath } from "../../workspace/paths.ts";
import { planUndo, type Plan } from "../../workspace/plan.ts";
import { exclusively, restore } from "../../workspace/restore.ts";
import { describeUnprotected } from "../../workspace/unprotected.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { REWIND_PARTS, type RewindPart } from "../events.ts";
import type { Recorder } from "../recorder.ts";
import type { Session } from "../session.ts";
import { withProgress, type SessionState } from "../state.ts";
import type { Transcript } from "../transcript.ts";
import { checkpointsSince } from "./coverage.ts";
import { beforeRewind, beforeTurn } from "./points.ts";

export interface RedoOptions {
  /** Both unless given. */
  only?: RewindPart | undefined;
  /** Says what would happen, conflicts included, and changes nothing. */
  dryRun?: boolean | undefined;
  /** Overwrites what others have changed since. That is saved first. */
  force?: boolean | undefined;
}

export interface RewindOptions extends RedoOptions {
  /** The turn to go to just before: its `node_id`, or a unique prefix. The latest unless given. */
  node?: string | undefined;
}

/** Paths are from the workspace's root. */
export interface RewindReport {
  /** For a rewind, the prompt of the turn that it went to just before. */
  prompt: string | null;
  restored: string[];
  deleted: string[];
  /** What someone else changed after the session did. */
  conflicts: string[];
  /** Sentences on what commands may have changed that was not restored. */
  unprotected: string[];
}

interface Journey {
  type: "rewind" | "redo";
  to: SessionState;
  prompt: string | null;
  only: RewindPart | undefined;
}

const CONFLICTS_SHOWN = 12;
const NO_PLAN: Plan = { steps: [], conflicts: [], blocked: new Map() };

export function rewind(workspace: Workspace, session: Session, options: RewindOptions) {
  return travel(workspace, session, options, (transcript) => {
    const { state, prompt } = beforeTurn(workspace.store, transcript, options.node);
    return { type: "rewind", to: state, prompt, only: options.only };
  });
}

export function redo(workspace: Workspace, session: Session, options: RedoOptions) {
  return travel(workspace, session, options, (transcript) => {
    const { state, event } = beforeRewind(workspace.store, transcript);
    const only = options.only ?? event.only ?? undefined;
    // While a part of the rewind stands, the next redo is still of this one.
    const to =
      only === (event.only ?? undefined) ? state : withProgress(state, { redo: event.seq });
    return { type: "redo", to, prompt: null, only };
  });
}

async function travel(
  workspace: Workspace,
  session: Session,
  { only, dryRun, force }: RedoOptions,
  choose: (transcript: Transcript) => Journey,
): Promise<RewindReport> {
  if (only !== undefined && !REWIND_PARTS.includes(only)) {
    throw new ReverieError("INVALID_INPUT", `${quote(only)} is not something to rewind.`, {
      hint: `Use ${REWIND_PARTS.join(" or ")}.`,
    });
  }
  const go = async (recorder: Recorder) => {
    const transcript = session.read();
    const journey = choose(transcript);
    const hasFiles = journey.only !== "conversation";
    if (hasFiles) await workspace.closeInterrupted(session.id);
    const checkpoints = hasFiles
      ? checkpointsSince(workspace, transcript, journey.to.progress.next_seq)
      : [];
    const plan = hasFiles ? planUndo(workspace, checkpoints) : NO_PLAN;
    const warnings = checkpoints.flatMap(({ unprotected }) => unprotected.map(describeUnprotected));
    const report = {
      prompt: journey.prompt,
      ...pathsOf(plan),
      unprotected: [...new Set(warnings)],
    };
    if (dryRun) return report;
    if (plan.blocked.size > 0 || (plan.conflicts.length > 0 && !force))
      throw inConflict(plan, report);
    await record(workspace, recorder, journey, plan, report);
    session.forgetReads();
    return report;
  };
  return session.betweenTurns((recorder) => exclusively(workspace.store, () => go(recorder)));
}

async function record(
  workspace: Workspace,
  recorder: Recorder,
  { type, to, only }: Journey,
  plan: Plan,
  { restored, deleted }: RewindReport,
): Promise<void> {
  const { id: session, progress } = recorder.state;
  const event = {
    type,
    after: to.progress.next_seq - 1,
    only: only ?? null,
    files: restored.length + deleted.length,
  };
  if (plan.steps.length === 0) return recorder.jump({ ...event, checkpoint: null }, to);
  const occasion = { session, seq: progress.next_seq, turn_id: null, tool: type };
  await restore(workspace, occasion, plan, ({ id }, finish) =>
    recorder.jump({ ...event, checkpoint: id }, to, finish),
  );
}

/** Folders are left out, unless a file takes their place or they take a file's. */
function pathsOf({ steps, conflicts }: Plan) {
  const files = steps.filter(involvesFile);
  return {
    restored: files.filter(({ after }) => isFile(after)).map(({ path }) => shownPath(path)),
    deleted: files.filter(({ after }) => !isFile(after)).map(({ path }) => shownPath(path)),
    conflicts: conflicts.map(shownPath),
  };
}

function inConflict({ blocked, purged = [] }: Plan, report: RewindReport): ReverieError {
  const details = { ...report, restored: [], deleted: [] };
  const [first] = blocked;
  if (first) {
    const message = `${quote(shownPath(first[0]))} is in the way and ${first[1]}, so it cannot be saved first. Nothing was changed.`;
    return new ReverieError("CONFLICT", message, {
      hint: "Move it away, or use --only conversation.",
      details,
    });
  }
  const { conflicts } = report;
  const shown = conflicts.slice(0, CONFLICTS_SHOWN).map((path) => oneLine(path, 60));
  if (conflicts.length > shown.length) shown.push("…");
  const marked = purged[0]
    ? ` A purge changed the saved ${quote(shownPath(purged[0]))}, which would get its marker.`
    : "";
  const message = `${plural(conflicts.length, "path")} may hold someone else's changes: ${shown.join(", ")}.${marked} Nothing was changed.`;
  const hint =
    "--dry-run lists them all. --force saves and overwrites them, and --only conversation leaves all files alone.";
  return new ReverieError("CONFLICT", message, { hint, details });
}
