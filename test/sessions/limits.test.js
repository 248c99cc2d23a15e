import {
  call,
  failure,
  FINISH,
  modelOf,
  newSession,
  newWorld,
  said,
  text,
  textsOf,
} from "../support/library.js";
import { ModelError } from "../../src/index.ts";

test("a turn is refused more before it is too large to settle", async () => {
  const { session } = await newSession();
  const turn = await session.submit("go");
  const batch = Array(800).fill(said("x".repeat(60_000)));
  for (let round = 0; round < 2; round++) await turn.append(...batch);
  await expect(turn.append(...batch)).rejects.toEqual(failure("TOO_LARGE", "One turn"));
  expect((await turn.complete()).events).toHaveLength(1602);
});

test("an event that no git host would accept is refused", async () => {
  const { session } = await newSession();
  const turn = await session.submit("go");
  const inline = Array(3100).fill(text("x".repeat(32_000)));
  await expect(turn.append(said(inline))).rejects.toEqual(failure("TOO_LARGE", "96 MB"));
});

test("a prompt that was too long for the model does not spoil later turns", async () => {
  const { reverie, session } = await newSession();
  const model = modelOf(async function* ({ messages }) {
    if (textsOf(messages).includes("huge")) {
      throw new ModelError("CONTEXT_OVERFLOW", "Too long.", { hint: "Less.", dispatched: false });
    }
    yield* [text("fine"), FINISH];
  });
  await expect(reverie.run(session, "huge", { model })).rejects.toEqual(
    failure("CONTEXT_OVERFLOW"),
  );
  expect((await reverie.run(session, "small", { model })).text).toBe("fine");
});

test("another client's fold leaves a live turn out of the packs, and loses none of it", async () => {
  const { world, session } = await newSession();
  const turn = await session.submit("go");
  await turn.append(said([call("one")]));
  const other = world.open();
  await other.memory.add("meanwhile");
  await other.close();

  expect(world.git("log", "--all", "--format=%s")).toContain("Remember: meanwhile");
  expect(world.git("cat-file", "--batch-all-objects", "--batch")).not.toContain("Pending");
  expect([...(await world.open().sessions.read(session.id)).events()]).toHaveLength(2);
  expect((await turn.complete()).events).toHaveLength(3);
});

test("closing the library lets go of a session that was still being taken", async () => {
  const world = newWorld();
  const reverie = world.open();
  const { id } = await reverie.sessions
    .create()
    .then((session) => session.close().then(() => session));
  const resuming = reverie.sessions.resume(id).catch((error) => error);
  await Promise.resolve();
  await reverie.close();
  await resuming;
  expect((await world.open().sessions.get(id)).presence).toBe("idle");
});
