// A process is stopped in the middle of each kind of work, while another works on the same home.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Crew } from "../crew/crew.js";
import { OPERATIONS } from "../crew/operations.js";

/** Longer than the 30 seconds that a process waits for one of the store's locks. */
const PAUSE_MS = 40_000;
const BYSTANDER = ["search", "turn", "rewind", "note", "sync"];

export async function run({ seed, quick, scratch }) {
  const kinds = quick ? ["rewind"] : Object.keys(OPERATIONS);
  // Each kind has a home of its own, so that all can wait at once.
  const crews = kinds.map((kind) => new Crew(join(scratch, kind), 2, `${seed} ${kind}`));
  const outcomes = await Promise.allSettled(
    crews.map((crew, row) => pause(crew, kinds[row], quick ? 1000 : PAUSE_MS)),
  );
  const failure = outcomes.find(({ reason }) => reason);
  if (failure) throw failure.reason;

  const counts = {};
  for (const crew of crews) {
    await crew.check();
    for (const [what, count] of Object.entries(crew.counts))
      counts[what] = (counts[what] ?? 0) + count;
  }
  return counts;
}

function pause(crew, kind, milliseconds) {
  const trap = { ...crew.trapIn(kind), signal: "SIGSTOP" };
  let onSprung;
  const sprung = new Promise((resolve) => (onSprung = resolve));
  return crew.inEverySeat(async (seat) => {
    if (seat === 0) return crew.work(seat, { trap }, onSprung).finally(onSprung);
    const sleeper = await sprung;
    if (!sleeper) return;
    crew.count("pauses");
    // The bystander starts only now, so that it meets whatever the other holds.
    const waking = sleep(milliseconds).then(() => sleeper.kill("SIGCONT"));
    await Promise.all([crew.work(seat, { operations: [kind, ...BYSTANDER] }), waking]);
  });
}
