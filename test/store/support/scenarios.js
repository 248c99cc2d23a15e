// Workloads for the simulated disk, each with a model of what the store may hold at any moment.
import { seededBytes } from "../../support/simulated-disk.js";
import { appendTo, commitText, contentsOf, openStore } from "./stores.js";

export const GIT_DIR = "/home/store.git";

/** A store, and the states that its transactions lead through. */
export class Ledger {
  #states;
  #acknowledged = 0;
  /** The refs that folds leave in the journal. */
  passing = [];

  constructor(disk) {
    this.disk = disk;
    this.store = openStore(GIT_DIR, disk, async () => this.passing);
    this.#states = [contentsOf(this.store)];
  }

  /** What a crash may leave now: the last acknowledged state, or one that is under way. */
  get allowed() {
    return this.#states.slice(this.#acknowledged);
  }

  /** One transaction that appends a text to each ref, or deletes it for `null`. */
  write(changes) {
    return this.#transact(changes, (draft) => {
      for (const [ref, text] of Object.entries(changes)) {
        if (text === null) draft.update(ref, { from: draft.ref(ref), to: undefined });
        else appendTo(draft, ref, text);
      }
    });
  }

  async writeInBulk(ref, texts) {
    const bulk = this.store.bulk();
    const from = this.store.ref(ref);
    const to = texts.reduce((parent, text) => commitText(bulk, parent, text), from);
    await bulk.flush();
    await this.#transact({ [ref]: texts.join("") }, (draft) => draft.update(ref, { from, to }));
  }

  async #transact(changes, build) {
    const state = { ...this.#states.at(-1) };
    for (const [ref, text] of Object.entries(changes)) {
      if (text === null) delete state[ref];
      else state[ref] = (state[ref] ?? "") + text;
    }
    const position = this.#states.push(state) - 1;
    await this.store.transact(build);
    this.#acknowledged = position;
  }
}

const [A, B, PENDING] = ["refs/heads/a", "refs/heads/nested/deep/b", "refs/pending/a"];
const text = (length) => seededBytes(length, length / 2).toString("hex");
const manyRefs = (line) =>
  Object.fromEntries(Array.from({ length: 9 }, (_, n) => [`refs/heads/many/${n}`, line]));

async function foldedAndJournalled(ledger) {
  await ledger.write({ [A]: "folded", [PENDING]: "folded" });
  await ledger.store.fold();
  await ledger.write({ [A]: text(1200) });
}

/** `prepare` runs undisturbed. It is `run` that gets cut short. */
export const SCENARIOS = [
  {
    name: "the first write",
    prepare: () => {},
    run: (ledger) => ledger.write({ [A]: text(900) }),
  },
  {
    name: "appends",
    prepare: foldedAndJournalled,
    async run(ledger) {
      await ledger.write({ [A]: text(3000), [B]: text(700) });
      await Promise.all([ledger.write({ [A]: "one" }), ledger.write({ [B]: text(1500) })]);
      await ledger.write({ [A]: "settled", [PENDING]: null });
      await ledger.write({ [B]: text(20_000) });
    },
  },
  {
    name: "a fold to loose refs",
    async prepare(ledger) {
      await foldedAndJournalled(ledger);
      await ledger.write({ [B]: "new" });
    },
    run: (ledger) => ledger.store.fold(),
  },
  {
    name: "a fold to packed refs",
    async prepare(ledger) {
      await ledger.write({ "refs/local/untouched": "stays" });
      await foldedAndJournalled(ledger);
      await ledger.write({ ...manyRefs("packed"), [PENDING]: null });
    },
    run: (ledger) => ledger.store.fold(),
  },
  {
    name: "a fold that leaves a ref in the journal",
    prepare: foldedAndJournalled,
    async run(ledger) {
      ledger.passing = [PENDING];
      await ledger.write({ [PENDING]: text(800) });
      await ledger.store.fold();
    },
  },
  {
    name: "a fold that writes overtake",
    prepare: foldedAndJournalled,
    async run(ledger) {
      // A blob this large is deflated on another thread, which lets the next write in.
      await ledger.write({ [A]: "large ".repeat(90_000) });
      const writes = ledger.write({ [A]: "during", [B]: "during", [PENDING]: null });
      await settleAll([ledger.store.fold(), writes]);
      await ledger.write({ [B]: "after" });
    },
  },
  {
    name: "a bulk write on top of the journal",
    prepare: foldedAndJournalled,
    run: (ledger) => ledger.writeInBulk(A, [text(400), text(600)]),
  },
  {
    name: "a repack",
    async prepare(ledger) {
      for (let pack = 0; pack < 10; pack++) {
        await ledger.write({ [`refs/heads/r${pack % 5}`]: text(200 + 2 * pack) });
        await ledger.store.fold();
      }
      await ledger.write({ [A]: text(220) });
    },
    run: (ledger) => ledger.store.fold(),
  },
  {
    name: "a sweep",
    async prepare(ledger) {
      await ledger.write({ [A]: text(300), [PENDING]: `${text(300)} and more` });
      await ledger.store.fold();
      await ledger.write({ [B]: "journalled", [PENDING]: null });
    },
    async run(ledger) {
      expect((await ledger.store.sweep()).objects.dropped).toBe(4);
    },
  },
];

/** As `Promise.all`, but it leaves nothing running when one fails. */
async function settleAll(promises) {
  await Promise.allSettled(promises);
  await Promise.all(promises);
}
