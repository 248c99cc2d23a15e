import { INTERRUPTION_MARKER } from "../../src/index.ts";
import {
  call,
  eventsOf,
  failure,
  newSession,
  result,
  returned,
  said,
  textsOf,
} from "../support/library.js";

/** Seqs 1 to 5 are a turn with a tool, 6 a setting, 7 to 9 an interrupted turn, 10 to 12 a turn. */
async function threeTurns() {
  const start = await newSession({ label: "source", mode: "ifs" });
  const { session } = start;
  const long = "x".repeat(70_000);
  const first = await session.record("one", [
    said([call("c")]),
    returned(result("c", long)),
    said("1"),
  ]);
  await session.configure({ model: "m" });
  const second = await (await session.submit("two")).interrupt(said([call("d")]));
  const third = await session.record("three", [said("3")]);
  return { ...start, turns: [first, second, third] };
}

test("a fork at a node shares the commits up to it, and says where it came from", async () => {
  const { world, reverie, session, turns } = await threeTurns();
  const source = eventsOf(session);
  await session.close();

  const forks = [];
  for (const [position, { node_id, turn_id, events }] of turns.entries()) {
    const fork = await reverie.sessions.fork("source", {
      node: node_id.slice(0, 12).toUpperCase(),
    });
    const { seq } = events.at(-1);
    expect(fork).toMatchObject({
      label: "source (fork)",
      mode: "ifs",
      model: "m",
      turns: position + 1,
      head_node_id: node_id,
      forked_from: { session: session.id, turn_id, seq },
      presence: "idle",
    });
    expect([...(await reverie.sessions.read(fork.id)).events()]).toEqual(source.slice(0, seq));
    forks.push(fork);
  }
  await world.close();
  for (const { id, head_node_id } of forks)
    expect(world.git("rev-parse", `sessions/${id}^`)).toBe(head_node_id);
});

test("a fork at any seq holds that much, settles the turn that it cuts, and carries on", async () => {
  const { reverie, session } = await threeTurns();
  const source = eventsOf(session);
  for (const { seq } of source) {
    const fork = await reverie.sessions.resume((await session.fork({ seq })).id);
    const events = eventsOf(fork);
    expect(events.slice(0, seq)).toEqual(source.slice(0, seq));

    const [last, next] = [source[seq - 1], source[seq]];
    const cut = { seq: seq + 1, turn_id: last.turn_id, marker: INTERRUPTION_MARKER };
    const ending = next?.type === "turn_settled" ? next : cut;
    expect(events.slice(seq)).toMatchObject(last.type === "message" ? [ending] : []);
    expect((await fork.record("on", [])).events[0].seq).toBe(events.length + 1);
    expect(fork.read().turns().items).toHaveLength(fork.summary().turns);
  }
  expect(eventsOf(session)).toEqual(source);
});

test("a fork never reaches into a pending turn", async () => {
  const { session, turns } = await threeTurns();
  await (await session.submit("four")).append(said("so far"));
  for (const seq of [13, 14])
    await expect(session.fork({ seq })).rejects.toEqual(failure("TURN_PENDING"));
  expect(await session.fork()).toMatchObject({
    turns: 3,
    head_node_id: turns[2].node_id,
    forked_from: { seq: 12 },
  });
});

test("a point that the session lacks is refused, and no session is made", async () => {
  const { reverie, session, turns } = await threeTurns();
  const foreign = await (await reverie.sessions.create()).record("elsewhere", []);
  const points = [
    { seq: 0 },
    { seq: 13 },
    { seq: 1.5 },
    { node: "" },
    { node: "HEAD" },
    { node: foreign.node_id },
  ];
  for (const point of points)
    await expect(session.fork(point)).rejects.toEqual(failure("NOT_FOUND"));
  await expect(session.fork({ node: turns[0].node_id, seq: 10 })).rejects.toEqual(
    failure("INVALID_INPUT"),
  );
  expect((await reverie.sessions.list()).items).toHaveLength(2);
});

test("a node prefix that several turns share is ambiguous", async () => {
  const { session } = await newSession();
  const initials = [];
  for (let turn = 0; turn < 17; turn++) initials.push((await session.record("x", [])).node_id[0]);
  const node = initials.find((initial, position) => initials.indexOf(initial) < position);
  await expect(session.fork({ node })).rejects.toEqual(failure("AMBIGUOUS"));
});

test("a fork can be forked, in its own turns and in those that it inherited", async () => {
  const { reverie, session, turns } = await threeTurns();
  const child = await reverie.sessions.resume((await session.fork({ seq: 2, label: "child" })).id);
  const own = await child.record("mine", [said("yes")]);
  await session.record("later", []);
  await session.close();
  await reverie.sessions.remove(session.id);

  for (const [point, texts, turn_id] of [
    [{}, ["one", "mine", "yes"], own.turn_id],
    [{ seq: 4 }, ["one", "mine"], own.turn_id],
    [{ seq: 1 }, ["one"], turns[0].turn_id],
    [{ node: child.read().turns().items[1].node_id }, ["one"], turns[0].turn_id],
  ]) {
    const { id, forked_from } = await child.fork(point);
    expect(forked_from).toMatchObject({ session: child.id, turn_id });
    expect(textsOf((await reverie.sessions.read(id)).context())).toEqual(texts);
  }
});

test("a fork from before a compaction sees what the compaction hid", async () => {
  const { reverie, session, turns } = await threeTurns();
  await session.compact("Summary", 13);
  const contextAt = async (point) =>
    textsOf((await reverie.sessions.read((await session.fork(point)).id)).context());
  expect(await contextAt({ node: turns[2].node_id })).toEqual(["one", "1", "two", "three", "3"]);
  expect(await contextAt({})).toEqual([expect.stringContaining("Summary")]);
});

test("a session with no turn can be forked", async () => {
  const { session } = await newSession();
  expect(await session.fork()).toMatchObject({
    turns: 0,
    head_node_id: null,
    forked_from: { turn_id: null, seq: 0 },
  });
});
