import { ReverieError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import type { Mode } from "../memory/parts/modes.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { jsonLine } from "../store/objects/json.ts";
import type { Store } from "../store/store.ts";
import type {
  Block,
  CompactionEvent,
  EventBody,
  Floor,
  Initiator,
  Place,
  SessionEvent,
  Settings,
} from "./events.ts";
import { describeGoalChange } from "./export/descriptions.ts";
import { writeFork, type ForkOptions } from "./fork.ts";
import type { GoalChanged, StoredGoal } from "./goal.ts";
import type { Intake } from "./inbox.ts";
import { relabel } from "./labels.ts";
import { readTranscript } from "./lookup.ts";
import { turnIdAt } from "./names.ts";
import type { Lease } from "./ownership.ts";
import type { Recorder } from "./recorder.ts";
import { redactBlocks, redactEvent } from "./redaction.ts";
import { listingOf, type SessionSummary } from "./summary.ts";
import { withNode, type SettledTurn, type Transcript } from "./transcript.ts";
import { OpenTurn, type InOrder } from "./turn.ts";
import {
  parseMessage,
  parseNoteIds,
  parsePrompt,
  parseSettings,
  parseTurnId,
  type NewMessage,
  type Prompt,
} from "./validation.ts";

export interface SubmitOptions {
  /** Makes the submission safe to repeat. Without it the turn gets an id of its own. */
  turnId?: string | undefined;
  /** The ids of the notes that the model is given for this turn, to be recorded with it. */
  notes?: string[] | undefined;
  /** @internal The id of the part that is asked to answer. */
  to?: string | undefined;
  /** @internal */
  by?: Initiator | undefined;
}

/** A session that this process drives. Nobody else can write to it until {@link close}. */
export class Session {
  readonly id: string;
  /** Where the session works now. */
  readonly place: Place;
  /** The folder that it worked in before, if that is gone. */
  readonly movedFrom: string | undefined;
  readonly #store: Store;
  readonly #recorder: Recorder;
  readonly #lease: Lease;
  readonly #leaving = new AbortController();
  readonly #work = new Set<Promise<unknown>>();
  #writes: Promise<unknown> = Promise.resolve();
  #turn: OpenTurn | undefined;
  #closing: Promise<void> | undefined;
  #released = false;
  #epoch = 0;

  /** @internal */
  constructor(store: Store, recorder: Recorder, lease: Lease, place: Place) {
    const { id, place: recorded } = recorder.state;
    this.id = id;
    this.place = place;
    this.movedFrom = recorded.cwd === place.cwd ? undefined : recorded.cwd;
    this.#store = store;
    this.#recorder = recorder;
    this.#lease = lease;
  }

  get mode(): Mode {
    return this.#recorder.state.mode;
  }

  get settings(): Settings {
    return { ...this.#recorder.state.settings };
  }

  /** @internal */
  get redactor(): Redactor {
    return this.#store.redactor;
  }

  /** @internal */
  get nextSeq(): number {
    return this.#recorder.nextSeq;
  }

  /** @internal Grows whenever models stop seeing something that they saw: see {@link forgetReads}. */
  get epoch(): number {
    return this.#epoch;
  }

  /** How many turns have settled, less those that were rewound. */
  get turns(): number {
    return this.#recorder.state.progress.turns;
  }

  /** @internal As it was recorded: its focus may be on a part that has retired since. */
  get floor(): Floor {
    return this.#recorder.state.floor ?? { speaker: null, focus: null };
  }

  /** @internal As it was recorded: it may be `active` although nobody pursues it. */
  get goal(): StoredGoal | undefined {
    return this.#recorder.state.goal;
  }

  /** @internal Records what `decide` makes of the goal as it is then, if anything. */
  changeGoal(decide: (goal: StoredGoal | undefined) => GoalChanged | undefined): Promise<void> {
    return this.#inOrder(async () => {
      const decided = decide(this.goal);
      const event = decided && redactEvent(this.#store.redactor, decided);
      if (event) await this.#recorder.note([event], describeGoalChange(event));
    });
  }

  summary(): SessionSummary {
    const presence = this.#released ? "idle" : this.#closing ? "draining" : "driven";
    return { ...listingOf(this.#store, this.read()).summary, presence };
  }

  read(): Transcript {
    return readTranscript(this.#store, this.id);
  }

  /**
   * Records a prompt and opens its turn. For a `turnId` that the session has seen:
   * - if that turn completed, it is returned and nothing is written;
   * - if it was interrupted before anything was dispatched, it opens again;
   * - otherwise, or if the prompt differs, the call is refused.
   */
  submit(prompt: Prompt): Promise<OpenTurn>;
  submit(prompt: Prompt, options: SubmitOptions): Promise<OpenTurn | SettledTurn>;
  async submit(prompt: Prompt, options: SubmitOptions = {}): Promise<OpenTurn | SettledTurn> {
    const content = parsePrompt(prompt);
    if (this.#turn?.isAbandoned) await this.#turn.interrupt();
    // Closing settles only the turns that were submitted before it began.
    if (this.#leaving.signal.aborted) throw closed();
    return this.#inOrder(async () => {
      const opening = this.#opening(content, options);
      if ("open" in opening) return opening;
      await this.#recorder.append(opening.bodies, true);
      return (this.#turn = new OpenTurn(opening.turnId, this.#recorder, this.#inOrder));
    });
  }

  /** Records a whole, completed turn in one step. A repeated `turnId` is treated as by `submit`. */
  async record(
    prompt: Prompt,
    messages: NewMessage[],
    options: SubmitOptions = {},
  ): Promise<SettledTurn> {
    const content = parsePrompt(prompt);
    const parsed = messages.map(parseMessage);
    if (this.#turn?.isAbandoned) await this.#turn.interrupt();
    return this.#inOrder(async () => {
      const opening = this.#opening(content, options);
      if ("open" in opening) return opening;
      const turn_id = opening.turnId;
      const bodies = parsed.map((message) => ({ type: "message" as const, turn_id, ...message }));
      const ending = { turn_id, settlement: "completed", dispatched: true } as const;
      return this.#recorder.settle([...opening.bodies, ...bodies], ending);
    });
  }

  /** Changes the model, effort or permission mode from here on. */
  async configure(changes: Partial<Settings>): Promise<void> {
    const wanted = Object.entries(parseSettings(changes));
    await this.#inOrder(async () => {
      const { settings } = this.#recorder.state;
      const changed = wanted.filter(([key, value]) => settings[key as keyof Settings] !== value);
      if (changed.length === 0) return;
      const subject = `Set ${changed.map(([key, value]) => `${key} ${value ?? "none"}`).join(", ")}`;
      await this.#recorder.note(
        [{ type: "settings_changed", settings: Object.fromEntries(changed) }],
        subject,
      );
    });
  }

  /** @internal */
  setFocus(focus: Floor["focus"]): Promise<void> {
    return this.#inOrder(async () => {
      if (jsonLine(focus) === jsonLine(this.floor.focus)) return;
      const floor = { ...this.floor, focus };
      await this.#recorder.note(
        [{ type: "floor_changed", floor }],
        `Focus on ${focus?.id ?? "no part"}`,
      );
    });
  }

  /** From here on, models see `summary` in place of the events before seq `keepFrom`. */
  compact(summary: string, keepFrom: number): Promise<void> {
    return this.#inOrder(async () => {
      const { context_from, next_seq } = this.#recorder.state.progress;
      if (
        summary.trim() === "" ||
        !Number.isInteger(keepFrom) ||
        keepFrom < context_from ||
        keepFrom > next_seq
      ) {
        throw new ReverieError(
          "INVALID_INPUT",
          "A compaction needs a summary, and a seq in the live context.",
          {
            hint: `Keep from a seq between ${context_from} and ${next_seq}.`,
          },
        );
      }
      await this.writeCompaction(this.#recorder, {
        type: "compaction",
        summary,
        keep_from: keepFrom,
      });
    });
  }

  /** @internal Unlike a turn's own events, this is no sign that a model has acted on its prompt. */
  noteCompaction(event: CompactionEvent): Promise<void> {
    return this.#inOrder(() => this.writeCompaction(this.#recorder, event));
  }

  /** @internal As {@link noteCompaction}, for whoever was given the `recorder`. */
  async writeCompaction(recorder: Recorder, event: CompactionEvent): Promise<void> {
    const tookEffect = event.type === "compaction";
    await recorder.note([event], tookEffect ? "Compact the context" : "Record a failed compaction");
    if (tookEffect) this.forgetReads();
  }

  /** @internal After a rewind or a compaction, a model no longer knows the files that it read. */
  forgetReads(): void {
    this.#epoch++;
  }

  /** @internal Runs `work` with nothing else writing to the session. It is refused during a turn. */
  async betweenTurns<T>(work: (recorder: Recorder) => Promise<T>): Promise<T> {
    if (this.#turn?.isAbandoned) await this.#turn.interrupt();
    return this.#inOrder(async () => {
      this.#requireNoTurn();
      return work(this.#recorder);
    });
  }

  /** @internal Delivers waiting messages, `before` a turn or `within` the one in progress. */
  async receive(intake: Intake, when: "before" | "within"): Promise<SessionEvent[]> {
    const receive = () => this.#recorder.receive(intake);
    const entries = await (when === "before" ? this.betweenTurns(receive) : this.#inOrder(receive));
    return entries.map(({ event }) => withNode(event, undefined));
  }

  /** A label `by` a model is dropped if a person has chosen one. */
  rename(label: string, { by = "user" }: { by?: "user" | "model" } = {}): Promise<void> {
    return this.#inOrder(() => relabel(this.#store, this.#recorder.state, label, by));
  }

  /** Forks this session, which goes on being driven. The fork is idle. */
  fork(options: ForkOptions = {}): Promise<SessionSummary> {
    return this.#inOrder(async () => {
      const fork = readTranscript(this.#store, await writeFork(this.#store, this.read(), options));
      return listingOf(this.#store, fork).summary;
    });
  }

  /** Runs `work` on the session's behalf. `signal` or {@link close} aborts it, and closing waits. */
  async supervise<T>(work: (signal: AbortSignal) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const leaving = this.#leaving.signal;
    const running = work(signal ? AbortSignal.any([leaving, signal]) : leaving);
    this.#work.add(running);
    try {
      return await running;
    } finally {
      this.#work.delete(running);
    }
  }

  /** Stops its work, settles an open turn as interrupted, and lets others drive the session. */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    try {
      this.#leaving.abort();
      if (this.#work.size > 0) await this.#lease.drain();
      while (this.#work.size > 0) await Promise.allSettled(this.#work);
      await this.#writes;
      await this.#turn?.interrupt();
    } finally {
      this.#released = true;
      await this.#writes;
      await this.#lease.release();
    }
  }

  readonly #inOrder: InOrder = (write) => {
    if (this.#released) return Promise.reject(closed());
    const result = this.#writes.then(write);
    this.#writes = result.catch(() => undefined);
    return result;
  };

  #requireNoTurn(): void {
    if (!this.#turn || this.#turn.isSettled) return;
    throw new ReverieError("TURN_PENDING", "The session already has a turn in progress.", {
      hint: "Complete or interrupt that turn first.",
    });
  }

  /** The events that start a turn, or the stored turn that makes starting it needless. */
  #opening(
    content: Block[],
    { turnId: chosenId, notes = [], to, by }: SubmitOptions,
  ): { turnId: string; bodies: EventBody[] } | SettledTurn {
    this.#requireNoTurn();
    const earlier = chosenId === undefined ? undefined : this.read().turn(parseTurnId(chosenId));
    if (earlier) checkRepeat(earlier, content, to, this.#store.redactor);
    if (earlier?.settlement === "completed") return earlier;

    const { place, progress } = this.#recorder.state;
    // Only a turn records a move, so that merely opening a session never adds to its history.
    const bodies: EventBody[] =
      jsonLine(place) === jsonLine(this.place) ? [] : [{ type: "moved", place: this.place }];
    const turn_id = chosenId ?? turnIdAt(progress.next_seq + bodies.length);
    const given = { ...(notes.length > 0 && { notes: parseNoteIds(notes) }), ...(to && { to }) };
    const start = {
      turn_id,
      content,
      ...given,
      ...(by?.kind === "schedule" && { scheduled: by.job }),
    };
    const speaker = by?.kind === "agent" ? by.handle : "user";
    if (earlier) bodies.push({ type: "turn_retried", ...start });
    else if (by?.kind === "goal") bodies.push({ type: "turn_continued", ...start });
    else bodies.push({ type: "message", role: "user", speaker, ...start });
    return { turnId: turn_id, bodies };
  }
}

function closed(): ReverieError {
  return new ReverieError("CLOSED", "The session is closed.", {
    hint: "Resume it to write to it again.",
  });
}

function checkRepeat(
  earlier: SettledTurn,
  prompt: Block[],
  to: string | undefined,
  redactor: Redactor,
): void {
  const stored = (blocks: Block[]) => jsonLine(redactBlocks(redactor, blocks));
  const turn = `Turn ${quote(earlier.turn_id)}`;
  const [opening] = earlier.events;
  const differs =
    stored(earlier.prompt) !== stored(prompt)
      ? "prompt"
      : (opening && "to" in opening ? opening.to : undefined) !== to && "target";
  if (differs) {
    throw new ReverieError("TURN_MISMATCH", `${turn} was submitted with a different ${differs}.`, {
      hint: `Use a new turn id for a new ${differs}.`,
    });
  }
  if (earlier.settlement === "interrupted" && earlier.dispatched) {
    throw new ReverieError(
      "TURN_DISPATCHED",
      `${turn} was interrupted after it may have reached a model or tool.`,
      {
        hint: "Repeating it could do its work twice. Submit it under a new turn id if that is fine.",
      },
    );
  }
}
