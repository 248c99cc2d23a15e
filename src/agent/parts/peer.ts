import { clip, oneLine } from "../../base/text.ts";
import type { Identity } from "../../memory/parts/roster.ts";
import { textOf, type ContextMessage } from "../../sessions/events.ts";
import { withoutReasoning } from "../answer.ts";
import { element } from "../markup.ts";

const LONGEST_ENTRY = 2000;
const LONGEST_HISTORY = 8000;

/** One part or relationship in the course of one turn. Nothing here reaches the session's log. */
export class Peer {
  readonly identity: Identity;
  /** Its own messages since the prompt, with the results and mail that it has read. */
  steps: ContextMessage[] = [];
  draft = "";
  /** Whether it has yet to hear what came of its tool calls. */
  awaitsResults = false;
  hasAnswered = false;
  hasFailed = false;
  /** All its mail of this turn, as elements. */
  readonly received: string[] = [];
  #read = 0;
  /** What it said and heard, to become its history. */
  readonly #diary: string[] = [];

  constructor(identity: Identity) {
    this.identity = identity;
  }

  get hasMail(): boolean {
    return this.received.length > this.#read;
  }

  send(to: Peer, message: string): void {
    to.received.push(element("mail", { from: this.identity.name }, message));
    this.note(`To ${to.identity.name}`, message);
    to.note(`From ${this.identity.name}`, message);
  }

  readMail(): void {
    if (!this.hasMail) return;
    const text = this.received.slice(this.#read).join("\n");
    this.#read = this.received.length;
    const unsigned = withoutReasoning(this.steps);
    const kept = unsigned.filter(({ content }) => content.length > 0);
    this.steps = [...kept, { role: "user", content: [{ type: "text", text }] }];
  }

  said(content: Extract<ContextMessage, { role: "assistant" }>["content"]): void {
    this.hasAnswered = true;
    if (content.length > 0) this.steps.push({ role: "assistant", content });
    const text = textOf(content).trim();
    if (text === "") return;
    this.draft = text;
    this.note("Thought", text);
  }

  note(heading: string, text: string): void {
    if (text.trim() !== "") this.#diary.push(`${heading}: ${clip(text, LONGEST_ENTRY)}`);
  }

  /** Its entry for this turn, if it has anything to keep. Mail that it never read is there too. */
  history(prompt: string): string | undefined {
    if (this.#diary.length === 0) return undefined;
    return clip([`Asked: ${oneLine(prompt, 300)}`, ...this.#diary].join("\n\n"), LONGEST_HISTORY);
  }
}
