import { messageOf } from "../../base/errors.ts";
import { noteOf } from "../../memory/note.ts";
import type { Identity, Roster } from "../../memory/parts/roster.ts";
import { NO_USAGE, textOf, type ContextMessage, type Floor } from "../../sessions/events.ts";
import { addUsage } from "../../sessions/state.ts";
import { collectAnswer, isOverflow, retryProgress, type Answer } from "../answer.ts";
import { joined, privateText } from "../background.ts";
import { glancingRequest } from "../request.ts";
import type { Tool } from "../tools/tool.ts";
import type { TurnContext, Voice } from "../turn-context.ts";
import { requestBudget, windowAfterOverflow } from "../window.ts";
import { Peer } from "./peer.ts";
import { personaOf } from "./persona.ts";
import { FOCUS_TURNS, focused } from "./speaker.ts";

/** Every part is paid for separately, so only the speaker is shown all of a long conversation. */
const GLANCE_TOKENS = 12_000;

/** The parts of one turn, and what they do in private. */
export class Council {
  readonly context: TurnContext;
  focus: Floor["focus"];
  readonly #conversation: ContextMessage[];
  readonly #peers = new Map<string, Peer>();
  /** Read once, so that a note kept in this turn does not change a request under way. */
  readonly #privateTexts = new Map<Peer, string | undefined>();
  readonly #atStart: Roster;
  #unrecorded = { calls: 0, failed: [] as string[], usage: NO_USAGE };

  constructor(context: TurnContext, conversation: ContextMessage[]) {
    this.context = context;
    this.#conversation = conversation;
    this.#atStart = this.roster();
    const { focus } = context.session.floor;
    this.focus = focused(this.#atStart, focus) ? focus : null;
  }

  /** As it is now, with the reports and relationships of this turn and of other sessions. */
  roster(): Roster {
    return this.context.memory.parts.roster(this.context.session.mode);
  }

  get peers(): Peer[] {
    return [...this.#peers.values()];
  }

  peer(identity: Identity): Peer {
    const peer = this.#peers.get(identity.id) ?? new Peer(identity);
    this.#peers.set(identity.id, peer);
    return peer;
  }

  /** A part's wish never displaces a focus that is running. */
  offerFocus(id: string): void {
    this.focus ??= { id, turns_left: FOCUS_TURNS };
  }

  voiceOf(peer: Peer, task: string, tools: Tool[]): Voice {
    const { memory, session, options } = this.context;
    const { id, name } = peer.identity;
    if (!this.#privateTexts.has(peer)) {
      const budget = requestBudget(options.contextWindow);
      this.#privateTexts.set(peer, privateText(memory.parts, { mode: session.mode, id }, budget));
    }
    const briefing = joined(this.#privateTexts.get(peer), task);
    return { name, persona: personaOf(peer.identity, this.#atStart), briefing, tools };
  }

  /** One private call to the model as `peer`. Any tool calls in the answer are the caller's to run. */
  async ask(peer: Peer, task: string, tools: Tool[]): Promise<Answer> {
    const voice = this.voiceOf(peer, task, tools);
    peer.readMail();
    const answer = await this.#glance(voice, peer.steps, this.context.options.contextWindow);

    this.#unrecorded.calls++;
    peer.awaitsResults = false;
    peer.hasFailed = "failure" in answer;
    if ("failure" in answer) this.#unrecorded.failed.push(voice.name);
    else {
      this.#unrecorded.usage = addUsage(this.#unrecorded.usage, answer.usage);
      // A call that no tool will answer must not stay in its conversation.
      peer.said(answer.content.filter(({ type }) => type !== "tool_call" || tools.length > 0));
    }
    return answer;
  }

  /** A draft is not worth a summary, so after an overflow it is shown less of the conversation. */
  async #glance(voice: Voice, steps: ContextMessage[], window: number): Promise<Answer> {
    const { options, allowance } = this.context;
    const limits = { glance: GLANCE_TOKENS, window };
    const { request, tokens } = glancingRequest(this.context, this.#conversation, voice, limits);
    const messages = [...request.messages, ...steps];
    const whole = { ...request, messages, toolsForbidden: allowance.isExceeded };
    const answer = await collectAnswer(options.model, whole, (output) => {
      if (output.type === "retry") options.onProgress?.(retryProgress(output));
    });
    if (!isOverflow(answer)) return answer;
    const smaller = windowAfterOverflow(tokens, messageOf(answer.failure), 0.5);
    return smaller < Math.min(window, tokens) ? this.#glance(voice, steps, smaller) : answer;
  }

  /** Puts what the private calls have cost, and nothing that they said, into the session's log. */
  async recordCost(): Promise<void> {
    const cost = this.#unrecorded;
    this.#unrecorded = { calls: 0, failed: [], usage: NO_USAGE };
    await this.context.record({ type: "deliberated", turn_id: this.context.turn.turn_id, ...cost });
  }

  async keepHistory(): Promise<void> {
    const { memory, session, turn, prompt } = this.context;
    const source = { kind: "model", session: session.id, turn_id: turn.turn_id } as const;
    const entries = this.peers.flatMap((peer) => {
      const text = peer.history(textOf(prompt));
      const part = { mode: session.mode, id: peer.identity.id };
      return text ? [noteOf(text, { type: "history", source, part }, memory.site.store)] : [];
    });
    await memory.parts.keep(entries);
  }
}
