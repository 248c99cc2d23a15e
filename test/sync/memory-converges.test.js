// Three homes with wrong clocks work at random and sync through two remotes in any order.
import { remember } from "../dreams/support.js";
import { converge, homes, newRemote } from "./homes.js";

const SEEDS = 2;
const ALL = { limit: 0 };

function randomFrom(seed) {
  let state = seed * 7919 + 1;
  const below = (limit) => (state = (state * 48271) % 2147483647) % limit;
  return { below, among: (items) => items[below(Math.max(items.length, 1))] };
}

test.each(Array.from({ length: SEEDS }, (_, seed) => seed))(
  "seed %i converges, with nothing lost",
  async (seed) => {
    const { below, among } = randomFrom(seed);
    const [all, remotes] = [await homes(3), [newRemote(), newRemote()]];
    all.forEach((home, at) => (home.skew = (at - 1) * 20_000));
    // Every line that is written is unique, and must be somewhere until someone removes it knowingly.
    const [lines, titles, forgotten] = [new Set(), new Set(), new Set()];
    let count = 0;
    const written = (set) => [...set.add(`w${count++}`)].at(-1);
    const discard = (note) => note?.content.split("\n").forEach((line) => lines.delete(line));
    const byContent = (items) => items.toSorted((a, b) => a.content.localeCompare(b.content));
    const noteOf = ({ memory }) => among(byContent(memory.list(ALL).items));

    const add = ({ memory }) =>
      memory.add(`${written(lines)}\n\n${written(lines)}`, { type: among(["project", "user"]) });
    async function edit(home, note = noteOf(home)) {
      if (!note) return;
      const text = note.content.split("\n");
      const at = among([0, text.length - 1]);
      lines.delete(text[at]);
      await home.memory.edit(note, text.with(at, written(lines)).join("\n"));
    }
    async function forget(home, note = noteOf(home)) {
      if (!note) return;
      discard(await home.memory.forget(note.id));
      forgotten.add(note.id);
    }
    async function review({ memory }) {
      const candidate = among(byContent(memory.candidates.list(ALL).items));
      if (!candidate) return;
      const [{ id, after }] = candidate.changes;
      if (below(2)) return discard(await memory.candidates.reject(candidate.id));
      const before = memory.list(ALL).items.find((note) => note.id === id);
      await memory.candidates.approve(candidate.id, { keep: "proposed" });
      for (const line of before?.content.split("\n") ?? [])
        if (!after.content.includes(line)) lines.delete(line);
      // An approval may meet a forgetting that it did not know of.
      revived.add(id);
    }
    const revived = new Set();
    async function changeTask({ tasks }) {
      const [task, other] = [among(tasks.list()), among(tasks.list())];
      if (!task || below(3) === 0) return tasks.add(written(titles));
      if (below(6) === 0) return titles.delete((await tasks.delete(task.id)).title);
      const changes = { status: among(["pending", "completed"]), depend: [other.id] };
      await tasks.update(task.id, changes).catch(({ code }) => expect(code).toBe("INVALID_INPUT"));
    }
    const dream = (home) => home.dream([remember(written(lines))]);
    const sync = (home) => home.sync(among(remotes));

    await add(all[0]);
    await converge(remotes[0], ...all);
    const steps = [
      add,
      edit,
      edit,
      edit,
      edit,
      forget,
      review,
      review,
      dream,
      changeTask,
      changeTask,
      changeTask,
      sync,
      sync,
      sync,
      sync,
    ];
    for (let step = 0; step < 70; step++) await among(steps)(among(all));
    const order = all.toSpliced(0, 0, ...all.splice(below(3), 1));
    for (const remote of [...remotes, remotes[0]]) await converge(remote, ...order);
    expect(remotes[0].refs).toEqual(remotes[1].refs);

    const [{ memory, tasks }] = order;
    const notes = memory.list(ALL).items;
    const kept = new Set(
      [...notes, ...memory.candidates.list(ALL).items].flatMap(({ content }) =>
        content.split("\n"),
      ),
    );
    expect([...lines].filter((line) => !kept.has(line))).toEqual([]);
    expect(notes.filter(({ id }) => forgotten.has(id) && !revived.has(id))).toEqual([]);
    for (const { id, content } of notes)
      expect(
        memory
          .blame(id)
          .map(({ line }) => line)
          .join("\n"),
      ).toBe(content);
    const revisions = memory.history(ALL).items.map(({ revision }) => revision);
    expect(new Set(revisions).size).toBe(revisions.length);

    const list = tasks.list();
    expect(list.map(({ title }) => title)).toEqual(expect.arrayContaining([...titles]));
    expect(new Set(list.map(({ id }) => id)).size).toBe(list.length);
    // Any update is refused while its task is in a cycle.
    for (const { id } of list) await tasks.update(id, {});
  },
);
