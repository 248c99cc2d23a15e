import fs from "node:fs";
import { demoModel, INTERRUPTION_MARKER, ModelError } from "../../src/index.ts";
import {
  answering,
  eventsOf,
  failure,
  FINISH,
  modelOf,
  newSession,
  text,
  textsOf,
} from "../support/library.js";

const RETRY = { type: "retry", reason: "Busy.", delayMs: 0 };
const never = () => new Promise(() => {});

/** A model that yields `steps`, calling those that are functions and throwing those that are errors. */
const scripted = (...steps) =>
  modelOf(async function* () {
    for (const step of steps) {
      if (step instanceof Error) throw step;
      if (typeof step === "function") await step();
      else yield step;
    }
  });

let reverie, session, cancel;
beforeEach(async () => {
  ({ reverie, session } = await newSession({ settings: { effort: "high" } }));
  cancel = new AbortController();
});
afterEach(() => jest.restoreAllMocks());

const run = (model, options) =>
  reverie.run(session, "question", { model, signal: cancel.signal, ...options });
const abort = () => cancel.abort();
const ending = () => eventsOf(session).at(-1);

describe("an answer", () => {
  test("streams, and is stored with its usage and its private reasoning", async () => {
    const model = scripted({ type: "reasoning", text: "secret" }, text("Hel"), text("lo"), FINISH);
    const progress = [];
    const result = await run(model, {
      instructions: "Be brief.",
      onProgress: (step) => progress.push(step),
    });

    expect(model.requests).toMatchObject([{ instructions: "Be brief.", effort: "high" }]);
    expect(result).toMatchObject({
      session: session.id,
      node_id: ending().node_id,
      speaker: "reverie",
      text: "Hello",
      input_tokens: 3,
      output_tokens: 2,
      limited: false,
      response_outcome: "text",
      reused: false,
    });
    const deltas = ["Hel", "lo"].map((piece) => ({ type: "text_delta", text: piece }));
    expect(progress).toEqual(result.events.toSpliced(1, 0, ...deltas));
    expect(JSON.stringify(result)).not.toContain("secret");
    expect(textsOf(eventsOf(session))).toEqual(["question", "secret", "Hello"]);
    expect(session.summary().usage).toMatchObject(FINISH.usage);
  });

  test("is given again for the same turn id, with no call to the model", async () => {
    const model = scripted({ ...FINISH, truncated: true });
    const first = await run(model, { turnId: "job" });
    expect(first).toMatchObject({
      limited: true,
      limit_reasons: ["output-tokens"],
      response_outcome: "empty",
    });
    expect(await run(model, { turnId: "job" })).toEqual({ ...first, reused: true });
    expect(model.requests).toHaveLength(1);
  });

  test("from the demo is always the same, and says how to choose a real model", async () => {
    const { text: answer } = await run(demoModel);
    expect(answer).toMatch(/^\[demo\] You said: question[^]*--provider/);
    expect(
      (await reverie.run(await reverie.sessions.create(), "question", { model: demoModel })).text,
    ).toBe(answer);
    expect((await run(demoModel)).text).toContain("2 earlier messages");
  });
});

describe("a model that fails", () => {
  const refusal = new ModelError("PROVIDER", "No.", { hint: "Wait.", dispatched: false });
  const throwsAtOnce = () => {
    throw new Error("boom");
  };

  test.each([
    ["throws", scripted(new Error("boom")), "boom", true],
    ["throws before it returns a stream", modelOf(throwsAtOnce), "boom", true],
    ["stops without finishing", scripted(text("half")), "before it was whole", true],
    ["refuses", scripted(refusal), "No.", false],
    ["refuses after it has spoken", scripted(text("half"), refusal), "No.", true],
    ["fails after a retry", scripted(RETRY, { type: "resend" }, new Error("boom")), "boom", true],
    [
      "fails after a retry that it sent unannounced",
      scripted(RETRY, new Error("boom")),
      "boom",
      true,
    ],
  ])(
    "and %s leaves an interrupted turn, and a session that goes on",
    async (_, model, words, dispatched) => {
      await expect(run(model)).rejects.toEqual(failure("PROVIDER", words));
      expect(ending()).toMatchObject({ marker: INTERRUPTION_MARKER, dispatched });

      const next = answering("fine");
      await run(next);
      expect(textsOf(next.requests[0].messages)).toEqual(["question", "question"]);
    },
  );

  test("to count its tokens still has its words kept, and its turn settled", async () => {
    const model = scripted(text("words"), {
      type: "finish",
      usage: { input_tokens: NaN, output_tokens: 1 },
    });
    await expect(run(model)).rejects.toEqual(failure("INVALID_INPUT", "usage"));
    expect(eventsOf(session).slice(1)).toMatchObject([
      { content: [text("words")] },
      { settlement: "interrupted" },
    ]);
  });

  test("to have a name is never called", async () => {
    const model = { ...answering("ok"), name: "" };
    await expect(run(model)).rejects.toEqual(failure("INVALID_INPUT", "model"));
    expect([model.requests, ending().dispatched]).toEqual([[], false]);
  });
});

describe("cancelling", () => {
  test("before the call leaves a turn that can be tried again", async () => {
    const model = answering("ok");
    abort();
    await expect(run(model, { turnId: "job" })).rejects.toEqual(failure("INTERRUPTED"));
    expect(model.requests).toEqual([]);
    expect(await run(model, { turnId: "job", signal: undefined })).toMatchObject({ text: "ok" });
  });

  test.each([
    ["hangs", never],
    ["goes on talking", text("")],
  ])("ends the turn although the model %s", async (_, step) => {
    await expect(run(scripted(text("half"), abort, step, never))).rejects.toEqual(
      failure("INTERRUPTED"),
    );
    expect(eventsOf(session).slice(1)).toMatchObject([
      { content: [text("half")], partial: true },
      { marker: INTERRUPTION_MARKER, dispatched: true },
    ]);
  });

  test("on hearing of a refusal leaves the turn undispatched", async () => {
    const onProgress = ({ type }) => type === "retry" && abort();
    await expect(run(scripted(RETRY, never), { onProgress })).rejects.toMatchObject({
      code: "INTERRUPTED",
      dispatched: false,
    });
    expect(ending().dispatched).toBe(false);
  });

  test("loses to an answer that finishes, which then has no marker", async () => {
    expect(await run(scripted(text("whole"), abort, FINISH))).toMatchObject({ text: "whole" });
    expect(ending().settlement).toBe("completed");
    expect(ending()).not.toHaveProperty("marker");
  });

  test("is what closing the session does to a turn in progress", async () => {
    const running = run(scripted(text("half"), () => void session.close(), never));
    await expect(running).rejects.toEqual(failure("INTERRUPTED"));
    await session.close();
    expect(eventsOf(session).slice(1)).toMatchObject([
      { partial: true },
      { settlement: "interrupted" },
    ]);
  });
});

test("a listener's own error is not blamed on the model", async () => {
  const error = new Error("The screen is gone");
  const onProgress = ({ type }) => {
    if (type === "text_delta") throw error;
  };
  await expect(run(answering("half"), { onProgress })).rejects.toBe(error);
  expect(eventsOf(session).slice(1)).toMatchObject([{ partial: true }, { dispatched: true }]);
});

test("a disk that fills mid-turn is named, and the session goes on once there is room", async () => {
  const fill = () =>
    jest.spyOn(fs, "writeSync").mockImplementation(() => {
      throw Object.assign(new Error("No space"), { code: "ENOSPC", errno: -28 });
    });
  await expect(run(scripted(text("lost"), fill, FINISH))).rejects.toEqual(failure("DISK_FULL"));
  jest.restoreAllMocks();

  await run(answering("kept"));
  expect(session.read().turns().items).toMatchObject([
    { settlement: "completed" },
    { settlement: "interrupted" },
  ]);
});
