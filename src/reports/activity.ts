/** What has happened in a session, from one pass over its log that holds on to little text. */

import { oneLine } from "../base/text.ts";
import {
  isObject,
  textOf,
  type Json,
  type LoggedEvent,
  type MessageEvent,
  type Role,
  type Usage,
} from "../sessions/events.ts";
import type { Transcript } from "../sessions/transcript.ts";
import { Ledger, type Charge } from "./spending.ts";

export type FileAction = "read" | "written" | "edited";

export interface Excerpt {
  role: Role;
  speaker: string | null;
  at: string;
  /** One printable line. */
  text: string;
}

/** `charges` and `lastAnswer` cover all that was paid for. The rest leaves out what was rewound. */
export interface Activity {
  turns: number;
  messages: Record<Role, number>;
  compactions: number;
  /** Turns, rewound or not, that ended without an answer after a model may have worked on them. */
  interruptions: number;
  /** How often each was called. */
  tools: Map<string, number>;
  failedCalls: number;
  /** By path, as the model gave it. */
  files: Map<string, Set<FileAction>>;
  /** The latest, oldest first. */
  prompts: Excerpt[];
  charges: Charge[];
  /** Its subagents, rewound or not. They are not among the `charges`. */
  delegations: { session: string; usage: Usage }[];
  lastAnswer: { at: string; provider: string | undefined; usage: Usage | undefined } | undefined;
}

export const MOST_PROMPTS = 20;
export const MOST_MESSAGES = 40;
const LONGEST_EXCERPT = 180;

/** The short names are those of imported sessions. */
const FILE_TOOLS = new Map<string, FileAction>([
  ["read_file", "read"],
  ["read", "read"],
  ["write_file", "written"],
  ["write", "written"],
  ["edit_file", "edited"],
  ["edit", "edited"],
]);

/** Follows one session as it grows, and reads each event once, unless a rewind changes what counts. */
export class Tally {
  #counts = noCounts();

  /** The result holds until the next update. A session that has yet to start has no transcript. */
  update(transcript: Transcript | undefined): Activity {
    if (!transcript) return noCounts().activity;
    const { state } = transcript;
    const line = JSON.stringify([state.id, state.progress.gaps]);
    if (line !== this.#counts.line) this.#counts = { ...noCounts(), line };
    const { activity, prompts } = this.#counts;
    const ledger = (this.#counts.ledger ??= new Ledger(state));

    for (const event of transcript.logged(this.#counts.seq + 1)) {
      this.#counts.seq = event.seq;
      const isRewound = transcript.isRewound(event.seq);
      ledger.add(event, isRewound);
      if (event.type === "delegated") activity.delegations.push(event);
      if (event.type === "turn_settled" && event.settlement === "interrupted" && event.dispatched)
        activity.interruptions++;
      if (isRewound) continue;
      if (event.type === "compaction" && event.summary !== undefined) activity.compactions++;
      if (!isSaid(event)) continue;
      count(activity, event);
      if (event.role === "user" && prompts.push(event) > MOST_PROMPTS) prompts.shift();
    }
    return {
      ...activity,
      turns: state.progress.turns,
      prompts: prompts.map(excerptOf),
      charges: ledger.charges(state.settings),
      lastAnswer: lastAnswerOf(transcript),
    };
  }
}

/** The last `most` messages, oldest first. It reads only those. */
export function latestOf(transcript: Transcript | undefined, most: number): Excerpt[] {
  const latest: Excerpt[] = [];
  for (const event of transcript?.backwards() ?? []) {
    if (!isSaid(event) || transcript?.isRewound(event.seq)) continue;
    if (latest.push(excerptOf(event)) === most) break;
  }
  return latest.reverse();
}

export function lastAnswerOf(transcript: Transcript | undefined): Activity["lastAnswer"] {
  for (const event of transcript?.backwards() ?? []) {
    if (event.type === "message" && event.role === "assistant" && !event.partial)
      return { at: event.at, provider: event.provider, usage: event.usage };
  }
  return undefined;
}

function noCounts() {
  const activity: Activity = {
    turns: 0,
    messages: { user: 0, assistant: 0, tool: 0 },
    compactions: 0,
    interruptions: 0,
    tools: new Map(),
    failedCalls: 0,
    files: new Map(),
    prompts: [],
    charges: [],
    delegations: [],
    lastAnswer: undefined,
  };
  const prompts: MessageEvent[] = [];
  return { activity, prompts, line: "", seq: 0, ledger: undefined as Ledger | undefined };
}

function isSaid(event: LoggedEvent): event is MessageEvent {
  return event.type === "message" && event.content.some(({ type }) => type !== "reasoning");
}

function count(activity: Activity, { role, content }: MessageEvent): void {
  const { messages, tools, files } = activity;
  messages[role]++;
  for (const block of content) {
    if (block.type === "tool_result" && block.is_error) activity.failedCalls++;
    if (block.type !== "tool_call") continue;
    tools.set(block.name, (tools.get(block.name) ?? 0) + 1);
    const action = FILE_TOOLS.get(block.name.toLowerCase());
    const path = field(block.input, "path", "file_path");
    if (action && path) files.set(path, (files.get(path) ?? new Set<FileAction>()).add(action));
  }
}

function excerptOf({ role, speaker, at, content }: MessageEvent): Excerpt {
  const others = content.flatMap((block) => {
    if (block.type === "image") return "[image]";
    if (block.type === "tool_result") return block.output.trim() || "(no output)";
    if (block.type !== "tool_call") return [];
    const subject = field(block.input, "command", "pattern", "path", "file_path");
    return `[${[block.name, subject].filter(Boolean).join(" ")}]`;
  });
  const text = oneLine([textOf(content), ...others].join(" "), LONGEST_EXCERPT);
  return { role, speaker, at, text };
}

/** The first of the fields `names` that is text. A model can send any input at all. */
function field(input: Json, ...names: string[]): string | undefined {
  if (!isObject(input)) return undefined;
  return names.map((name) => input[name]).find((value) => typeof value === "string");
}
