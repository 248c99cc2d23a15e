import { connectModel } from "../../src/agent/providers/remote.ts";
import { startWireServer } from "../support/wire-server.js";

const SCHEMA = { type: "object", properties: { note: { type: "string" } }, required: ["note"] };
const TOOLS = [{ name: "remember", description: "Keeps a note.", inputSchema: SCHEMA }];
const REMEMBER = { name: "remember", input: { note: 'Grüße aus "東京" 🙂' } };
const NO_TOOLS = { status: 400, message: "library/gemma:2b does not support tools" };

const text = (content) => ({ type: "text", text: content });
const user = (content) => ({ role: "user", content: [text(content)] });
const assistant = (...content) => ({ role: "assistant", content });

let server;
beforeEach(async () => (server = await startWireServer()));
afterEach(() => server.close());

const bodies = () => server.requests.map(({ body }) => body);
const lastBody = () => bodies().at(-1);
const connect = (provider, options) =>
  connectModel({ provider, model: "m", baseUrl: `${server.url}/v1`, ...options });

/** One answer. `step` is what a turn would add to the conversation: it, and results for its calls. */
async function ask(model, { onOutput, ...request } = {}) {
  const defaults = { instructions: "Be brief.", messages: [user("hi")], tools: TOOLS };
  const outputs = [];
  let error;
  try {
    for await (const output of model.stream({ ...defaults, ...request })) {
      outputs.push(output);
      onOutput?.(output);
    }
  } catch (thrown) {
    error = thrown;
  }

  const blocks = [];
  for (const output of outputs.filter(({ type }) => /text|reasoning|tool_call/.test(type))) {
    const last = blocks.at(-1);
    const continues = last?.type === output.type && "text" in last && !last.signature;
    if (continues) Object.assign(last, output, { text: last.text + output.text });
    else blocks.push({ ...output });
  }
  const calls = blocks.filter(({ type }) => type === "tool_call");
  const results = calls.map(({ id }) => ({
    type: "tool_result",
    id,
    output: "Done.",
    is_error: false,
  }));
  const step = [assistant(...blocks), { role: "tool", content: results }];
  return { error, outputs, types: outputs.map(({ type }) => type), calls, step };
}

/** Has the model answer with `first`, and then sends the results of its calls. */
async function twoSteps(model, first, request) {
  server.script(first);
  const messages = [user("hi"), ...(await ask(model, request)).step];
  return ask(model, { ...request, messages });
}

describe.each([
  {
    provider: "openai",
    definition: {
      type: "function",
      function: { name: "remember", description: "Keeps a note.", parameters: SCHEMA },
    },
    none: "none",
    stops: { plain: "stop", limit: "length", filtered: "content_filter" },
  },
  {
    provider: "anthropic",
    definition: { name: "remember", description: "Keeps a note.", input_schema: SCHEMA },
    none: { type: "none" },
    stops: { plain: "end_turn", limit: "max_tokens", filtered: "refusal" },
  },
])("$provider", ({ provider, definition, none, stops }) => {
  let model;
  beforeEach(async () => (model = await connect(provider)));

  test("tools are sent as given, and stay listed when they are forbidden", async () => {
    await ask(model);
    await ask(model, { toolsForbidden: true });
    await ask(model, { tools: [], toolsForbidden: true });
    expect(bodies().map((body) => [body.tools, body.tool_choice])).toEqual([
      [[definition], undefined],
      [[definition], none],
      [undefined, undefined],
    ]);
  });

  test.each([undefined, stops.plain])("calls come before a finish of %s", async (stop) => {
    server.script({ text: "Noting.", calls: [{ ...REMEMBER, id: "a" }, REMEMBER], stop });
    expect((await ask(model)).outputs).toEqual([
      text("Noting."),
      { type: "tool_call", id: "a", ...REMEMBER },
      { type: "tool_call", id: expect.any(String), ...REMEMBER },
      { type: "finish", usage: { input_tokens: 10, output_tokens: 5 } },
    ]);
  });

  test.each([
    [{ name: "no such.tool" }, "no such.tool", {}],
    [{ name: "constructor" }, "constructor", {}],
    [{ name: "", input: { a: 1 } }, "unnamed", { a: 1 }],
    [{ input: { a: 1 } }, "unnamed", { a: 1 }],
    [{ name: "remember", arguments: "" }, "remember", {}],
    [{ name: "remember", arguments: "{note: 'x'" }, "remember", "{note: 'x'"],
    [{ name: "remember", arguments: '{"a":1}{"b":2}' }, "remember", '{"a":1}{"b":2}'],
    [{ name: "remember", input: [7] }, "remember", [7]],
  ])("the ill-formed call %j comes out, and can be answered", async (call, name, input) => {
    server.script({ calls: [call, REMEMBER] });
    const { calls, step } = await ask(model);
    expect(calls.map((made) => ({ name: made.name, input: made.input }))).toEqual([
      { name, input },
      REMEMBER,
    ]);
    expect((await ask(model, { messages: [user("hi"), ...step] })).error).toBeUndefined();
  });

  test("every call gets an id that the conversation does not have yet", async () => {
    const calls = ["a", "a", "", null].map((id) => ({ ...REMEMBER, id }));
    server.script({ calls }, { calls });
    const first = await ask(model);
    const second = await ask(model, { messages: [user("hi"), ...first.step] });
    const ids = [...first.calls, ...second.calls].map(({ id }) => id);
    expect(new Set(ids.filter(Boolean)).size).toBe(8);
  });

  test.each(["", '{"note":"ha', '{"note":"ha"}'])(
    "a call that met the output limit at %j is dropped",
    async (raw) => {
      server.script({ calls: [REMEMBER, { name: "remember", arguments: raw }], stop: stops.limit });
      expect((await ask(model)).outputs).toMatchObject([REMEMBER, { truncated: true }]);
    },
  );

  test.each([{ cut: true }, { end: true }, { stop: stops.filtered }])(
    "an answer that fails with %j yields no call",
    async (failure) => {
      server.script({ text: "So", calls: [REMEMBER, REMEMBER], ...failure });
      expect(await ask(model)).toMatchObject({ types: ["text"], error: { dispatched: true } });
    },
  );

  test("past calls are accepted when no tools are offered", async () => {
    const answer = await twoSteps(model, { calls: [REMEMBER] }, { tools: undefined });
    expect(answer.types).toEqual(["text", "finish"]);
  });

  test("reasoning that leads to nothing is not sent", async () => {
    server.script({ reasoning: "Private.", calls: [REMEMBER], stop: stops.limit });
    const [thought] = (await ask(model)).step;
    const { error } = await ask(model, { messages: [user("hi"), thought, user("Go on.")] });
    expect(error).toBeUndefined();
    expect(JSON.stringify(lastBody())).not.toContain("Private");
  });

  test.each(["Now.", " "])("each step after the prompt %j repeats the last", async (prompt) => {
    const messages = [user("Before."), assistant(text("Yes.")), user(prompt)];
    server.answerWith(() => ({ reasoning: "Hm.", calls: [REMEMBER] }));
    for (let n = 0; n < 3; n++) {
      const { step, error } = await ask(model, { messages, recalled: "Recalled." });
      expect(error).toBeUndefined();
      messages.push(...step);
    }
    const [first, second, third] = bodies().map((body) =>
      JSON.stringify(body.messages, (key, value) =>
        key === "cache_control" ? undefined : value,
      ).slice(0, -1),
    );
    expect([second.slice(0, first.length), third.slice(0, second.length)]).toEqual([first, second]);
    expect(third.match(/Yes\.|Recalled\.|Done\./g).join(" ")).toBe("Yes. Recalled. Done. Done.");
  });

  describe("a server without tools", () => {
    test.each([
      [400, NO_TOOLS.message],
      [500, "tools param requires --jinja flag"],
      [500, "Unsupported param: tools"],
      [500, "Cannot use tools with stream"],
      [400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser'],
      [404, "No endpoints found that support tool use. To learn more about provider routing"],
      [400, "`tool calling` is not supported with this model"],
    ])("that says %d %s is asked without them from then on", async (status, message) => {
      model = await connect(provider, { maxRetries: 0 });
      server.script({ status, message });
      expect((await ask(model)).outputs).toMatchObject([
        { type: "retry", delayMs: 0, reason: expect.stringContaining(message) },
        { type: "resend" },
        text("ok"),
        { type: "finish" },
      ]);
      expect((await ask(model)).types).toEqual(["text", "finish"]);
      expect(bodies().map(({ tools }) => tools?.length)).toEqual([1, undefined, undefined]);
    });

    test("is asked again only once", async () => {
      server.answerWith(() => NO_TOOLS);
      expect((await ask(model)).error).toMatchObject({ code: "PROVIDER", dispatched: false });
      expect(server.requests).toHaveLength(2);
    });

    test("answers each of the requests that it refused together", async () => {
      server.answerWith(async ({ tools }) => {
        await server.received(2);
        return tools ? NO_TOOLS : { text: "ok" };
      });
      const answers = await Promise.all([ask(model), ask(model)]);
      expect(answers.map(({ types }) => types.at(-1))).toEqual(["finish", "finish"]);
    });

    test("is not asked again after an abort", async () => {
      server.script(NO_TOOLS);
      const abort = new AbortController();
      expect(
        await ask(model, { signal: abort.signal, onOutput: () => abort.abort() }),
      ).toMatchObject({ types: ["retry"], error: { code: "INTERRUPTED", dispatched: false } });
    });

    test("is not assumed from a complaint about one tool", async () => {
      server.script({ status: 400, message: "tools.0.input_schema: oneOf is not supported" });
      expect(await ask(model)).toMatchObject({ types: [], error: { code: "PROVIDER" } });
    });
  });
});

describe("only openai", () => {
  let model;
  beforeEach(async () => (model = await connect("openai")));

  test("reasoning goes back beside the text, and Gemini's signature on its call", async () => {
    const calls = [{ ...REMEMBER, signature: "c2ln" }, REMEMBER];
    const { error } = await twoSteps(model, { reasoning: "Let me see.", text: "Noting.", calls });
    expect(error).toBeUndefined();
    const sent = lastBody().messages[2];
    expect(sent).toMatchObject({ content: "Noting.", reasoning_content: "Let me see." });
    expect(sent.tool_calls.map((call) => call.extra_content)).toEqual([
      { google: { thought_signature: "c2ln" } },
      undefined,
    ]);
  });

  test("a server that refuses reasoning keeps its tools", async () => {
    server.answerWith(({ messages }) =>
      messages.some((message) => message.reasoning_content)
        ? { status: 400, message: "property 'messages.2.reasoning_content' is unsupported" }
        : { text: "ok" },
    );
    const { types } = await twoSteps(model, { reasoning: "Hm.", calls: [REMEMBER] });
    expect(types).toEqual(["retry", "resend", "text", "finish"]);
    expect(lastBody().tools).toHaveLength(1);
  });

  test("a server that cannot forbid tools loses them only while they are forbidden", async () => {
    const message = "No endpoints found that support the provided 'tool_choice' value.";
    server.script({ status: 404, message });
    await ask(model, { toolsForbidden: true });
    await ask(model);
    expect(bodies().map(({ tools }) => tools?.length)).toEqual([1, undefined, 1]);
  });

  test.each([
    ["arguments as an object", [{ index: 0, id: 7, function: { name: "f", arguments: { a: 1 } } }]],
    ["no index", [{ function: { name: "f", arguments: '{"a":1}' } }]],
    [
      "a late name",
      [
        { index: 0, id: "a" },
        { index: 0, function: { name: "", arguments: '{"a"' } },
        { index: 0, function: { name: "f", arguments: ":1}" } },
      ],
    ],
  ])("a call with %s is read", async (_, fragments) => {
    const body = [
      ...fragments.map((fragment) => ({ delta: { tool_calls: [fragment] } })),
      { finish_reason: "tool_calls" },
    ]
      .map((choice) => `data:${JSON.stringify({ choices: [choice] })}\r\n\r\n`)
      .join("");
    server.script({ status: 200, body, headers: { "content-type": "text/event-stream" } });
    expect((await ask(model)).outputs).toMatchObject([
      { name: "f", input: { a: 1 } },
      { type: "finish" },
    ]);
  });
});

describe("only anthropic", () => {
  let model;
  beforeEach(async () => (model = await connect("anthropic")));

  test("signed and redacted thinking goes back unchanged and in order", async () => {
    const { error } = await twoSteps(model, {
      thinking: [{ text: " One.\n", signature: "s1" }, { redacted: "r2" }, { signature: "s3" }],
      text: "Noting.",
      calls: [REMEMBER, { ...REMEMBER, thinking: [{ text: "Four.", signature: "s4" }] }],
    });
    expect(error).toBeUndefined();
    expect(lastBody().messages[1].content).toMatchObject([
      { type: "thinking", thinking: " One.\n", signature: "s1" },
      { type: "redacted_thinking", data: "r2" },
      { type: "thinking", thinking: "", signature: "s3" },
      text("Noting."),
      { type: "tool_use" },
      { type: "thinking", thinking: "Four.", signature: "s4" },
      { type: "tool_use" },
    ]);
  });

  test("thinking that is unsigned, or signed by another provider, is not sent", async () => {
    server.script({ reasoning: "Hm.", calls: [{ ...REMEMBER, id: "a|b", signature: "c2ln" }] });
    const { step } = await ask(await connect("openai"));
    step[0].content.unshift({ type: "reasoning", text: "Unsigned." });
    expect((await ask(model, { messages: [user("hi"), ...step] })).error).toBeUndefined();
    expect(lastBody().messages[1].content).toMatchObject([{ type: "tool_use" }]);
  });

  test.each([
    ["changed", ([thought, call]) => [{ ...thought, text: "Other." }, call], /invalid signature/],
    ["missing", ([, call]) => [call], /cannot be modified/],
  ])("the wire server refuses thinking that is %s", async (_, tamper, complaint) => {
    server.script({ reasoning: "Hm.", calls: [REMEMBER] });
    const [answer, results] = (await ask(model)).step;
    const messages = [user("hi"), assistant(...tamper(answer.content)), results];
    expect((await ask(model, { messages })).error.message).toMatch(complaint);
  });

  test("the cache is marked at the prompt and the latest results, not at the notes", async () => {
    await twoSteps(model, { calls: [REMEMBER] }, { background: "Notes.", recalled: "Recalled." });
    const marked = bodies().map(({ system, messages }) =>
      [...system, ...messages.flatMap(({ content }) => content)]
        .filter((block) => block.cache_control)
        .map((block) => block.text ?? block.content),
    );
    expect(marked).toEqual([
      ["Be brief.", "Notes.", "hi"],
      ["Be brief.", "Notes.", "hi", "Done."],
    ]);
  });
});
