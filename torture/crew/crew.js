// Starts workers on one home, keeps what they claim, and checks it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { Random, times } from "../../bench/data/random.js";
import { checkFsck, checkHome, checkSessionsResume } from "../check.js";
import { checkClaim, readerOf, textsOf } from "./claims.js";
import { OPERATIONS } from "./operations.js";
import { newSite } from "./site.js";

const WORKER = fileURLToPath(new URL("worker.js", import.meta.url));
/** A worker that takes longer than this is stuck behind something. */
const LONGEST_LIFE_MS = 180_000;

export class Crew {
  claims = [];
  counts = {};
  #running = new Set();

  constructor(root, seats, seed) {
    this.site = newSite(root, seats);
    this.random = new Random(String(seed));
    /** For each seat, its session and the claims that no successor has checked yet. */
    this.seats = times(seats, () => ({ seed: this.random.next(), lives: 0, claims: [] }));
  }

  count(what, more = 1) {
    this.counts[what] = (this.counts[what] ?? 0) + more;
  }

  /** Kinds of operation, drawn by their shares. */
  draw(length, kinds = Object.keys(OPERATIONS)) {
    const total = kinds.reduce((sum, kind) => sum + OPERATIONS[kind].share, 0);
    return times(length, () => {
      let left = this.random.next() * total;
      return kinds.find((kind) => (left -= OPERATIONS[kind].share) < 0);
    });
  }

  /** A trap at one of the changes to the disk that this kind of work makes. */
  trapIn(kind) {
    return { kind, step: this.random.between(1, OPERATIONS[kind].steps) };
  }

  /**
   * Runs one worker to its end, and returns what it was doing if it was killed. `onSprung(child)` is
   * called when its trap springs.
   */
  async work(seat, plan, onSprung) {
    const state = this.seats[seat];
    const life = ++state.lives;
    const whole = { root: this.site.root, seat, operations: [], ...state, ...plan };
    // Compiler threads cost a process that lives for a moment more than they give it.
    const args = ["--no-opt", WORKER, JSON.stringify(whole)];
    const child = spawn(process.execPath, args, { stdio: ["ignore", "ignore", "pipe", "pipe"] });
    this.#running.add(child);
    let [doing, isStuck] = ["start-up", false];
    const watchdog = setTimeout(() => (isStuck = child.kill("SIGKILL")), LONGEST_LIFE_MS);
    createInterface({ input: child.stdio[3] }).on("line", (line) => {
      const message = JSON.parse(line);
      doing = message.doing ?? doing;
      if (message.sprung) onSprung?.(child);
      this.#hear(state, message);
    });
    const [errors, [status, signal]] = await Promise.all([
      text(child.stderr),
      once(child, "close"),
    ]);
    clearTimeout(watchdog);
    this.#running.delete(child);
    const who = `Worker ${life} in seat ${seat}, during ${doing},`;
    assert(!isStuck, `${who} was stuck`);
    if (signal === "SIGKILL" && plan.trap?.isFatal) return doing;
    if (signal && signal === plan.mayDieOf) return doing;
    assert(status === 0, `${who} ended with ${signal ?? status}:\n${errors}`);
  }

  /** Runs `job` for every seat at once. If one fails, no worker is left behind. */
  async inEverySeat(job) {
    const failure = new AbortController();
    await Promise.all(
      this.seats.map((_, seat) =>
        job(seat, failure.signal).catch((error) => {
          failure.abort(error);
          for (const child of this.#running) child.kill("SIGKILL");
        }),
      ),
    );
    failure.signal.throwIfAborted();
  }

  /** Checks every claim so far, and all that must hold of any home. No worker may be running. */
  async check() {
    const { site } = this;
    const remote = await this.#textsOfRemote();
    const reverie = site.open();
    await checkHome(reverie, site.home, async (logs) => {
      const imported = [...logs.values()].filter((events) => events[0]?.origin);
      const reader = readerOf(reverie, { remote, imports: imported.flatMap(textsOf) });
      for (const claim of this.claims) await checkClaim(site, reader, claim);
      this.count("sessions resumed", logs.size);
    });
  }

  /** What a new machine gets from the remote. */
  async #textsOfRemote() {
    const { site } = this;
    if (!this.claims.some(({ has }) => has?.[0][0] === "remote")) return [];
    checkFsck(site.remote);
    const home = join(site.root, "newcomer");
    const reverie = site.open({ home });
    try {
      const env = { PATH: process.env.PATH };
      const syncing = reverie.store.sync({ remote: site.remote, env, confirmPurge: () => true });
      // If the remote still holds something purged, it has a rewritten branch to offer.
      await syncing.catch((error) => assert.equal(error.code, "BLOCKED", error));
      return [...(await checkSessionsResume(reverie)).values()].flatMap(textsOf);
    } finally {
      await reverie.close();
      rmSync(home, { recursive: true });
    }
  }

  #hear(state, { ready, session, claim, done, refused, warning }) {
    if (ready) state.claims = [];
    if (session) state.session = session;
    if (done) this.count("operations finished");
    if (refused) this.count("operations refused as busy");
    if (warning) this.count(/rolled back/.test(warning) ? "rewinds rolled back" : "other warnings");
    if (!claim) return;
    if (!claim.whole && !claim.edit) this.count("acknowledged writes");
    state.claims.push(claim);
    this.claims.push(claim);
  }
}
