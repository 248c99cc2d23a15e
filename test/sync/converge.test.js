import { Random } from "../../bench/data/random.js";
import { exported, idleSession } from "../support/library.js";
import { newHome, newRemote } from "./support.js";

const STEPS = 36;
const SEEDS = [1];

/** Each kind of work leaves `mark` where {@link everything} finds it, or changes nothing. */
const WORK = {
  async start({ reverie }, mark) {
    await idleSession(reverie, {}, mark);
    return mark;
  },
  async carryOn(home, mark, pick) {
    const session = pick(await sessionsOf(home));
    return session && home.say(session.id, mark).then(() => mark);
  },
  async fork(home, _, pick) {
    const session = pick(await sessionsOf(home));
    if (session) await home.reverie.sessions.fork(session.id);
  },
  async rename(home, mark, pick) {
    const session = pick(await sessionsOf(home));
    if (session) await home.reverie.sessions.rename(session.id, `label ${mark.length}`);
  },
  async remember({ reverie }, mark, pick) {
    await reverie.memory.add(mark, { type: pick(["project", "user"]) });
    return mark;
  },
  async edit({ reverie }, mark, pick) {
    const note = pick(reverie.memory.list({ limit: 0 }).items);
    return note && reverie.memory.edit(note, `${note.content}\n${mark}`).then(() => mark);
  },
  async plan({ reverie }, mark) {
    await (await reverie.tasks()).add(mark);
    return mark;
  },
  async tidy({ reverie }) {
    await reverie.store.gc();
  },
};

async function sessionsOf({ reverie }) {
  return (await reverie.sessions.list({ all: true, limit: 0 })).items;
}

/** All that a user can read, but for history: so a mark that only an old commit has is lost. */
async function everything(home) {
  const { reverie } = home;
  const texts = [];
  for (const { id } of await sessionsOf(home)) texts.push(await exported(reverie, id));
  for (const { id } of (await reverie.memory.candidates.list({ limit: 0 })).items)
    texts.push(await reverie.memory.candidates.get(id));
  const [notes, tasks] = [reverie.memory.list({ limit: 0 }), (await reverie.tasks()).list()];
  return JSON.stringify([texts, notes, tasks]);
}

test.each(SEEDS)("three homes converge with nothing lost, from seed %i", async (seed) => {
  const random = new Random(`sync ${seed}`);
  const pick = (items) => random.pick(items);
  const remotes = [await newRemote("http"), await newRemote("local")];
  const homes = [newHome(), newHome(), newHome()];
  const marks = [];
  for (let step = 0; step < STEPS; step++) {
    const home = pick(homes);
    const kind = pick([...Object.keys(WORK), "carryOn", "carryOn", "edit"]);
    marks.push(await WORK[kind](home, `mark${step}end`, pick));
    if (random.chance(0.5)) await pick(homes).sync(pick(remotes));
  }

  for (const home of [...homes, ...homes]) for (const remote of remotes) await home.sync(remote);
  const branches = remotes[0].branches();
  expect(remotes[1].branches()).toEqual(branches);
  for (const home of homes) {
    expect(await home.sync(pick(remotes))).toMatchObject({
      fetched: { branches: [] },
      pushed: { branches: [] },
      merge: { deferred: [] },
    });
    expect(await home.branches()).toEqual(branches);
    const found = await everything(home);
    expect(marks.filter((mark) => mark && !found.includes(mark))).toEqual([]);
  }
});
