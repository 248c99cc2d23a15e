import {
  call,
  eventsOf,
  failure,
  image,
  newSession,
  said,
  text,
  textsOf,
} from "../support/library.js";

/** Leaves a turn that nothing acted on. */
async function refused(session, prompt, turnId) {
  const turn = await session.submit(prompt, { turnId });
  await turn.setDispatched(false);
  return turn.interrupt();
}

test("a completed turn is returned as it was, however old, and nothing is written", async () => {
  const { world, session } = await newSession();
  const ids = [
    undefined,
    "job",
    "../../HEAD",
    "__proto__",
    "turn_1_x",
    "turn_0_x",
    "turn_99_x",
    "東京 🙂",
    "x".repeat(200),
  ];
  const turns = [];
  for (const turnId of ids)
    turns.push(await session.record("go", [said("y".repeat(30_000))], { turnId }));
  await session.compact("Summary", 20);
  await world.close();

  const resumed = await world.open().sessions.resume(session.id);
  const before = resumed.summary();
  for (const turn of turns) {
    expect(await resumed.submit("go", { turnId: turn.turn_id })).toEqual(turn);
    expect(await resumed.record([text("go")], [said("other")], { turnId: turn.turn_id })).toEqual(
      turn,
    );
  }
  expect(resumed.summary()).toEqual({ ...before, turns: ids.length });
});

test("a different prompt is refused, however the turn ended", async () => {
  const { session } = await newSession();
  const picture = (bytes) => [text("look"), image(Buffer.from(bytes))];
  await session.record(picture("one"), [], { turnId: "completed" });
  await refused(session, picture("one"), "refused");
  for (const turnId of ["completed", "refused"]) {
    for (const prompt of ["look", picture("two")]) {
      await expect(session.submit(prompt, { turnId })).rejects.toEqual(
        failure("TURN_MISMATCH", turnId),
      );
    }
    expect(await session.record(picture("one"), [], { turnId })).toMatchObject({
      settlement: "completed",
    });
  }
});

test.each([
  ["nobody said otherwise", () => {}],
  [
    "it was sent again",
    (turn) => Promise.all([turn.setDispatched(false), turn.setDispatched(true)]),
  ],
  [
    "a tool was called",
    (turn) => Promise.all([turn.append(said([call("c")])), turn.setDispatched(false)]),
  ],
  [
    "an answer began",
    (turn) => Promise.all([turn.setDispatched(false), turn.interrupt(said("a"))]),
  ],
])("an interrupted turn is refused if %s", async (_, act) => {
  const { session } = await newSession();
  const turn = await session.submit("go", { turnId: "job" });
  await act(turn);
  await turn.interrupt();
  await expect(session.submit("go", { turnId: "job" })).rejects.toEqual(failure("TURN_DISPATCHED"));
});

test("a turn that nothing acted on can be finished later, and its prompt appears once", async () => {
  const { session } = await newSession();
  const { turn_id: turnId } = await refused(session, "first");
  await session.record("second", [said("2")]);
  await refused(session, "first", turnId);
  const finished = await session.record("first", [said("1")], { turnId });

  expect(await session.submit("first", { turnId })).toEqual(finished);
  expect(textsOf(session.read().context())).toEqual(["second", "2", "first", "1"]);
  expect(eventsOf(session).filter(({ role }) => role === "user")).toHaveLength(2);
  expect(session.read().turns().items).toMatchObject([
    { prompt: "first", settlement: "completed" },
    { prompt: "second" },
  ]);
  expect(session.summary().turns).toBe(2);
});

test("the latest attempt decides, even for an id that looks like one of the library's", async () => {
  const { session } = await newSession();
  await refused(session, "go", "turn_3_x");
  await (await session.submit("go", { turnId: "turn_3_x" })).interrupt();
  await expect(session.submit("go", { turnId: "turn_3_x" })).rejects.toEqual(
    failure("TURN_DISPATCHED"),
  );
});

test("a fork knows the turns that it inherited, and not the later ones", async () => {
  const { reverie, session } = await newSession();
  const kept = await session.record("a", [said("1")], { turnId: "kept" });
  await session.record("b", [said("2")], { turnId: "cut" });
  await session.record("c", [said("3")], { turnId: "later" });
  const fork = await reverie.sessions.resume((await session.fork({ seq: 4 })).id);

  expect(await fork.submit("a", { turnId: "kept" })).toEqual(kept);
  await expect(fork.submit("b", { turnId: "cut" })).rejects.toEqual(failure("TURN_DISPATCHED"));
  expect(await fork.submit("new", { turnId: "later" })).toMatchObject({ open: true });
});

test("an id that is empty, too long or unprintable is refused", async () => {
  const { session } = await newSession();
  for (const turnId of ["", "x".repeat(201), "a\0", "a\n", "\ud800", 7]) {
    await expect(session.submit("go", { turnId })).rejects.toEqual(
      failure("INVALID_INPUT", "turn id"),
    );
  }
  expect(eventsOf(session)).toEqual([]);
});
