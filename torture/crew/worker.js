// One process at work. It checks what its predecessor left, and then does the operations of its
// plan. If the plan has a trap, it goes on with that kind of work until the trap springs.
import { tell, tripwire } from "./tripwire.js";

// Only now, so that the library finds the tripwire in place.
const { Random } = await import("../../bench/data/random.js");
const { checkPairs } = await import("../check.js");
const { checkClaim, checkNoStrayFiles, markOf, readerOf, textsOf } = await import("./claims.js");
const { OPERATIONS } = await import("./operations.js");
const { siteAt } = await import("./site.js");

/** Refusals that change nothing, and that only say that someone else is in the way. */
const REFUSALS = ["BUSY", "SESSION_DRIVEN"];

const plan = JSON.parse(process.argv[2]);
const { seat, lives, trap } = plan;
const site = siteAt(plan.root);
const random = new Random(`${plan.seed} ${lives}`);
let [marks, steps, setBack] = [0, 0, 0];
let [doing, isRepacking] = ["start-up", false];

function nowDoing(kind, repacking = isRepacking) {
  [doing, isRepacking] = [kind, repacking];
  tell({ doing: activity() });
}
const activity = () => (isRepacking && !["gc", "purge"].includes(doing) ? "repack" : doing);

tripwire.onRepack = (repacking) => nowDoing(doing, repacking);
tripwire.onStep = () => {
  if (activity() !== trap?.kind || ++steps !== trap.step) return;
  tell({ sprung: true });
  if (trap.signal) process.kill(process.pid, trap.signal);
};

const realNow = Date.now;
Date.now = () => realNow() - setBack;
const open = () => site.open({ seat, onWarning: ({ message }) => tell({ warning: message }) });

const desk = {
  site,
  seat,
  random,
  reverie: open(),
  mark: () => markOf(seat, lives, ++marks),
  claim: (claim) => tell({ claim }),
  /** Runs what an operation needs first, which counts as work of another kind. */
  async preparing(kind, work) {
    const main = doing;
    nowDoing(kind);
    const value = await work();
    nowDoing(main);
    return value;
  },
  async changeSession() {
    await desk.session?.close();
    desk.session = await desk.reverie.sessions.create();
    tell({ session: desk.session.id });
  },
  async reopen() {
    await desk.reverie.close();
    desk.reverie = open();
    desk.session = await desk.reverie.sessions.resume(desk.session.id);
  },
};

async function takeOver({ session: id, claims }) {
  const { reverie } = desk;
  const session = (desk.session = await reverie.sessions.resume(id));
  checkPairs(session.read().context(), id);
  const events = [...session.read().events()];
  const prompt = events.findLast(({ role }) => role === "user");
  const wasEditing =
    events.at(-1)?.settlement === "interrupted" && textsOf([prompt])[0].startsWith("Edit");
  if (wasEditing) await reverie.rewind(session, { force: true });
  // Another process may be rolling back this session's rewind. A dry run waits for that.
  else if (claims.some(({ edit }) => edit)) await dryRewind(reverie, session);
  const reader = readerOf(reverie);
  for (const claim of claims) await checkClaim(site, reader, claim);
  checkNoStrayFiles(site.checkout(seat));
}

function dryRewind(reverie, session) {
  return reverie.rewind(session, { dryRun: true, only: "conversation" }).catch((error) => {
    if (error.kind !== "input") throw error;
  });
}

async function perform(kind) {
  if (plan.clockFalls) setBack += random.pick([1, 1000, 3_600_000, 400 * 86_400_000]);
  nowDoing(kind === "repack" ? "fold" : kind);
  try {
    await OPERATIONS[kind].run(desk);
    tell({ done: kind });
  } catch (error) {
    if (!REFUSALS.includes(error.code)) throw error;
    tell({ refused: kind });
    await desk.reopen();
  }
}

/** A paused process may hold the journal for longer than one wait. */
async function startSession() {
  try {
    await desk.changeSession();
  } catch (error) {
    if (!REFUSALS.includes(error.code)) throw error;
    tell({ refused: "start-up" });
    await desk.changeSession();
  }
}

await (plan.session ? takeOver(plan) : startSession());
tell({ ready: true });
for (const kind of plan.operations) await perform(kind);
while (trap && (steps < trap.step || trap.isFatal)) await perform(trap.kind);
if (plan.leavesOpen) process.exit();
nowDoing("fold");
await desk.reverie.close();
