// A process that tests start beside others: `worker <job> <gitDir> <argument>`.
import { once } from "node:events";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { Store } from "../../../src/store/store.ts";
import { appendTo, commitText, contentsOf, logOf } from "./stores.js";

const [job, gitDir, argument] = process.argv.slice(2);
const store = new Store({ gitDir, onWarning: ({ message }) => console.error(message) });
const [LEFT, RIGHT, COUNTER] = ["refs/heads/left", "refs/local/right", "refs/heads/counter"];

let stopped = false;
process.stdin.on("end", () => (stopped = true)).resume();

async function untilStopped(step) {
  for (let round = 0; !stopped; round++) await nextTurn(await step(round));
}

const jobs = {
  /** Reads outside the transaction, so that only compare-and-swap keeps the count right. */
  async count() {
    for (let done = 0; done < Number(argument);) {
      const from = store.ref(COUNTER);
      try {
        await store.transact((draft) => {
          draft.update(COUNTER, { from, to: commitText(draft, from, "+") });
        });
        done++;
      } catch (error) {
        if (error.code !== "CONFLICT") throw error;
      }
    }
  },

  async movePair() {
    for (let round = 0; round < Number(argument); round++) {
      await store.transact((draft) => {
        const to = appendTo(draft, LEFT, "+");
        draft.update(RIGHT, { from: draft.ref(RIGHT), to });
        // Deleting a ref makes the next fold rewrite packed-refs.
        const from = draft.ref("refs/pending/flicker");
        draft.update("refs/pending/flicker", { from, to: from ? undefined : to });
      });
      if (round % 3 === 0) await store.fold();
    }
  },

  acknowledge: () =>
    untilStopped(async (round) => {
      const commit = await store.transact((draft) => appendTo(draft, LEFT, "+"));
      console.log(commit);
      if (round % 2) await store.fold();
    }),

  fold: () => untilStopped(() => store.fold()),

  sweep: () =>
    untilStopped((round) => store.sweep({ merge: round % 2 === 0 }).then(() => sleep(20))),

  /** Leaves garbage, and writes the same objects again while a sweep may be dropping them. */
  async revive() {
    const ref = `refs/heads/revived/${process.pid}`;
    const move = (make) =>
      store.transact((draft) => draft.update(ref, { from: draft.ref(ref), to: make(draft) }));
    for (let round = 0; round < Number(argument); round++) {
      const text = `text ${round % 3}`;
      if (round % 2) await move((draft) => commitText(draft, undefined, text));
      else {
        await store.withoutSweep(async () => {
          const bulk = store.bulk();
          const commit = commitText(bulk, undefined, text);
          await bulk.flush();
          await move(() => commit);
        });
      }
      await store.fold();
      const newcomer = new Store({ gitDir });
      if (logOf(newcomer, ref) !== text) throw new Error("Lost a write");
      await newcomer.close();
    }
  },

  read() {
    let length = 0;
    return untilStopped(async () => {
      const snapshot = store.snapshot();
      const pairs = [store.refs([LEFT, RIGHT]), [snapshot.get(LEFT), snapshot.get(RIGHT)]];
      if (pairs.some(([left, right]) => left !== right)) throw new Error("Saw half a transaction");
      const now = logOf(store, COUNTER)?.length ?? 0;
      if (now < length) throw new Error("The counter went back");
      length = now;

      const newcomer = new Store({ gitDir });
      contentsOf(newcomer);
      await newcomer.close();
    });
  },

  async claim() {
    await store.claims("session").take(argument, { pid: process.pid });
    console.log("claimed");
    await once(process.stdin, "end");
  },

  look: () =>
    untilStopped(async (round) => {
      await store.claims("session").holders();
      if (round === 0) console.log("looking");
    }),
};

await jobs[job]();
await store.close();
process.stdin.destroy();
