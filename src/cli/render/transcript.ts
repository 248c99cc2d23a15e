import type { ChalkInstance } from "chalk";
import { oneLine, plural, printable } from "../../base/text.ts";
import {
  CONTINUATION_MARKER,
  INTERRUPTION_MARKER,
  type Block,
  type SessionEvent,
} from "../../sessions/events.ts";
import {
  describeCall,
  describeGoalChange,
  describeJump,
  describeSettings,
  speakerOf,
} from "../../sessions/export/descriptions.ts";
import { deliveryLines } from "./delivery.ts";
import { DAMAGE_KIND } from "../../sessions/events.ts";

/**
 * A conversation for a terminal: what was said in full, and one line for all else. Calls that go on
 * from one another share `shown`.
 */
export function* transcriptLines(
  events: Iterable<SessionEvent>,
  style: ChalkInstance,
  shown: { speaker?: string | undefined } = {},
): Generator<string> {
  const aside = (text: string) => style.dim(`  ${oneLine(text, 200)}`);
  for (const event of events) {
    if (event.type === "message") {
      if (event.role !== "tool" && event.content.length > 0 && speakerOf(event) !== shown.speaker) {
        shown.speaker = speakerOf(event);
        const colour = event.role === "user" ? style.cyan : style.magenta;
        yield `\n${colour.bold(oneLine(shown.speaker, 200))} ${style.dim(`seq ${event.seq}`)}`;
      }
      for (const block of event.content) {
        yield block.type === "text" ? printable(block.text).trimEnd() : aside(describeBlock(block));
      }
    } else if (event.type === "delivered") {
      const [heading, ...text] = deliveryLines(event);
      shown.speaker = undefined;
      yield `\n${style.yellow.bold(heading)} ${style.dim(`seq ${event.seq}`)}`;
      yield* text;
    } else if (event.type === "turn_settled") {
      shown.speaker = undefined;
      if (event.settlement === "interrupted") yield style.yellow(INTERRUPTION_MARKER);
    } else if (event.type === "turn_retried") yield aside("The turn was tried again.");
    else if (event.type === "turn_continued") yield `\n${aside(CONTINUATION_MARKER)}`;
    else if (event.type === "goal_changed")
      yield style.yellow(printable(describeGoalChange(event)));
    else if (event.type === "compaction") yield aside("The context was compacted.");
    else if (event.type === "injected" && event.kind === DAMAGE_KIND)
      yield aside("Something here was lost to damage in the store.");
    else if (event.type === "injected") yield aside(`Context was added: ${event.kind}.`);
    else if (event.type === "settings_changed") yield aside(describeSettings(event.settings));
    else if (event.type === "rewind" || event.type === "redo")
      yield style.yellow(`\n${describeJump(event)}`);
    else if (event.type === "moved") yield aside(`Moved to ${event.place.cwd}.`);
  }
}

function describeBlock(block: Exclude<Block, { type: "text" }>): string {
  switch (block.type) {
    case "tool_call":
      return `→ ${describeCall(block)}`;
    case "tool_result":
      return `← ${block.is_error ? "error, " : ""}${plural(block.output.split("\n").length, "line")}`;
    case "image":
      return `[image: ${block.media_type}]`;
    case "reasoning":
      return "[reasoning]";
  }
}
