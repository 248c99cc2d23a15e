import { eventsOf, failure, newSession, said } from "../support/library.js";

test("nobody else can drive, rename, remove or fork a driven session, but anyone can read it", async () => {
  const { world, reverie, session } = await newSession();
  await session.submit("question");
  const refusal = failure("SESSION_DRIVEN", `process ${process.pid}`);
  for (const { sessions } of [reverie, world.open()]) {
    for (const change of ["resume", "remove", "fork"])
      await expect(sessions[change](session.id)).rejects.toEqual(refusal);
    await expect(sessions.rename(session.id, "x")).rejects.toEqual(refusal);
    expect([...(await sessions.read(session.id)).events()]).toMatchObject([{ role: "user" }]);
  }
});

test("presence goes from driven through draining to idle", async () => {
  const { world, session } = await newSession();
  const { sessions } = world.open();
  const presence = async () => (await sessions.list()).items[0].presence;
  expect(await presence()).toBe("driven");

  let finish;
  const work = session.supervise(() => new Promise((resolve) => (finish = resolve)));
  const closing = session.close();
  while ((await presence()) === "driven");
  expect([await presence(), session.summary().presence]).toEqual(["draining", "draining"]);
  await expect(sessions.resume(session.id)).rejects.toEqual(
    failure("SESSION_DRIVEN", "cleaned up"),
  );

  finish();
  await Promise.all([work, closing]);
  expect(await presence()).toBe("idle");
});

test("closing keeps the writes under way, settles the open turn and ends the right to write", async () => {
  const { session } = await newSession();
  const turn = await session.submit("question");
  await Promise.all([turn.append(said("so far")), session.close(), session.close()]);
  expect(eventsOf(session)).toMatchObject([
    {},
    { role: "assistant" },
    { settlement: "interrupted" },
  ]);

  for (const write of [
    () => turn.complete(),
    () => session.submit("x"),
    () => session.rename("x"),
  ]) {
    await expect(write()).rejects.toEqual(failure("CLOSED"));
  }
});

test("a turn cannot start once closing has begun", async () => {
  const { session } = await newSession();
  const closing = session.close();
  await expect(session.submit("late")).rejects.toEqual(failure("CLOSED"));
  await closing;
  expect(eventsOf(session)).toEqual([]);
});

test("of a resume and a removal at the same moment, exactly one succeeds", async () => {
  const { world, session } = await newSession();
  await session.close();
  const race = [world.open().sessions.remove(session.id), world.open().sessions.resume(session.id)];
  const outcomes = await Promise.allSettled(race);
  expect(outcomes.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
});
