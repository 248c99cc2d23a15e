import fc from "fast-check";
import { messageTokens } from "../../src/agent/tokens.ts";
import { fitToBudget } from "../../src/agent/window.ts";
import { buildContext } from "../../src/sessions/context.ts";
import { anyMessage, expectPaired } from "../sessions/support/conversations.js";
import {
  answering,
  call,
  eventsOf,
  failure,
  newSession,
  result,
  returned,
  said,
  text,
} from "../support/library.js";

const user = (words) => ({ role: "user", content: [text(words)] });
const contextOf = (messages) =>
  buildContext(messages.map((message) => ({ type: "message", ...message })));
const tokensOf = (messages) => messages.reduce((sum, message) => sum + messageTokens(message), 0);
const history = fc.array(anyMessage, { maxLength: 60, size: "max" });
/** Enough for the line that says that something is left out. */
const NOTICE_TOKENS = 30;

test("a fitted context is paired, ends with the prompt, and fits whenever the prompt does", () => {
  const check = (messages, promptSize, spare) => {
    const prompt = user("p".repeat(promptSize + 1));
    const context = contextOf([...messages, prompt]);
    const before = JSON.stringify(context);
    const budget = messageTokens(prompt) + NOTICE_TOKENS + spare;
    const fitted = fitToBudget(context, budget).messages;

    expectPaired(fitted);
    expect(fitted.at(-1)).toEqual(prompt);
    expect(tokensOf(fitted)).toBeLessThanOrEqual(budget);
    expect(JSON.stringify(context)).toBe(before);
    if (tokensOf(context) <= budget) expect(fitted).toEqual(context);
  };
  fc.assert(fc.property(history, fc.nat(20_000), fc.nat(10_000), check), { seed: 1, numRuns: 400 });
});

test("the last prompt and the calls after it stay, however small the budget", () => {
  const check = (messages, budget) => {
    const turn = [user("now"), said([call("z")]), returned(result("z"))];
    const fitted = fitToBudget(contextOf([...messages, ...turn]), budget).messages;
    expectPaired(fitted);
    expect(fitted.slice(-3)).toEqual(turn);
  };
  fc.assert(fc.property(history, fc.integer({ min: -10, max: 2000 }), check), {
    seed: 1,
    numRuns: 100,
  });
});

test("old tool output is shortened before any message is left out", () => {
  const context = [
    user("go"),
    said([call("c")]),
    returned(result("c", "x".repeat(9000))),
    user("next"),
  ];
  expect(fitToBudget(context, 500)).toMatchObject({ shortened: 1, omitted: 0 });
});

test("a prompt that no window could hold is refused before it is recorded", async () => {
  const { reverie, session } = await newSession();
  const options = { model: answering("ok"), contextWindow: 1000 };
  await expect(reverie.run(session, "x".repeat(5000), options)).rejects.toEqual(
    failure("TOO_LARGE"),
  );
  expect([eventsOf(session), options.model.requests]).toEqual([[], []]);
});
