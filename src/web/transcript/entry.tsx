import type { ComponentChildren } from "preact";
import { plural } from "../../base/text.ts";
import type { Block, SessionSummary } from "../../index.ts";
import { link, sessionLink } from "../data/route.ts";
import type { ShownEvent } from "../data/stream.ts";
import { ForkButton } from "../sessions/fork-button.tsx";
import { Fold, Plain, Time } from "../ui/basics.tsx";
import { Markdown } from "../ui/markdown.tsx";
import type { Entry } from "./entries.ts";
import { FileChanges, ToolCall } from "./tools.tsx";

/** SVG is left out, because it is markup. */
const RASTER_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

interface Props {
  session: SessionSummary;
  entry: Entry;
}

export function EntryView({ session, entry }: Props) {
  const { event, isMarked, startsRewound } = entry;
  const body = bodyOf(session, entry);
  if (!body) return null;
  const kind = event.type === "message" ? event.role : event.type;
  return (
    <div
      class={`entry ${kind} ${event.rewound ? "rewound" : ""} ${isMarked ? "marked" : ""}`}
      data-row={event.seq}
      tabIndex={isMarked ? -1 : undefined}
    >
      {startsRewound && <span class="badge">Rewound: no longer part of the conversation</span>}
      {body}
    </div>
  );
}

function bodyOf({ id: session, parent }: SessionSummary, entry: Entry): ComponentChildren {
  const { event } = entry;
  // A subagent's prompts are a model's words, unless a person has resumed it.
  const asker = parent ? "Prompt" : "You";
  const content = () => entry.blocks.map((block) => <BlockView block={block} entry={entry} />);
  const folded = (name: string, inside: () => ComponentChildren = content) => (
    <Fold summary={<span class="subject">{name}</span>} startsOpen={entry.isMarked}>
      {inside}
    </Fold>
  );
  switch (event.type) {
    case "message":
      return (
        <>
          {entry.isNewVoice && (
            <div class="voice">
              <strong>{event.role === "user" ? asker : (event.speaker ?? "Assistant")}</strong>
              {event.scheduled && <span class="badge">scheduled</span>}
              <a href={sessionLink(session, { seq: event.seq })}>
                <Time at={event.at} />
              </a>
            </div>
          )}
          {content()}
          {(event.partial ?? event.truncated) && <span class="badge">cut off</span>}
        </>
      );
    case "checkpoint":
      return <FileChanges session={session} checkpoint={event.checkpoint} count={event.files} />;
    case "turn_settled":
      return (
        <div class="settled">
          {event.marker && <span class="marker">{event.marker}</span>}
          <hr />
          <code>{event.node_id.slice(0, 7)}</code>
          <ForkButton session={session} node={event.node_id} />
        </div>
      );
    case "turn_retried":
      return folded("The prompt was tried again");
    case "turn_continued":
      return folded("A turn toward the goal");
    case "injected":
      return folded(
        event.kind === "damage"
          ? "Lost to damage in the store"
          : `Given to the model: ${event.kind}`,
      );
    case "delivered":
      return folded(`Message from ${event.from?.handle ?? "the shell"}`);
    case "compaction": {
      const { summary } = event;
      if (summary)
        return folded("Earlier turns were summarised", () => <Markdown text={summary} />);
      return <p class="notice">Earlier tool output was trimmed.</p>;
    }
    default: {
      const notice = noticeOf(event);
      return notice && <p class="notice">{notice}</p>;
    }
  }
}

function noticeOf(event: ShownEvent): ComponentChildren {
  switch (event.type) {
    case "rewind":
    case "redo": {
      const what = event.only ? `the ${event.only}` : "the session";
      const files = event.files > 0 ? `, changing ${plural(event.files, "file")}` : "";
      return `${event.type === "redo" ? "Took back the rewind of" : "Rewound"} ${what}${files}.`;
    }
    case "delegated":
      return (
        <a href={sessionLink(event.session)}>
          Subagent {event.agent}: {event.outcome}
        </a>
      );
    case "proposed":
      return event.merged ? (
        <a href={link("/memory")}>Remembered a note</a>
      ) : (
        <a href={link("/memory/review")}>Proposed a note</a>
      );
    case "goal_changed": {
      if (!event.goal) return "Goal: cleared";
      const { objective, status, reason } = event.goal;
      const what = objective ?? status?.replace("_", " ") ?? "changed";
      return reason ? `Goal: ${what}. ${reason}` : `Goal: ${what}`;
    }
    case "settings_changed":
      return Object.entries(event.settings)
        .flatMap(([name, value]) => (value ? [`${name.replace("_", " ")}: ${value}`] : []))
        .join(" · ");
    case "limited":
      return `The turn reached a limit: ${event.reason}.`;
    case "compaction_failed":
      return `No summary could be made: ${event.reason}.`;
    case "moved":
      return `Moved to ${event.place.cwd}.`;
    default:
      return null;
  }
}

function BlockView({ block, entry }: { block: Block; entry: Entry }) {
  const { event, outcomes, isMarked } = entry;
  switch (block.type) {
    case "text":
      return event.type === "message" && event.role === "assistant" ? (
        <Markdown text={block.text} />
      ) : (
        <Plain class="said" text={block.text} />
      );
    case "tool_call":
      return <ToolCall call={block} outcome={outcomes.get(block.id)} />;
    case "tool_result":
      return (
        <Fold summary={<span class="subject">A tool’s result</span>} startsOpen={isMarked}>
          {() => <Plain text={block.output} />}
        </Fold>
      );
    case "image":
      return RASTER_TYPES.includes(block.media_type) ? (
        <img alt="An attached image" src={`data:${block.media_type};base64,${block.data}`} />
      ) : (
        <p class="notice">An image of type {block.media_type} is not shown.</p>
      );
    case "reasoning":
      return null;
  }
}
