import type { DreamReport } from "../agent/dreams/dreaming.ts";
import { hasCode, messageOf } from "../base/errors.ts";
import type { Session } from "../sessions/session.ts";
import type { Invocation } from "./invocation.ts";
import { dreamNotices, progressNotice } from "./render/dream.ts";
import { dreamOptions, type Setup } from "./setup.ts";

const EXIT_DEADLINE_MS = 30_000;

/** The dreams that nobody asks for: one every few turns, and one at exit. None ever fails a turn. */
export class AutoDreams {
  /** Shows something when that disturbs no one. */
  whenQuiet = (show: () => void): void => show();
  readonly #cli: Invocation;
  readonly #cancel = new AbortController();
  #running: Promise<void> | undefined;
  /** The latest turn that this process completed, until a dream has begun after it. */
  #latest: { session: Session; setup: Setup; isDue: boolean } | undefined;

  constructor(cli: Invocation) {
    this.#cli = cli;
  }

  turnCompleted(session: Session, setup: Setup): void {
    const { dream_every, mode, dream_write_mode } = setup.config;
    // Such a dream could change nothing that a turn is given.
    const isPointless = mode === "solo" && dream_write_mode === "off";
    if (this.#cli.flags["no-dream"] || isPointless) return;
    // One that fell due while another was running is still owed.
    const isOwed = this.#latest?.session === session && this.#latest.isDue;
    const isDue = isOwed || (dream_every > 0 && session.turns % dream_every === 0);
    this.#latest = { session, setup, isDue };
  }

  /** Begins the periodic dream if it is due. The conversation goes on meanwhile. */
  startIfDue(): void {
    if (this.#latest?.isDue && !this.#running) this.#start(0, false);
  }

  /** Gives the dream under way, or else a last one, until the deadline or until `signal`. */
  async finish(signal: AbortSignal): Promise<void> {
    this.whenQuiet = (show) => show();
    const { dream_on_exit, dream_cooldown_minutes = 0 } = this.#latest?.setup.config ?? {};
    if (this.#running) this.#cli.out.notice("A dream is ending; Ctrl+C skips it.");
    else if (this.#latest?.isDue) this.#start(0, true);
    else if (dream_on_exit) this.#start(dream_cooldown_minutes, true);
    if (!this.#running) return;

    const cancel = () => this.#cancel.abort();
    const deadline = setTimeout(cancel, EXIT_DEADLINE_MS);
    if (signal.aborted) cancel();
    signal.addEventListener("abort", cancel);
    await this.#running;
    clearTimeout(deadline);
  }

  #start(unlessWithinMinutes: number, isAwaited: boolean): void {
    if (!this.#latest) return;
    const { out, reverie } = this.#cli;
    const { session, setup } = this.#latest;
    this.#latest = undefined;
    const tell = (report: DreamReport) => {
      if (!report.dream) return;
      const lines = dreamNotices(report, reverie.memoryOf(session).candidates.count());
      this.whenQuiet(() => {
        for (const line of lines) out.notice(line);
      });
    };
    const complain = (error: unknown) => {
      const hint = "`reverie dream` tries again.";
      if (hasCode(error, "INTERRUPTED")) out.notice(`${messageOf(error)} ${hint}`);
      else out.warn({ message: messageOf(error), hint });
    };
    this.#running = reverie
      .dream({
        ...dreamOptions(setup),
        session: session.id,
        unlessWithinMinutes,
        signal: this.#cancel.signal,
        onProgress: (progress) => isAwaited && out.notice(progressNotice(progress)),
      })
      .then(tell)
      .catch((error: unknown) => this.whenQuiet(() => complain(error)))
      .finally(() => (this.#running = undefined));
  }
}
