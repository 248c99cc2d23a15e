import { newStage, use } from "./support.js";

const FACT = "Deploys go through the canary cluster";
const remember = (fields) => use("remember", { content: FACT, ...fields });

describe.each([
  ["solo", "reverie speaks"],
  ["freudian", "Reality drafts"],
  ["freudian", "Desire speaks"],
])("in the mode %s, when %s", (mode, cue) => {
  let reverie, session, turn, memory;
  beforeEach(async () => {
    ({ reverie, session, turn } = await newStage(mode));
    ({ memory } = reverie);
  });

  /** What the model is told of its call. */
  async function call(options, fields) {
    const { model } = await turn({ [cue]: [[remember(fields)]] }, options);
    return model.resultsFor(cue).at(-1);
  }
  async function isRecalled() {
    const on = await reverie.sessions.create({ mode });
    const { model } = await turn({}, { on, prompt: "How do deploys go?" });
    return model.shown("canary").length > 0;
  }

  test("a note waits for review, unseen by any model until it is approved", async () => {
    expect(await call({ turnId: "job" })).toMatchObject({ is_error: false });
    const { items } = memory.candidates.list();
    const origin = { session: session.id, turn_id: "job" };
    expect(items).toMatchObject([{ content: FACT, scope: "project", origin }]);
    expect(memory.list().items).toEqual([]);
    expect(await isRecalled()).toBe(false);

    await memory.candidates.approve(items[0].id);
    expect(memory.list().items).toMatchObject([{ source: { kind: "model", ...origin } }]);
    expect(await isRecalled()).toBe(true);
  });

  test("a note that waits or was rejected is not proposed again", async () => {
    await call();
    expect((await call()).output).toContain("already waits");
    await memory.candidates.reject(memory.candidates.list().items[0].id);
    const on = await reverie.sessions.create({ mode });
    expect((await call({ on, writeMode: "automatic" })).output).toContain("rejected");
    expect([memory.candidates.count(), memory.list().items]).toEqual([0, []]);
  });

  test("`automatic` saves a note at once, in its scope, and only once", async () => {
    expect((await call({ writeMode: "automatic" }, { type: "user" })).output).toBe("Saved.");
    expect((await call({ writeMode: "automatic" })).output).toContain("already says so");
    expect(memory.list().items).toMatchObject([{ content: FACT, scope: "user" }]);
    expect(memory.candidates.count()).toBe(0);
  });

  test("`off` refuses a shared note", async () => {
    expect((await call({ writeMode: "off" }, { type: "project" })).is_error).toBe(true);
    expect([memory.candidates.count(), memory.list().items]).toEqual([0, []]);
  });
});

test("a part's proposal stays out of the conversation, and out of its own history", async () => {
  const { turn } = await newStage();
  const { events } = await turn({ "Desire speaks": [[remember()]] });
  expect(events).toContainEqual(expect.objectContaining({ type: "proposed", merged: false }));
  expect((await turn()).model.shown("canary")).toEqual([]);
});

test("under `off`, solo is offered no tool and a part keeps only private notes", async () => {
  const { reverie, turn } = await newStage();
  await turn({ "Reality drafts": [[remember()]] }, { writeMode: "off" });
  expect(reverie.memory.parts.notes("Reality")).toContainEqual(
    expect.objectContaining({ type: "private", content: FACT }),
  );
  const on = await reverie.sessions.create({ mode: "solo" });
  expect((await turn({}, { on, writeMode: "off" })).model.requests[0].tools).toEqual([]);
});

test("an answer given beside the last call stands if nothing follows it", async () => {
  const { turn } = await newStage("solo");
  const result = await turn({ "reverie speaks": [["Noted.", remember()], []] });
  expect(result).toMatchObject({ text: "Noted.", response_outcome: "text", input_tokens: 6 });
});
