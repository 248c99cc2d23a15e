import { Hooks } from "../../src/index.ts";
import { call, newSession } from "../support/library.js";
import { chat, eventsOfType, sent, twoFaced } from "./support.js";

const fetching = (output) => ({
  name: "fetch",
  description: "Fetches.",
  inputSchema: { type: "object" },
  readOnly: true,
  run: () => output,
});

/** A turn whose one call overfills the window, and during which the user says `queued`. */
async function crowdedTurn(queued, options) {
  const { world, reverie, session } = await newSession();
  await chat(session, 9);
  const model = twoFaced({ speak: (_, step) => (step === 1 ? [call("c1", {}, "fetch")] : "ok") });
  const output = `${"word ".repeat(190)}MIDDLE${" word".repeat(190)}`;
  await reverie.run(session, "THE TASK", {
    model,
    tools: [fetching(output)],
    contextWindow: 4096,
    takeMessages: () => queued.splice(0),
    ...options,
  });
  return { world, session, model, last: model.turns.at(-1) };
}

test("a summary in mid-turn keeps the prompt, the unseen result and all that was queued", async () => {
  const long = `FIRST ${"please ".repeat(350)}`;
  const { session, last } = await crowdedTurn([long, "SECOND", "THIRD"]);
  expect(eventsOfType(session, "compaction")).toMatchObject([{ summary: "HANDOVER" }]);
  for (const messages of [last.messages, session.read().context()])
    expect(sent({ messages })).toMatch(/THE TASK.*tool_call.*MIDDLE.*FIRST.*SECOND.*THIRD/);
});

test("a context that is cut to fit keeps the turn's prompt, not just the queued message", async () => {
  const hooks = new Hooks({ PreCompact: [{ command: "exit 2" }] });
  const { world, last } = await crowdedTurn([`ALSO ${"please ".repeat(1100)}`], { hooks });
  expect(sent(last)).toMatch(/left out here.*THE TASK.*tool_call.*tool_result.*ALSO/);
  expect(world.takeWarnings()).toContainEqual(expect.stringContaining("blocked the summary"));
});
