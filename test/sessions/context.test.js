import fc from "fast-check";
import { INTERRUPTION_MARKER } from "../../src/index.ts";
import {
  call,
  eventsOf,
  newSession,
  newWorld,
  result,
  returned,
  said,
  text,
} from "../support/library.js";
import { anyMessage, expectPaired } from "./support/conversations.js";

test("results follow their calls in the calls' order, wherever they were recorded", async () => {
  const { session } = await newSession();
  await session.record("go", [
    said([call("a"), call("b"), call("lost")]),
    returned(result("b", "B"), result("stray")),
    said("Waiting."),
    returned(result("a", "A")),
  ]);
  expect(session.read().context().slice(2)).toEqual([
    returned(
      result("a", "A"),
      result("b", "B"),
      expect.objectContaining({ id: "lost", is_error: true }),
    ),
    said([text("Waiting.")]),
  ]);
});

test("calls are paired after any turns, interruptions, compactions and forks", async () => {
  const { sessions } = newWorld().open();
  const step = fc.record({
    messages: fc.array(anyMessage, { maxLength: 5 }),
    ending: fc.constantFrom("complete", "interrupt"),
    compacts: fc.constantFrom("never", "never", "during", "after"),
    forks: fc.boolean(),
    point: fc.nat(),
  });

  const check = async (steps) => {
    let session = await sessions.create();
    const inspect = () => {
      const context = session.read().context();
      expectPaired(context);
      expect(JSON.stringify(context)).not.toMatch(new RegExp(`private|${INTERRUPTION_MARKER}`));
    };
    for (const { messages, ending, compacts, forks, point } of steps) {
      const compact = () => {
        const { context_from, next_seq } = session.read().state.progress;
        return session.compact("Summary", context_from + (point % (next_seq - context_from + 1)));
      };
      const turn = await session.submit("go");
      await turn.append(...messages);
      if (compacts === "during") await compact();
      inspect();
      await turn[ending]();
      if (compacts === "after") await compact();
      inspect();
      if (!forks) continue;
      const fork = await session.fork({ seq: 1 + (point % eventsOf(session).length) });
      await session.close();
      session = await sessions.resume(fork.id);
      inspect();
    }
    const seqs = eventsOf(session).map(({ seq }) => seq);
    expect(seqs).toEqual(seqs.map((_, position) => position + 1));
    await session.close();
  };
  await fc.assert(fc.asyncProperty(fc.array(step, { maxLength: 8 }), check), {
    seed: 1,
    numRuns: 30,
  });
});
