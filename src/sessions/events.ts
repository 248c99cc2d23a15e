/** The facts that a session's log holds. Field names are those of the stored and exported JSON. */

import type { Bond } from "../memory/parts/roster.ts";
import type { GoalChanged } from "./goal.ts";

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

export type JsonObject = Record<string, Json>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export interface TextBlock {
  type: "text";
  text: string;
}

export interface ToolCallBlock {
  type: "tool_call";
  id: string;
  name: string;
  input: Json;
}

export interface ToolResultBlock {
  type: "tool_result";
  /** The `id` of the call that this answers. */
  id: string;
  output: string;
  is_error: boolean;
}

export interface ImageBlock {
  type: "image";
  media_type: string;
  /** Base64. Equal images are stored once. */
  data: string;
}

/** A model's own reasoning. It is private: never exported, and sent back only within its turn. */
export interface ReasoningBlock {
  type: "reasoning";
  text: string;
  signature?: string;
}

export type Block = TextBlock | ToolCallBlock | ToolResultBlock | ImageBlock | ReasoningBlock;

/** Tokens of one model call. `input_tokens` includes both cache counts. */
export interface Usage {
  input_tokens: number;
  output_tokens: number;
  cache_read_tokens?: number;
  cache_write_tokens?: number;
}

export const NO_USAGE: Readonly<Usage> = { input_tokens: 0, output_tokens: 0 };

/** `user` is only what a person or a calling script submitted. */
export type Role = "user" | "assistant" | "tool";

export type Settlement = "completed" | "interrupted";

/** What people see where a turn ended without an answer. Models never see it. */
export const INTERRUPTION_MARKER = "Turn interrupted; no completed answer was committed.";

/** The `kind` of the injected text that a repair puts where events were lost. */
export const DAMAGE_KIND = "damage";

export const PERMISSION_MODES = ["ask", "read-only", "accept-edits", "allow-all"] as const;
export type PermissionMode = (typeof PERMISSION_MODES)[number];

/** What can change in the middle of a session. `null` is "not chosen". */
export interface Settings {
  provider: string | null;
  model: string | null;
  effort: string | null;
  /** The name of the machine that the conversation is sent to. It is private. */
  host: string | null;
  permission_mode: PermissionMode | null;
}

/** Where a session works. */
export interface Place {
  cwd: string;
  /** The id of the project that `cwd` belongs to. */
  project: string;
  /** The id of the checkout (one clone or worktree of the project) that holds `cwd`. */
  checkout: string;
  /** The path of `cwd` below the checkout's root; empty at the root. */
  subfolder: string;
}

export interface Message {
  role: Role;
  /** Who spoke, or `null` when that is not known. */
  speaker: string | null;
  content: Block[];
  provider?: string;
  model?: string;
  usage?: Usage;
  /** The speaker was cut off. The content is kept for people, and is not sent to models. */
  partial?: true;
  /** The model ran into its output limit. */
  truncated?: true;
}

/** Who has been speaking in a session, and who is to. Both are ids of parts or relationships. */
export interface Floor {
  /** Of the last completed turn. */
  speaker: string | null;
  focus: { id: string; turns_left: number } | null;
}

/** In their order of precedence. */
export type SpeakerReason =
  | "caller-target"
  | "active-focus"
  | "maximum-activation"
  | "previous-completed-speaker"
  | "mode-authored-order";

export const REWIND_PARTS = ["conversation", "files"] as const;
export type RewindPart = (typeof REWIND_PARTS)[number];

/** The session goes on from how it stood at seq `after`, in `only` one respect if that is given. */
export interface Jump {
  type: "rewind" | "redo";
  after: number;
  only: RewindPart | null;
  /** How many files it changed, and the checkpoint that saved them first. */
  files: number;
  checkpoint: string | null;
}

export type CompactionTrigger = "automatic" | "overflow" | "manual";

/** Before seq `before`, `except` at that one, models see no images and only part of tool output. */
export interface Trim {
  before: number;
  /** Of each result. */
  characters: number;
  except?: number;
}

/** From here on, models see `summary` and then the events from seq `keep_from`. */
export interface Compaction {
  type: "compaction";
  /** Without one the event only trims, and any earlier summary stands. */
  summary?: string;
  keep_from: number;
  /** The seq of a prompt before `keep_from` that models still see, after the summary. */
  keep_prompt?: number;
  /** The seqs of kept messages whose calls without a result went into the summary instead. */
  unfinished?: number[];
  trims?: Trim[];
  /** Absent if the summary was imported, or given by a caller. */
  trigger?: CompactionTrigger;
  calls?: number;
  usage?: Usage;
}

export type SummaryFault =
  "empty" | "analysis-only" | "ambiguous" | "truncated" | "too-long" | "provider" | "interrupted";

export type CompactionEvent =
  | Compaction
  /** Model `calls` gave no usable summary. It records their cost, and changes no context. */
  | {
      type: "compaction_failed";
      trigger: CompactionTrigger;
      reason: SummaryFault;
      calls: number;
      usage: Usage;
    };

/** What starts a turn, if that is not a person or a script at that moment. */
export type Initiator =
  { kind: "goal" } | { kind: "schedule"; job: string } | { kind: "agent"; handle: string };

/** `null` is the shell, or a caller of the library. */
export type Sender = { session: string; handle: string } | null;

/** A message from the session's inbox. It is never the user's own words. */
export interface Delivery {
  type: "delivered";
  id: string;
  from: Sender;
  sent_at: string;
  content: Block[];
}

/** What only a prompt has. */
interface Submission {
  /** The ids of the notes that the turn was given. */
  notes?: string[];
  /** The id of the part or relationship that was asked to answer. */
  to?: string;
  /** The id of the job that submitted it. */
  scheduled?: string;
}

export type EventBody =
  | ({ type: "message"; turn_id: string } & Message &
      Submission & {
        /** reverie ran its tool calls, so any that changed files has a checkpoint. */
        guarded?: true;
        /** The user said this while the turn was running. It is not the turn's prompt. */
        queued?: true;
      })
  /** A tool changed so many `files`. */
  | { type: "checkpoint"; turn_id: string; checkpoint: string; files: number }
  | Jump
  /** A turn that never reached a model is tried again. `content` is its prompt. */
  | ({ type: "turn_retried"; turn_id: string; content: Block[] } & Submission)
  /** A goal starts a turn with `content`, which no person said. */
  | ({ type: "turn_continued"; turn_id: string; content: Block[] } & Submission)
  | GoalChanged
  /** A subagent has ended. Its `usage` counts toward a goal, and not in this session's totals. */
  | {
      type: "delegated";
      turn_id: string;
      session: string;
      agent: string;
      outcome: "completed" | "interrupted" | "failed";
      /** Only if a crash left it to a later turn: whether the turn that started it was the goal's. */
      for_goal?: boolean | undefined;
      usage: Usage;
    }
  /** Parts made `calls` to the model in private. `failed` names those that got no answer. */
  | { type: "deliberated"; turn_id: string; calls: number; failed: string[]; usage: Usage }
  | {
      type: "speaker_chosen";
      turn_id: string;
      speaker: string;
      speaker_id: string;
      reason: SpeakerReason;
      relationship: Bond | null;
    }
  | { type: "floor_changed"; floor: Floor }
  /** A limit cut the turn's work short. */
  | { type: "limited"; turn_id: string; reason: "tool-calls" | "peer-rounds" | "goal-budget" }
  /** The model proposed a note, which waits for review unless it was `merged` at once. */
  | { type: "proposed"; turn_id: string; candidate: string; merged: boolean }
  | {
      type: "turn_settled";
      turn_id: string;
      settlement: Settlement;
      /** Whether a model or tool may have acted on the turn. */
      dispatched: boolean;
      /** No model could take the prompt, so later turns do not send it again. */
      rejected?: true;
    }
  /** Text that models see although no person typed it. `kind` says what it is. */
  | { type: "injected"; kind: string; content: Block[] }
  | Delivery
  | CompactionEvent
  | { type: "settings_changed"; settings: Partial<Settings> }
  | { type: "moved"; place: Place }
  /** A record of another tool that has no equivalent here. It is private. */
  | { type: "foreign_record"; format: string; record: Json };

export interface Stamp {
  /** Position in the session. It only grows. */
  seq: number;
  /** ISO 8601, for display. Order comes from `seq`. */
  at: string;
  /** For an imported event, the identity of the source record. It is private. */
  origin?: string;
}

/** An event as it is stored. */
export type LoggedEvent = EventBody & Stamp;

/** An event as it is read: a settlement also names its commit, and its marker if it has one. */
export type SessionEvent =
  | Exclude<LoggedEvent, { type: "turn_settled" }>
  | (Extract<LoggedEvent, { type: "turn_settled" }> & { node_id: string; marker?: string });

/**
 * One message of a model's context. In a context, an assistant message with tool calls is always
 * followed by one tool message that answers exactly those calls, and no message is empty.
 */
export type ContextMessage =
  | { role: "user"; content: (TextBlock | ImageBlock)[] }
  | { role: "assistant"; content: (TextBlock | ToolCallBlock | ReasoningBlock)[] }
  | { role: "tool"; content: (ToolResultBlock | ImageBlock)[] };

export type MessageEvent = Extract<LoggedEvent, { type: "message" }>;

/** The prompt, if `event` is one that a turn can start with. */
export function promptOf(event: EventBody): Block[] | undefined {
  const starts =
    event.type === "turn_retried" ||
    event.type === "turn_continued" ||
    (event.type === "message" && event.role === "user" && !event.queued);
  return starts ? event.content : undefined;
}

/** What stands for the prompt of a goal's turn, wherever people see prompts. */
export const CONTINUATION_MARKER = "(A turn toward the goal)";

/** As {@link promptOf}, for people. */
export function promptTextOf(event: EventBody | undefined): string {
  if (event?.type === "turn_continued") return CONTINUATION_MARKER;
  return textOf((event && promptOf(event)) ?? []);
}

export function textOf(content: readonly Block[]): string {
  return content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

/** How an imported turn settles if its source does not say, given its `last` message. */
export function settlementAfter(last: Message | undefined): Settlement {
  const isAnswer =
    last?.role === "assistant" &&
    !last.partial &&
    last.content.every(({ type }) => type !== "tool_call");
  return isAnswer ? "completed" : "interrupted";
}
