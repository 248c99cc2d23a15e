import { contextTokens } from "../../src/agent/tokens.ts";
import { ModelError } from "../../src/index.ts";
import { expectPaired } from "../sessions/support/conversations.js";
import {
  call,
  eventsOf,
  failure,
  FINISH,
  image,
  newSession,
  result,
  returned,
  said,
  text,
  textsOf,
} from "../support/library.js";
import { chat, eventsOfType, sent, SUMMARY, toolTurn, twoFaced } from "./support.js";

let world, reverie, session;
beforeEach(async () => ({ world, reverie, session } = await newSession()));

const run = (model, options, prompt = "now") =>
  reverie.run(session, prompt, { model, contextWindow: 8000, ...options });
const compactions = () => eventsOfType(session, "compaction");
const overflow = (message = "Too long.") =>
  new ModelError("CONTEXT_OVERFLOW", message, { hint: "Less.", dispatched: false });
const step = (count, characters = 3000) => [
  text(`step ${count}. `.padEnd(characters, "s")),
  call(`c${count}`, {}, "nothing"),
];

test("a context within budget is sent whole, and read evidence stays", async () => {
  await chat(session, 10);
  const model = twoFaced();
  await run(model);
  expect(model.requests).toMatchObject([{ messages: { length: 21 } }]);
  expect([compactions(), session.epoch]).toEqual([[], 0]);
});

test("old tool output and images are trimmed first, for good, with no model call", async () => {
  await session.record([text("look"), image(Buffer.from("pixels"))], [said("a cat")]);
  await toolTurn(session, "big", `START${"x".repeat(40_000)}END`);
  const model = twoFaced();
  await run(model);
  await run(model, {}, "again");

  const [first, second] = model.turns;
  expect(model.summaries).toEqual([]);
  expect(sent(first)).toMatch(/look.*\[image\].*STARTx+\\n\[39608 characters.*x+END/);
  expect(second.messages.slice(0, first.messages.length)).toEqual(first.messages);
  expect(compactions().map((event) => JSON.stringify(event).length < 300)).toEqual([true]);
  expect(JSON.stringify(eventsOf(session))).toContain("x".repeat(40_000));
  expect(session.epoch).toBe(1);
});

test("a summary replaces old turns, keeps recent ones, and is counted and reported", async () => {
  await chat(session, 26);
  const [before, progress, model] = [session.read().context(), [], twoFaced()];
  const turn = await run(model, { onProgress: ({ type }) => progress.push(type) });

  const [summary, ...kept] = model.turns[0].messages;
  expect(textsOf([summary])).toEqual([expect.stringMatching(/\nHANDOVER$/)]);
  expect(kept.length).toBeGreaterThan(3);
  expect(kept.slice(0, -1)).toEqual(before.slice(1 - kept.length));
  expect(model.summaries.map(sent)).toEqual([expect.stringContaining("prompt 0.")]);
  expect(model.summaries[0].instructions).toMatch(/Goal[^]*Tasks[^]*Files[^]*Decisions/);
  expect(progress.join()).toBe("message,compacting,compaction,text_delta,message,turn_settled");
  expect([turn.input_tokens, session.read().state.progress.usage.input_tokens]).toEqual([6, 6]);
  expect([...session.read().live()].length).toBeLessThan(25);
  expect(session.epoch).toBe(1);
});

test("a rewind and a fork go behind a compaction, and a redo comes back to it", async () => {
  await chat(session, 26);
  const whole = session.read().context();
  const { events } = await run(twoFaced());
  const compacted = session.read().context();
  const fork = await session.fork({ seq: events[0].seq - 1 });
  expect((await reverie.sessions.read(fork.id)).context()).toEqual(whole);
  await reverie.rewind(session, { only: "conversation" });
  expect(session.read().context()).toEqual(whole);
  await reverie.redo(session);
  expect(session.read().context()).toEqual(compacted);
  expect(compacted.length).toBeLessThan(whole.length);
});

test("a long turn is compacted between its steps, and keeps its prompt but no reasoning", async () => {
  const prompt = [text("Do exactly this."), image(Buffer.from("pixels"))];
  const thought = { type: "reasoning", text: "THOUGHT", signature: "s" };
  const model = twoFaced({
    speak: (_, count) => (count > 14 ? "done" : [thought, ...step(count)]),
  });
  await run(model, {}, prompt);

  expect(compactions().length).toBeGreaterThan(1);
  expect(model.summaries.map(sent).join()).not.toContain("THOUGHT");
  expect(sent(model.summaries[1])).toContain("HANDOVER");
  for (const [index, { messages }] of model.turns.entries()) {
    expectPaired(messages);
    expect(contextTokens(messages)).toBeLessThan(7000);
    expect(messages).toContainEqual({ role: "user", content: prompt });
    const before = model.turns[index - 1]?.messages ?? [];
    if (messages.length > before.length) expect(messages.slice(0, before.length)).toEqual(before);
    else expect(JSON.stringify(messages)).toMatch(new RegExp(`^(?!.*THOUGHT).*step ${index}\\.`));
  }
  expect(session.read().context()[1]).toEqual({ role: "user", content: prompt });
  expect(JSON.stringify(session.read().context())).not.toContain("step 1.");
});

test("a last result that alone overfills the window is cut to fit, not lost", async () => {
  const turn = await session.submit("read");
  await turn.interrupt(said([call("c")]), returned(result("c", `START${"x".repeat(90_000)}END`)));
  const model = twoFaced();
  await run(model);
  expect(sent(model.turns[0])).toMatch(/STARTx{3000}.*END/);
  expect([model.summaries, compactions().length]).toEqual([[], 1]);
});

test("the provider's own count sets off a compaction that the estimate would not", async () => {
  await chat(session, 10);
  const usage = { input_tokens: 7500, output_tokens: 1 };
  await run(twoFaced({ speak: () => [text("ok"), { ...FINISH, usage }] }));
  expect(compactions()).toEqual([]);
  await run(twoFaced());
  await run(twoFaced());
  expect(compactions()).toMatchObject([{ summary: "HANDOVER" }]);
});

test("a speaker's private calls reach neither a summary nor the log", async () => {
  session = await reverie.sessions.create({ mode: "freudian" });
  let steps = 0;
  const speak = ({ recalled }) => {
    if (!recalled.includes("<draft")) return "DRAFT";
    const report = call(`p${++steps}`, { activation: 0.5, note: "SECRET" }, "state_report");
    return steps > 9 ? "done" : [step(steps)[0], report];
  };
  const model = twoFaced({ speak });
  await run(model);
  expect(model.summaries.length).toBeGreaterThan(0);
  expect(JSON.stringify([model.summaries, eventsOf(session)])).not.toMatch(/SECRET|DRAFT/);
  const next = model.turns.find((request) => sent(request).includes("HANDOVER"));
  expect(sent(next)).toContain("SECRET");
  expectPaired(next.messages);
});

describe("an overflow", () => {
  const within = (tokens, message, reply) => (request) => {
    if (contextTokens(request.messages) > tokens) throw overflow(message);
    return reply;
  };

  test.each(["Too long.", "This model's maximum context length is 6000 tokens."])(
    "that says %p is compacted away, whatever window is configured",
    async (message) => {
      await chat(session, 26);
      const [summarise, speak] = [SUMMARY, "ok"].map((reply) => within(6000, message, reply));
      const model = twoFaced({ summarise, speak });
      expect(await run(model, { contextWindow: 128_000 })).toMatchObject({ text: "ok" });
      expect(model.turns).toHaveLength(2);
      expect(compactions()).toMatchObject([{ trigger: "overflow", summary: "HANDOVER" }]);
    },
  );

  test("in the parts' drafts shows them less, and the turn is answered", async () => {
    session = await reverie.sessions.create({ mode: "freudian" });
    await chat(session, 26);
    const [summarise, speak] = [SUMMARY, "ok"].map((reply) => within(6000, undefined, reply));
    const turn = await run(twoFaced({ summarise, speak }), { contextWindow: 128_000 });
    expect([turn.text, world.takeWarnings()]).toEqual(["ok", []]);
  });

  test("is tried again only once, and its prompt spoils no later turn", async () => {
    await chat(session, 10);
    const model = twoFaced({ speak: within(0) });
    await expect(run(model, {}, "doomed")).rejects.toEqual(failure("CONTEXT_OVERFLOW"));
    expect([model.turns.length, model.summaries.length]).toEqual([2, 1]);
    expect(JSON.stringify(session.read().context())).not.toContain("doomed");
  });

  test("that shows a high cost leaves the turn safe to send again", async () => {
    await chat(session, 20, 5000);
    const speak = within(5000, "prompt is too long: 30000 tokens > 5000 maximum", "ok");
    const [model, options] = [twoFaced({ speak }), { contextWindow: 128_000, turnId: "job" }];
    await expect(run(model, options)).rejects.toEqual(failure("UNSAFE"));
    expect(model.summaries).toEqual([]);
    expect(await run(model, { ...options, confirmCost: async () => true })).toMatchObject({
      text: "ok",
    });
  });
});

describe("a history far larger than the window", () => {
  beforeEach(() => chat(session, 8, 16_000));

  test.each([undefined, async () => false])("is refused unrecorded by %p", async (confirmCost) => {
    const [before, model] = [eventsOf(session), twoFaced()];
    await expect(run(model, { confirmCost })).rejects.toMatchObject({
      kind: "refused",
      hint: expect.stringContaining("reverie compact"),
    });
    expect([eventsOf(session), model.requests]).toEqual([before, []]);
  });

  test("is interrupted, not refused, by an abort at the question", async () => {
    for (const start of [
      run,
      (model, options) => reverie.compact(session, { model, ...options }),
    ]) {
      const cancel = new AbortController();
      const confirmCost = async () => (cancel.abort(), false);
      const options = { contextWindow: 8000, signal: cancel.signal, confirmCost };
      await expect(start(twoFaced(), options)).rejects.toEqual(failure("INTERRUPTED"));
    }
  });

  test("is summarised in pieces that fit and miss nothing, at the cost that was agreed", async () => {
    const asked = [];
    const model = twoFaced({ summarise: (_, count) => `piece ${count}.` });
    await run(model, { confirmCost: async (cost) => asked.push(cost) > 0 });
    const { summaries } = model;
    expect(asked).toEqual([{ calls: summaries.length, tokens: expect.any(Number) }]);
    expect(summaries.filter(({ messages }) => contextTokens(messages) > 7000)).toEqual([]);
    expect(
      summaries
        .map(sent)
        .join()
        .match(/answer \d/g).length,
    ).toBeGreaterThanOrEqual(7);
    expect(sent(summaries[3])).toContain("piece 3.");
    expect(compactions()).toMatchObject([{ summary: `piece ${summaries.length}.` }]);
  });

  test("does not keep a finished turn from being repeated", async () => {
    await session.record("now", [said("stored")], { turnId: "job" });
    expect(await run(twoFaced(), { turnId: "job" })).toMatchObject({ reused: true });
  });
});

describe("an unusable summary", () => {
  test("changes nothing, and a context that still fits the window is sent whole", async () => {
    await chat(session, 23);
    const [before, model] = [session.read().context(), twoFaced({ summarise: () => " " })];
    await run(model);
    expect(model.turns[0].messages.slice(0, -1)).toEqual(before);
    expect([compactions(), session.epoch]).toEqual([[], 0]);
    expect(world.takeWarnings()).toEqual([expect.stringContaining("nothing was compacted")]);
  });

  test("leaves the session usable, and is paid for ever more rarely", async () => {
    await chat(session, 28);
    const speak = (_, count) => (count < 6 ? step(count, 500) : "ok");
    const model = twoFaced({ summarise: () => "<analysis>Hm.</analysis>", speak });
    const paid = [];
    for (let turn = 0; turn < 7; turn++) {
      await run(model);
      paid.push(model.summaries.length);
    }
    expect(paid).toEqual([1, 1, 2, 2, 2, 2, 3]);
    expect(model.turns.filter(({ messages }) => contextTokens(messages) > 8000)).toEqual([]);
    expect(session.epoch).toBeGreaterThan(0);
    expect(world.takeWarnings()).toContainEqual(expect.stringContaining("left out"));
  });
});

test("an interruption during the summary leaves the context whole and the turn repeatable", async () => {
  await chat(session, 26);
  const cancel = new AbortController();
  const model = twoFaced({ summarise: () => (cancel.abort(), "Half a summ") });
  const options = { turnId: "job", signal: cancel.signal };
  await expect(run(model, options)).rejects.toEqual(failure("INTERRUPTED"));
  expect([compactions(), model.turns, session.read().pending]).toEqual([[], [], undefined]);
  await run(twoFaced(), { turnId: "job" });
  expect(textsOf(session.read().context()).join()).toMatch(/HANDOVER.*a,now,ok$/s);
});
