import { oneLine } from "../base/text.ts";
import type { Mode } from "../memory/parts/modes.ts";
import {
  promptOf,
  textOf,
  type Floor,
  type Jump,
  type LoggedEvent,
  type Place,
  type Settings,
  type Usage,
} from "./events.ts";
import { goalAfter, goalAfterJump, type StoredGoal } from "./goal.ts";
import { withGap, type Gap } from "./line.ts";

export const SOURCES = ["user", "cli", "subagent", "schedule", "teammate", "import"] as const;
/** Who started a session: a person at the prompt (`user`), a script (`cli`), and so on. */
export type Source = (typeof SOURCES)[number];

/** The other tools' formats, and the frameworks, that a session can have come from. */
export const FORMATS = [
  "claude-code",
  "codex",
  "gemini",
  "pi",
  "opencode",
  "agents-sdk",
  "messages",
  "reverie",
  "openai-agents",
  "langgraph",
] as const;
export type Format = (typeof FORMATS)[number];

export interface ForkOrigin {
  session: string;
  /** The last turn that the fork inherited, if there was one. */
  turn_id: string | null;
  /** The last seq that the fork inherited. */
  seq: number;
}

/** `session.json`: all that is needed to list or resume a session. Its size is bounded. */
export interface SessionState {
  id: string;
  handle: string;
  /** The label that the session started with. A later one is on its card. */
  label: string;
  /** Whether a person chose that label, as opposed to it being the first prompt. */
  named: boolean;
  source: Source;
  mode: Mode;
  project: string;
  /** The session whose agent started this one. */
  parent: string | null;
  /** The format that it was imported from, such as `codex`. */
  imported_from?: string;
  /** The hash of the key that made creating it safe to repeat. */
  key: string | null;
  forked_from: ForkOrigin | null;
  /** For a fork that an import or a sync made, the session that its id derives from. */
  family?: string | undefined;
  /** The earliest seq after which another machine's line has had this id too, if one has. */
  parted?: number | undefined;
  created_at: string;
  place: Place;
  settings: Settings;
  /** The store in which `settings` were chosen. The permission mode holds only there. */
  home: string | null;
  /** Absent until a part has spoken or been given the focus. */
  floor?: Floor;
  goal?: StoredGoal | undefined;
  /** What changes with every turn, kept together so that it makes one small delta. */
  progress: Progress;
}

export interface Progress {
  next_seq: number;
  chunks: number;
  turns: number;
  /** The first seq that models still see. */
  context_from: number;
  /** What rewinds have left out of the conversation, in order. */
  gaps?: Gap[] | undefined;
  /** The seq of the rewind that a redo would take back. */
  redo?: number | undefined;
  usage: Required<Usage>;
  updated_at: string;
  /** The session's place among all others, from the store's counter. */
  order: number;
  /** Whether a person or a script has driven the session. */
  driven: boolean;
}

export const LABEL_LIMIT = 200;
export const PROMPT_LABEL_LIMIT = 80;

const FORK_SUFFIX = " (fork)";

/** What a fork is called, if nobody names it, whose original is called `label`. */
export function forkLabel(label: string): string {
  return (oneLine(label, LABEL_LIMIT - FORK_SUFFIX.length) + FORK_SUFFIX).trim();
}

export const NO_SETTINGS: Settings = {
  provider: null,
  model: null,
  effort: null,
  host: null,
  permission_mode: null,
};

export function noProgress(at: string, order: number): Progress {
  return {
    next_seq: 1,
    chunks: 0,
    turns: 0,
    context_from: 1,
    usage: { input_tokens: 0, output_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0 },
    updated_at: at,
    order,
    driven: false,
  };
}

export function withProgress(state: SessionState, changes: Partial<Progress>): SessionState {
  return { ...state, progress: { ...state.progress, ...changes } };
}

export function applyEvents(before: SessionState, events: Iterable<LoggedEvent>): SessionState {
  const state = withProgress(before, {});
  for (const event of events) apply(state, event);
  return state;
}

/** `state`, whose last event is `jump`, with the conversation as `target` had it. Settings stay. */
export function afterJump(state: SessionState, jump: Jump, target: SessionState): SessionState {
  const seq = state.progress.next_seq - 1;
  const redo = jump.type === "rewind" ? seq : target.progress.redo;
  if (jump.only === "files") return withProgress(state, { redo });
  const { turns, context_from, gaps, next_seq } = target.progress;
  const line = { turns, context_from, gaps: withGap(gaps, [next_seq, seq - 1]), redo };
  const goal = goalAfterJump(state.goal, target.goal);
  return withProgress({ ...state, floor: target.floor, goal }, line);
}

/** Changes `state` and its `progress` in place, and replaces whatever lies deeper. */
function apply(state: SessionState, event: LoggedEvent): void {
  state.progress.next_seq = event.seq + 1;
  state.progress.updated_at = event.at;
  if (state.goal ?? event.type === "goal_changed") state.goal = goalAfter(state.goal, event);
  switch (event.type) {
    case "message":
      if (event.usage) state.progress.usage = addUsage(state.progress.usage, event.usage);
      if (state.label === "")
        state.label = oneLine(textOf(promptOf(event) ?? []), PROMPT_LABEL_LIMIT);
      break;
    case "turn_settled":
      state.progress.turns++;
      state.progress.redo = undefined;
      break;
    case "compaction":
      if (event.usage) state.progress.usage = addUsage(state.progress.usage, event.usage);
      if (event.summary !== undefined)
        state.progress.context_from = Math.min(event.keep_prompt ?? event.keep_from, event.seq);
      break;
    case "settings_changed":
      state.settings = { ...state.settings, ...event.settings };
      break;
    case "moved":
      state.place = event.place;
      break;
    case "turn_retried":
      // The attempt before was counted when it settled.
      state.progress.turns--;
      break;
    case "deliberated":
    case "compaction_failed":
      state.progress.usage = addUsage(state.progress.usage, event.usage);
      break;
    case "goal_changed":
      state.label ||= oneLine(event.goal?.objective ?? "", PROMPT_LABEL_LIMIT);
      break;
    case "floor_changed":
      state.floor = event.floor;
      break;
    // What a jump does depends on the state that it goes to: see `afterJump`.
    case "rewind":
    case "redo":
    case "turn_continued":
    case "delegated":
    case "checkpoint":
    case "speaker_chosen":
    case "limited":
    case "proposed":
    case "injected":
    case "delivered":
    case "foreign_record":
      break;
  }
}

export function addUsage(total: Usage, usage: Usage): Required<Usage> {
  return {
    input_tokens: total.input_tokens + usage.input_tokens,
    output_tokens: total.output_tokens + usage.output_tokens,
    cache_read_tokens: (total.cache_read_tokens ?? 0) + (usage.cache_read_tokens ?? 0),
    cache_write_tokens: (total.cache_write_tokens ?? 0) + (usage.cache_write_tokens ?? 0),
  };
}
