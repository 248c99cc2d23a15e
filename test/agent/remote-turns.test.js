import { connectModel, INTERRUPTION_MARKER } from "../../src/index.ts";
import { call, eventsOf, failure, newSession, said, text } from "../support/library.js";
import { startWireServer } from "../support/wire-server.js";

const busy = (seconds = "0") => ({ status: 429, headers: { "retry-after": seconds } });

describe.each(["openai", "anthropic"])("a turn over %s", (provider) => {
  let server, reverie, session, model;
  beforeEach(async () => {
    server = await startWireServer();
    ({ reverie, session } = await newSession());
    model = await connectModel({
      provider,
      model: "m",
      baseUrl: `${server.url}/v1`,
      maxRetries: 2,
    });
  });
  afterEach(() => server.close());

  const run = (options) => reverie.run(session, "question", { model, turnId: "job", ...options });
  const lastRequest = () => JSON.stringify(server.requests.at(-1).body);

  test("is retried after a refusal, and recorded once with its usage", async () => {
    server.script(busy(), { text: "The answer", usage: { input: 7, cacheRead: 100, output: 3 } });
    const kinds = [];
    const result = await run({ onProgress: ({ type }) => kinds.push(type) });

    expect(result).toMatchObject({ text: "The answer", input_tokens: 107, output_tokens: 3 });
    expect(kinds).toEqual([
      "message",
      "retry",
      "text_delta",
      "text_delta",
      "message",
      "turn_settled",
    ]);
    expect(eventsOf(session)[1]).toMatchObject({
      provider,
      model: "m",
      usage: { cache_read_tokens: 100 },
    });
    expect(await run()).toEqual({ ...result, reused: true });
    expect(server.requests).toHaveLength(2);
  });

  test.each([
    ["the key was refused", [{ status: 401 }]],
    ["every retry was refused", [busy(), busy(), busy()]],
  ])("can be finished under its id after %s", async (_, steps) => {
    server.script(...steps);
    await expect(run()).rejects.toEqual(failure("PROVIDER"));
    expect(await run()).toMatchObject({ text: "ok", reused: false });
    expect(server.requests).toHaveLength(steps.length + 1);
    expect(lastRequest().match(/question/g)).toHaveLength(1);
  });

  test("can be finished after it was cancelled while waiting to retry", async () => {
    server.script(busy("60"));
    const cancel = new AbortController();
    const onProgress = ({ type }) => type === "retry" && setImmediate(() => cancel.abort());
    await expect(run({ signal: cancel.signal, onProgress })).rejects.toEqual(
      failure("INTERRUPTED"),
    );
    expect(await run()).toMatchObject({ text: "ok" });
  });

  test.each([
    ["the stream was cut", [{ text: "unfinished", cut: true }]],
    ["the stream just ended", [{ text: "unfinished", end: true }]],
    ["a retry's connection broke", [busy(), { reset: true }]],
  ])("is not sent again after %s, but the session goes on", async (_, steps) => {
    server.script(...steps);
    await expect(run()).rejects.toEqual(failure("PROVIDER"));
    await expect(run()).rejects.toEqual(failure("TURN_DISPATCHED"));
    expect(server.requests).toHaveLength(steps.length);
    expect(eventsOf(session).at(-1).marker).toBe(INTERRUPTION_MARKER);

    expect(await run({ turnId: "next" })).toMatchObject({ text: "ok" });
    expect(lastRequest()).not.toMatch(/unfinished|Turn interrupted/);
  });

  test("that is cancelled mid-stream drops the connection and keeps what was said", async () => {
    server.script({ text: "Half", hang: true });
    const cancel = new AbortController();
    const onProgress = ({ type }) => type === "text_delta" && cancel.abort();
    await expect(run({ signal: cancel.signal, onProgress })).rejects.toEqual(
      failure("INTERRUPTED"),
    );
    await server.drained();
    expect(eventsOf(session).slice(1)).toMatchObject([
      { content: [text("Half")], partial: true },
      { dispatched: true },
    ]);
  });

  test("is accepted after an unanswered tool call, odd text and notes", async () => {
    await reverie.memory.add("Use tabs.");
    await (await session.submit("lone \ud800 and \0")).interrupt(said([call("c")]));
    expect(await run()).toMatchObject({ text: "ok" });
    expect(lastRequest()).toContain("Use tabs.");
  });
});
