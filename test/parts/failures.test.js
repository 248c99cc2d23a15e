import { eventsOf, failure, FINISH, textsOf } from "../support/library.js";
import { floorOf, newStage, refused, report, send, use } from "./support.js";

let world, reverie, session, turn, types, cancel;
beforeEach(async () => {
  ({ world, reverie, session, turn, types } = await newStage());
  cancel = new AbortController();
});

const abort = () => cancel.abort();
const job = (script, options) => turn(script, { turnId: "job", ...options });
const interrupted = (script, options) =>
  expect(job(script, { signal: cancel.signal, ...options })).rejects.toEqual(
    failure("INTERRUPTED"),
  );
const ending = () => eventsOf(session).at(-1);
const activations = () => reverie.memory.parts.list("freudian").map((part) => part.activation);
const failing = (...errors) =>
  Object.fromEntries(
    ["Desire", "Reality", "Standards"].map((name, at) => [`${name} drafts`, [[errors[at]]]]),
  );

describe("a part that fails", () => {
  test("is named in the trace and passed over, and its calls are not run", async () => {
    const result = await turn({
      "Desire drafts": [["Half", report(1), new Error("Lost.")]],
      "Reality drafts": [["Hm.", send("Desire", "Are you there?")]],
    });
    expect(floorOf(result)).toBe("Reality: mode-authored-order");
    expect(result.events[1]).toMatchObject({ type: "deliberated", calls: 3, failed: ["Desire"] });
    expect(result.limited).toBe(false);
    expect(activations()).toEqual([0, 0, 0]);
    expect(world.takeWarnings()).toEqual([expect.stringContaining("Lost.")]);
  });

  test("to reply leaves the speaker to answer, and only the user hears why", async () => {
    const { model, text } = await turn({
      "Desire speaks": [[send("Reality", "Well?")], ["Alone, then."]],
      "Reality replies": [[refused(true, "Bad request: QUOTED")]],
    });
    expect(text).toBe("Alone, then.");
    expect(model.resultsFor("Desire speaks")).toMatchObject([
      { is_error: true, output: "Reality did not reply." },
    ]);
    expect(world.takeWarnings()).toEqual([expect.stringContaining("QUOTED")]);
  });

  test("to count its tokens does not spoil the totals", async () => {
    const miscounted = { ...FINISH, usage: { input_tokens: NaN, output_tokens: -1 } };
    const result = await turn({ "Standards drafts": [["Hm.", miscounted]] });
    expect(result).toMatchObject({ input_tokens: 9, output_tokens: 6 });
    expect(session.summary().usage).toMatchObject({ input_tokens: 9, output_tokens: 6 });
    expect(world.takeWarnings()).toEqual([expect.stringContaining("usage")]);
  });
});

describe("when every part fails", () => {
  test("and no request went out, the turn can be sent again", async () => {
    const script = failing(refused(false), refused(false), refused(false));
    await expect(job(script)).rejects.toEqual(failure("PROVIDER"));
    expect(ending()).toMatchObject({ settlement: "interrupted", dispatched: false });
    expect(await job()).toMatchObject({ text: "Desire speaks", reused: false });
    expect(textsOf(session.read().context())).toEqual(["question", "Desire speaks"]);
  });

  test("and even one request went out, it cannot", async () => {
    const script = failing(refused(false), refused(true), refused(false));
    await expect(job(script)).rejects.toEqual(failure("PROVIDER"));
    await expect(job()).rejects.toEqual(failure("TURN_DISPATCHED"));
  });
});

test("a turn whose speaker is refused keeps what the drafts cost, and is not repeated", async () => {
  await expect(job({ "Desire speaks": [[refused(false)]] })).rejects.toEqual(failure("PROVIDER"));
  expect(session.summary().usage.input_tokens).toBe(9);
  await expect(job()).rejects.toEqual(failure("TURN_DISPATCHED"));
});

describe("an interruption", () => {
  test("before any request leaves the turn free to be sent again", async () => {
    abort();
    await interrupted();
    expect(await job()).toMatchObject({ text: "Desire speaks" });
  });

  test("in a round runs no tool, asks nobody else and chooses no speaker", async () => {
    const script = { "Desire drafts": [["Go.", report(1)]], "Reality drafts": [[abort, "Half"]] };
    await interrupted(script, { maxParallel: 1 });
    expect(types()).toEqual(["message", "deliberated", "turn_settled"]);
    expect(activations()).toEqual([0, 0, 0]);
    expect(session.summary().usage.input_tokens).toBe(3);
    await expect(job()).rejects.toEqual(failure("TURN_DISPATCHED"));
  });

  test("is reported as one, although a part failed before it", async () => {
    const script = { "Desire drafts": [[refused(true)]], "Reality drafts": [[abort, "Half"]] };
    await interrupted(script, { maxParallel: 1 });
    expect(ending()).toMatchObject({ settlement: "interrupted", dispatched: true });
  });

  test("of the answer keeps its start for people, and makes nobody the last speaker", async () => {
    await interrupted({ "Reality speaks": [["Half", abort, ""]] }, { to: "Reality" });
    expect(eventsOf(session).at(-2)).toMatchObject({ speaker: "Reality", partial: true });
    const next = await turn();
    expect(floorOf(next)).toBe("Desire: mode-authored-order");
    expect(next.model.shown("Half")).toEqual([]);
  });

  test("of a consultation runs none of the speaker's later calls", async () => {
    await interrupted({
      "Desire speaks": [[send("Reality", "Well?"), report(1)]],
      "Reality replies": [[abort, "Half"]],
    });
    expect(activations()).toEqual([0, 0, 0]);
    expect(
      session
        .read()
        .context()
        .map(({ role }) => role),
    ).toEqual(["user"]);
  });

  test("between public calls leaves each of them with a result", async () => {
    const on = await reverie.sessions.create({ mode: "solo" });
    const calls = ["Tabs here", "Deploy on Fridays"].map((content) => use("remember", { content }));
    const onProgress = ({ type }) => type === "proposed" && abort();
    await interrupted({ "reverie speaks": [calls] }, { on, onProgress });
    expect(reverie.memory.candidates.count()).toBe(1);
    expect(on.read().context().at(-1).content).toMatchObject([
      { id: calls[0].id, is_error: false },
      { id: calls[1].id, is_error: true },
    ]);
  });
});
