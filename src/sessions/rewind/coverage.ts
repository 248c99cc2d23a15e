/** Whether checkpoints cover all that a stretch of a session did to files. */

import { ReverieError } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { checkpointsOf, lastChangeIn, type Checkpoint } from "../../workspace/checkpoints.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { LoggedEvent } from "../events.ts";
import type { Transcript } from "../transcript.ts";

/** What other agents call their tools that only look. Any other may have changed files. */
const ONLY_LOOKS =
  /^(read|read_?(file|many_files)|view(_image)?|grep|glob|ls|find|list(_dir|_directory|_files)?|search|web_?(fetch|search)|todo_?(read|write)|update_plan|remember|recall)$/i;

/** The checkpoints of the events from `seq` on, oldest first. It throws if any are lacking. */
export function checkpointsSince(
  workspace: Workspace,
  transcript: Transcript,
  seq: number,
): Checkpoint[] {
  const found: Checkpoint[] = [];
  for (const checkpoint of checkpointsOf(workspace.store, transcript.state.id)) {
    if (checkpoint.seq < seq) break;
    if (checkpoint.isDropped && lastChangeIn(checkpoint) >= seq) {
      const day = new Date(checkpoint.time).toISOString().slice(0, 10);
      throw uncovered(
        `The files cannot go back that far: gc has dropped the checkpoints up to ${day}.`,
      );
    }
    if (!checkpoint.isVoid) found.push(checkpoint);
  }
  const elsewhere = found.find((checkpoint) => !workspace.holds(checkpoint));
  if (elsewhere)
    throw uncovered(`Files were changed in ${elsewhere.root}, where the session no longer works.`);

  const ids = new Set(found.map(({ id }) => id));
  for (const event of transcript.logged(seq)) {
    const gap = gapAt(event, ids);
    if (gap)
      throw uncovered(
        `There is no checkpoint of ${gap} at seq ${event.seq}, which may have changed files.`,
      );
  }
  return found.reverse();
}

function gapAt(event: LoggedEvent, ids: ReadonlySet<string>): string | undefined {
  if ("checkpoint" in event)
    return event.checkpoint && !ids.has(event.checkpoint) ? "the step" : undefined;
  if (event.type !== "message" || event.guarded) return undefined;
  const call = event.content
    .filter((block) => block.type === "tool_call")
    .find(({ name }) => !ONLY_LOOKS.test(name));
  return call && `the call to ${quote(call.name)}`;
}

function uncovered(message: string): ReverieError {
  return new ReverieError("UNSAFE", message, {
    hint: "With --only conversation, the conversation goes back and the files stay as they are.",
  });
}
