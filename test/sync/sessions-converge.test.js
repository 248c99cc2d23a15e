import { createHash } from "node:crypto";
import { machines } from "./machines.js";

const SEEDS = 2;

function chooser(seed) {
  let draws = 0;
  const draw = () => createHash("sha1").update(`${seed} ${draws++}`).digest().readUInt32BE();
  return (items) => items[draw() % items.length];
}

test.each(Array.from({ length: SEEDS }, (_, seed) => seed))(
  "three stores converge after random work, with each line in one session (seed %i)",
  async (seed) => {
    const pick = chooser(seed);
    const all = await machines(3);
    /** Every conversation that a machine has had. */
    const histories = new Set();
    const descends = (machine, tip, ancestor) =>
      machine.world.git("rev-list", "--count", ancestor, `^${tip}`) === "0";

    for (let step = 0; step < 45; step++) {
      const machine = pick(all);
      const sessions = await machine.list();
      const id = sessions.length > 0 ? pick(sessions).id : undefined;
      const action = step % 20 === 0 ? "start" : pick(["say", "say", "set", "pull", "pull"]);
      if (action === "pull" || (!id && action !== "start")) {
        await machine.pull(pick(all.filter((other) => other !== machine)));
      } else if (action === "set") {
        await machine.drive(id, (session) => session.configure({ model: `m${step}` }));
      } else {
        const used = await machine.say(action === "say" ? id : undefined, `t${step}.`);
        histories.add((await machine.prompts(used)).join(" "));
      }
    }

    const [a, b, c] = all;
    const before = all.map((machine) => machine.offered());
    await a.pull(b);
    await a.pull(c);
    await b.pull(a);
    await c.pull(a);
    expect(b.offered()).toEqual(a.offered());
    expect(c.offered()).toEqual(a.offered());
    expect(await a.pull(c)).toMatchObject({ added: [], updated: [], deferred: [], refused: [] });

    await a.store.fold();
    const merged = a.offered();
    for (const [ref, tip] of before.flatMap((tips) => [...tips]))
      if (tip !== merged.get(ref)) expect(descends(a, merged.get(ref), tip)).toBe(true);
    const isEnd = (line) => ![...histories].some((other) => other.startsWith(`${line} `));
    expect(await a.lines()).toEqual([...histories].filter(isEnd).sort());
    const sessions = await c.list();
    expect(new Set(sessions.map(({ handle }) => handle)).size).toBe(sessions.length);
    for (const { id, turns } of sessions) {
      await c.say(id, "end");
      expect((await c.reverie.sessions.read(id)).context()).toHaveLength(2 * turns + 2);
    }
  },
  30_000,
);
