import { execFile } from "node:child_process";
import { join } from "node:path";
import { inspect, promisify } from "node:util";
import { build } from "esbuild";
import fc from "fast-check";
import { resolveEndpoint } from "../../src/agent/providers/endpoint.ts";
import { connectModel } from "../../src/agent/providers/remote.ts";
import { scratchFolder } from "../support/scratch.js";
import { startWireServer } from "../support/wire-server.js";

const KEY = "test-key-0123456789";
const PNG = Buffer.from("\x89PNG\r\n\x1a\n and some pixels", "latin1").toString("base64");
const AT_ONCE = { "retry-after": "0" };

const text = (content) => ({ type: "text", text: content });
const image = (data, media_type = "image/png") => ({ type: "image", media_type, data });
const call = (id, name = "read", input = {}) => ({ type: "tool_call", id, name, input });
const result = (id, output, is_error = false) => ({ type: "tool_result", id, output, is_error });
const user = (...content) => ({ role: "user", content });
const assistant = (...content) => ({ role: "assistant", content });
const tool = (...content) => ({ role: "tool", content });

let server;
beforeEach(async () => (server = await startWireServer()));
afterEach(() => server.close());

const lastBody = () => server.requests.at(-1).body;

/** Streams one answer to its end or its error. `onOutput` sees each output as it arrives. */
async function converse(provider, { options, onOutput, ...request } = {}) {
  const baseUrl = `${server.url}/v1`;
  const model = await connectModel({ provider, model: "m", baseUrl, apiKey: KEY, ...options });
  const stream = model.stream({
    instructions: "Be brief.",
    messages: [user(text("hi"))],
    ...request,
  });
  const outputs = [];
  let error;
  try {
    for await (const output of stream) {
      outputs.push(output);
      await onOutput?.(output);
    }
  } catch (thrown) {
    error = thrown;
  }
  const all = (type) => outputs.filter((output) => output.type === type);
  const joined = (type) =>
    all(type)
      .map((output) => output.text)
      .join("");
  return {
    error,
    text: joined("text"),
    reasoning: joined("reasoning"),
    retries: all("retry"),
    finish: all("finish")[0],
  };
}

describe.each([
  {
    provider: "openai",
    vendorUrl: "https://api.openai.com/v1",
    keyVariable: "OPENAI_API_KEY",
    keyHeader: { authorization: `Bearer ${KEY}` },
    stops: { limit: "length", filtered: "content_filter" },
  },
  {
    provider: "anthropic",
    vendorUrl: "https://api.anthropic.com/v1",
    keyVariable: "ANTHROPIC_API_KEY",
    keyHeader: { "x-api-key": KEY },
    stops: { limit: "max_tokens", filtered: "refusal" },
  },
])("$provider", ({ provider, vendorUrl, keyVariable, keyHeader, stops }) => {
  const ask = (request) => converse(provider, request);

  describe("connecting", () => {
    test("the default address is the vendor's", () => {
      expect(resolveEndpoint({ provider, apiKey: KEY }).baseUrl).toBe(vendorUrl);
    });

    test("makes no request", async () => {
      const model = await connectModel({ provider, model: "m", baseUrl: server.url });
      expect(model).toMatchObject({ provider, name: "m" });
      expect(server.requests).toEqual([]);
    });

    test.each([
      ["no key for the vendor", {}, keyVariable],
      ["a blank key for the vendor", { baseUrl: `${vendorUrl}/`, apiKey: " " }, keyVariable],
      ["a key with a line break", { apiKey: "hunter2\nmore" }, keyVariable],
      ["a key in curly quotes", { apiKey: "“hunter2”" }, keyVariable],
      ["a URL without a scheme", { baseUrl: "localhost:8080" }, "base_url"],
      ["a broken URL", { baseUrl: "http://me:hunter2@" }, "base_url"],
      ["plain HTTP to the vendor", { baseUrl: vendorUrl.replace("s:", ":"), apiKey: KEY }, "https"],
      ["no model", { model: "", apiKey: KEY }, "--model"],
    ])("%s is bad configuration", async (_, options, hint) => {
      const error = await connectModel({ provider, model: "m", ...options }).catch((e) => e);
      expect(error).toMatchObject({ code: "INVALID_CONFIG", hint: expect.stringContaining(hint) });
      expect(inspect(error)).not.toContain("hunter2");
    });

    test("a process takes nothing from its environment, prints nothing and exits", async () => {
      const outfile = join(scratchFolder(), "client.cjs");
      const contents = `
        import { connectModel } from "./src/agent/providers/remote.ts";
        const messages = [{ role: "user", content: [{ type: "text", text: "hi" }] }];
        const options = { provider: "${provider}", baseUrl: "${server.url}/v1" };
        // The SDK has a warning for this model, whose output limit it must lower.
        connectModel({ ...options, model: "claude-3-haiku" }).then(async (model) => {
          for (let turn = 0; turn < 3; turn++) {
            try { for await (const _ of model.stream({ instructions: "", messages })); } catch {}
          }
        });`;
      const stdin = { contents, resolveDir: process.cwd() };
      await build({ stdin, outfile, bundle: true, platform: "node", logLevel: "silent" });
      const env = { HOME: scratchFolder(), [keyVariable]: KEY, ANTHROPIC_AUTH_TOKEN: KEY };
      env.OPENAI_BASE_URL = env.ANTHROPIC_BASE_URL = `${server.url}/elsewhere`;
      server.script({ text: "ok" }, { status: 500 }, { text: "o", cut: true });

      const printed = await promisify(execFile)(process.execPath, [outfile], { env });

      expect(printed).toEqual({ stdout: "", stderr: "" });
      expect(server.requests).toHaveLength(3);
      expect(JSON.stringify(server.requests)).not.toMatch(/elsewhere|authorization|x-api-key/);
    });
  });

  describe("answers", () => {
    test("stream reasoning and text, and count cached tokens as input", async () => {
      const usage = { input: 7, cacheRead: 100, cacheWrite: 20, output: 3 };
      server.script({ reasoning: "Let me see.", text: "Grüße aus 東京 🙂", usage });
      expect(await ask()).toMatchObject({
        error: undefined,
        reasoning: "Let me see.",
        text: "Grüße aus 東京 🙂",
        finish: { usage: { input_tokens: 127, output_tokens: 3, cache_read_tokens: 100 } },
      });
      expect(server.requests[0].headers).toMatchObject(keyHeader);
      expect(lastBody().tools).toBeUndefined();
    });

    test("say when they ran into the output limit", async () => {
      server.script({ text: "and so", stop: stops.limit });
      expect((await ask()).finish.truncated).toBe(true);
      expect((await ask()).finish.truncated).toBeUndefined();
    });

    test("drop the connection when the consumer walks away", async () => {
      server.script({ text: "one two", hang: true });
      const gone = new Error("gone");
      expect((await ask({ onOutput: () => Promise.reject(gone) })).error).toBe(gone);
      await expect(server.drained()).resolves.toHaveLength(1);
    });
  });

  describe("failures", () => {
    const html = {
      status: 200,
      body: "<html>Log in</html>",
      headers: { "content-type": "text/html" },
    };
    const noEvents = { status: 200, body: "", headers: { "content-type": "text/event-stream" } };
    const event = { type: "overloaded_error", message: "Overloaded" };

    test.each([
      [
        "a bad key",
        { status: 401, message: "Bad\nkey" },
        false,
        /denied access.*Bad key/,
        keyVariable,
      ],
      ["an unknown model", { status: 404, message: "model: m" }, false, /no model "m"/, "--model"],
      [
        "a bare error",
        { status: 404, body: '{"error":"model m not found"}' },
        false,
        /m not found/,
        "--model",
      ],
      ["a wrong path", { status: 404, body: "<h1>Nope</h1>" }, false, /no model API/, "base_url"],
      ["a spent quota", { status: 429, type: "insufficient_quota" }, false, /quota/, "credit"],
      [
        "no credit",
        { status: 400, message: "Your credit balance is too low" },
        false,
        /credit/,
        "credit",
      ],
      ["a bad request", { status: 400, message: "No images" }, false, /No images/, "supports"],
      ["a 500", { status: 500 }, true, /HTTP 500/, "Try again"],
      ["a 502", { status: 502, body: "" }, true, /HTTP 502/, "Try again"],
      ["a 504", { status: 504 }, true, /HTTP 504/, "Try again"],
      ["a reset", { reset: true }, true, /broke/, "Try again"],
      ["a cut stream", { text: "half an", cut: true }, true, /cut off/, "Try again"],
      ["a clean early end", { text: "half an", end: true }, true, /cut off/, "Try again"],
      ["an error event", { text: "half an", error: event }, true, /Overloaded/, "Try again"],
      [
        "a filtered answer",
        { text: "half an", stop: stops.filtered },
        true,
        /finish reason/,
        "Try again",
      ],
      ["a web page", html, true, /did not answer with/, "base_url"],
      ["an empty body", { status: 200, body: "" }, true, /did not answer with/, "base_url"],
      ["no content", { status: 204, body: "" }, true, /did not answer with/, "base_url"],
      ["an empty stream", noEvents, true, /cut off/, "Try again"],
      ["a garbled stream", { ...noEvents, body: "data: {oops\n\n" }, true, /stopped/, "Try again"],
    ])("%s is explained and never sent again", async (_, step, dispatched, message, hint) => {
      server.script(step);
      const answer = await ask();
      expect(answer).toMatchObject({ text: step.text ?? "", finish: undefined, retries: [] });
      expect(answer.error).toMatchObject({ code: "PROVIDER", dispatched });
      expect(answer.error.message).toMatch(message);
      expect(answer.error.message).not.toMatch(/[\n<]/);
      expect(answer.error.hint).toContain(hint);
      expect(server.requests).toHaveLength(1);
    });

    test.each([
      { status: 400, message: "prompt is too long: 210000 tokens > 200000 maximum" },
      { status: 400, type: "context_length_exceeded" },
      { status: 400, message: "the request exceeds the available context size" },
      { status: 413 },
    ])("%j is a context overflow", async (step) => {
      server.script(step);
      expect((await ask()).error).toMatchObject({ code: "CONTEXT_OVERFLOW", dispatched: false });
    });

    test.each([{ hang: true }, { text: "half", hang: true }])(
      "silence times out: %j",
      async (step) => {
        server.script(step);
        const { error } = await ask({ options: { idleTimeoutMs: 200 } });
        expect(error).toMatchObject({ code: "PROVIDER", dispatched: true });
        expect(error.message).toContain("sent nothing for 0.2 s");
      },
    );

    test("HTTPS to a plain server is never dispatched", async () => {
      const { error } = await ask({ options: { baseUrl: server.url.replace("http", "https") } });
      expect(error).toMatchObject({
        dispatched: false,
        message: expect.stringContaining("secure"),
      });
    });
  });

  describe("retries", () => {
    test("follow each refusal, at the wait that it asks for", async () => {
      server.script(
        { status: 429, headers: { "retry-after": "0.01" } },
        { status: 503, headers: { "retry-after-ms": "7", "retry-after": "1" } },
        { status: 529, headers: { "retry-after": new Date(0).toUTCString() } },
      );
      const answer = await ask();
      expect(answer).toMatchObject({ error: undefined, text: "ok" });
      expect(answer.retries.map(({ delayMs }) => delayMs)).toEqual([10, 7, 0]);
      expect(lastBody()).toEqual(server.requests[0].body);
    });

    test("are bounded, and leave the request undispatched", async () => {
      server.script(...Array(3).fill({ status: 429, headers: AT_ONCE }));
      const { error } = await ask({ options: { maxRetries: 2 } });
      expect(error).toMatchObject({ dispatched: false, message: expect.stringContaining("rate") });
      expect(server.requests).toHaveLength(3);
    });

    test("reach a server that was not yet listening", async () => {
      const { port } = new URL(server.url);
      await server.close();
      const answer = await ask({
        async onOutput({ type }) {
          if (type === "retry") server = await startWireServer({ port });
        },
      });
      expect(answer.text).toBe("ok");
      expect(answer.retries).toMatchObject([{ reason: expect.stringContaining("ECONNREFUSED") }]);
    });
  });

  describe("an abort", () => {
    const interrupted = (dispatched) => ({ code: "INTERRUPTED", dispatched });

    test("before sending dispatches nothing", async () => {
      expect((await ask({ signal: AbortSignal.abort() })).error).toMatchObject(interrupted(false));

      const abort = new AbortController();
      const model = await connectModel({ provider, model: "m", baseUrl: `${server.url}/v1` });
      const request = { instructions: "", messages: [user(text("hi"))], signal: abort.signal };
      const first = model.stream(request).next();
      abort.abort();
      await expect(first).rejects.toMatchObject(interrupted(false));
      expect(server.requests).toEqual([]);
    });

    test("ends a backoff, which is capped", async () => {
      server.script({ status: 429, headers: { "retry-after": "86400" } });
      const abort = new AbortController();
      const answer = await ask({ signal: abort.signal, onOutput: () => abort.abort() });
      expect(answer).toMatchObject({ error: interrupted(false), retries: [{ delayMs: 60_000 }] });
    });

    test("while waiting for the response counts as dispatched", async () => {
      server.script({ hang: true });
      const abort = new AbortController();
      server.received(1).then(() => abort.abort());
      expect((await ask({ signal: abort.signal })).error).toMatchObject(interrupted(true));
    });

    test("in mid-answer keeps the text and drops the connection", async () => {
      server.script({ text: "half", hang: true });
      const abort = new AbortController();
      const answer = await ask({ signal: abort.signal, onOutput: () => abort.abort() });
      expect(answer).toMatchObject({ text: "half", error: interrupted(true) });
      await expect(server.drained()).resolves.toHaveLength(1);
    });
  });

  describe("secrets", () => {
    test.each([
      { status: 401, message: `Incorrect key ${KEY}` },
      { status: 500, body: `${"x".repeat(290)}${KEY}` },
      { text: "so", error: { type: "api_error", message: `Lost ${KEY}` } },
    ])("an echoed key is hidden (%#)", async (step) => {
      server.script(step);
      const { error } = await ask();
      expect(error.message).toContain("[hidden]");
      expect(inspect(error, { depth: null })).not.toContain(KEY.slice(0, 8));
    });

    test("a login and query in the URL are sent, and never shown", async () => {
      const token = Buffer.from("me:p@ss.word").toString("base64");
      const baseUrl = `${server.url.replace("//", "//me:p%40ss.word@")}/v1?sig=open-sesame`;
      server.script({ status: 404, message: `Nothing for p@ss.word, ${token}, open-sesame` });
      const { error } = await ask({ options: { baseUrl, apiKey: undefined } });
      expect(server.requests[0].headers.authorization).toBe(`Basic ${token}`);
      expect(server.requests[0].path).toMatch(/^\/v1\/[a-z/]+\?sig=open-sesame$/);
      expect(inspect(error)).not.toMatch(new RegExp(`ss.word|sesame|${token}`));
    });

    test("a redirect is reported, not followed", async () => {
      const other = await startWireServer();
      server.script({ status: 307, headers: { location: `${other.url}/v1/messages?t=1` } });
      const { error } = await ask();
      await other.close();
      expect(other.requests).toEqual([]);
      expect(error.dispatched).toBe(false);
      expect(error.message).toContain(`${other.url}/v1/messages.`);
    });
  });

  describe("history from other agents", () => {
    test("keeps each result with its own call, and loses no text or image", async () => {
      const messages = [
        assistant(text("Earlier."), call("a|b", "mcp.fs/read", "raw"), call("a|b"), call("fine")),
        tool(result("fine", "third"), result("a|b", "first"), image(PNG), result("a|b", "", true)),
        user(text(" "), image(PNG, "image/jpeg"), image(`${server.url}/a.png`), text("Go \ud83d")),
      ];
      expect((await ask({ messages })).error).toBeUndefined();

      const sent = lastBody().messages;
      const results = sent
        .flatMap((message) => (message.role === "tool" ? [message] : (message.content ?? [])))
        .filter((part) => part.tool_call_id ?? part.tool_use_id);
      expect(
        results.map((part) => [part.tool_call_id ?? part.tool_use_id, part.content]).sort(),
      ).toEqual([
        ["call_0", "first"],
        ["call_1", "(No output.)"],
        ["fine", "third"],
      ]);
      expect(JSON.stringify(sent).split(PNG)).toHaveLength(3);
      expect(JSON.stringify(sent)).toMatch(/Earlier\..*mcp_fs_read.*raw.*left out.*Go \ufffd/);
      expect(server.requests).toHaveLength(1);
    });

    test("is always accepted, and always sent the same way", async () => {
      const odd = fc.oneof(
        fc.constantFrom("", " \n", "\ud83d", "call_1", "x".repeat(300), "__proto__", "constructor"),
        fc.string({ unit: "binary", maxLength: 6 }),
      );
      const texts = odd.map(text);
      const images = fc.oneof(fc.constant(PNG), odd).map((data) => image(data, "image/bmp"));
      const some = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
      const input = fc.oneof(fc.jsonValue(), fc.dictionary(odd, odd));
      const uses = some(
        fc.record({ id: odd, name: odd, input, output: odd, failed: fc.boolean() }),
      );
      const turn = fc.oneof(
        some(fc.oneof(texts, images)).map((blocks) => [user(...blocks)]),
        some(texts).map((blocks) => [assistant(...blocks)]),
        fc
          .tuple(uses, texts, fc.array(images, { maxLength: 1 }))
          .map(([calls, aside, shots]) => [
            assistant(...calls.map((use) => call(use.id, use.name, use.input)), aside),
            tool(...shots, ...calls.map((use) => result(use.id, use.output, use.failed))),
          ]),
      );
      const property = fc.asyncProperty(
        fc.array(turn),
        odd,
        odd,
        async (turns, prompt, background) => {
          const request = { messages: [...turns.flat(), user(text(prompt))], background };
          expect((await ask(request)).error).toBeUndefined();
          await ask(request);
          expect(lastBody()).toEqual(server.requests.at(-2).body);
        },
      );
      await fc.assert(property, { seed: 1, numRuns: 60 });
    });

    test("a longer conversation starts with what the shorter one sent", async () => {
      const round = [assistant(call("same")), tool(result("same", "x")), user(text("more"))];
      await ask({ messages: [user(text("hi")), ...round, ...round] });
      await ask({ messages: [user(text("hi")), ...round, ...round, ...round] });
      const [shorter, longer] = server.requests.map(({ body }) =>
        JSON.stringify(body.messages, (key, value) =>
          key === "cache_control" ? undefined : value,
        ),
      );
      expect(longer.slice(0, shorter.length - 1)).toBe(shorter.slice(0, -1));
    });
  });
});

describe("only openai", () => {
  test("sends one system message, and an effort only when one is chosen", async () => {
    await converse("openai", { background: "Notes.", effort: "high" });
    expect(lastBody()).toMatchObject({
      reasoning_effort: "high",
      messages: [
        { role: "system", content: "Be brief.\n\nNotes." },
        { role: "user", content: "hi" },
      ],
    });
    await converse("openai");
    expect(lastBody()).not.toHaveProperty("reasoning_effort");
  });

  test("refuses a key together with a login in the URL", async () => {
    const options = { provider: "openai", model: "m", apiKey: KEY };
    const baseUrl = server.url.replace("//", "//me:pw@");
    await expect(connectModel({ ...options, baseUrl })).rejects.toMatchObject({
      code: "INVALID_CONFIG",
    });
  });
});

describe("only anthropic", () => {
  test.each(["", "/", "/v1", "/v1/"])("takes a base URL that ends in %j", async (suffix) => {
    const answer = await converse("anthropic", { options: { baseUrl: server.url + suffix } });
    expect(answer.text).toBe("ok");
  });

  test("marks instructions, background and the conversation's end for caching", async () => {
    server.script({ text: "ok", usage: { cacheWrite: 20 } });
    const messages = [user(text("one")), assistant(text("two")), user(text("three"))];
    const { finish } = await converse("anthropic", { background: "Notes.", messages });
    const blocks = [...lastBody().system, ...lastBody().messages.flatMap(({ content }) => content)];
    const marked = blocks.filter((block) => block.cache_control?.type === "ephemeral");
    expect(marked.map((block) => block.text)).toEqual(["Be brief.", "Notes.", "three"]);
    expect(finish.usage.cache_write_tokens).toBe(20);
  });

  const adaptive = { type: "adaptive", display: "summarized" };
  test.each([
    ["claude-opus-4-6", undefined, 32_000, undefined, undefined],
    ["claude-opus-4-6", "low", 64_000, adaptive, { effort: "low" }],
    ["claude-unheard-of-9", "max", 64_000, adaptive, { effort: "max" }],
    ["claude-haiku-4-5", "medium", 40_192, { type: "enabled", budget_tokens: 8192 }, undefined],
    [
      "claude-opus-4-20250514",
      "max",
      32_000,
      { type: "enabled", budget_tokens: 30_720 },
      undefined,
    ],
    ["local-model", undefined, 8192, undefined, undefined],
  ])("%s at effort %s may write %d tokens", async (model, effort, ...expected) => {
    expect((await converse("anthropic", { options: { model }, effort })).error).toBeUndefined();
    const { max_tokens, thinking, output_config } = lastBody();
    expect([max_tokens, thinking, output_config]).toEqual(expected);
  });

  test("an unknown effort is refused before anything is sent", async () => {
    const { error } = await converse("anthropic", { effort: "heroic" });
    expect(error).toMatchObject({ dispatched: false, hint: expect.stringContaining("medium") });
    expect(server.requests).toEqual([]);
  });

  test("past tool calls come with a tool that cannot be chosen", async () => {
    const messages = [
      user(text("a")),
      assistant(call("c")),
      tool(result("c", "x")),
      user(text("b")),
    ];
    await converse("anthropic", { messages });
    expect(lastBody()).toMatchObject({ tools: [{}], tool_choice: { type: "none" } });
  });

  test("an overload in place of the first event is a refusal, and is retried", async () => {
    server.script({ error: { type: "overloaded_error", message: "Overloaded" }, headers: AT_ONCE });
    expect(await converse("anthropic")).toMatchObject({ text: "ok", retries: [{ delayMs: 0 }] });
  });
});
