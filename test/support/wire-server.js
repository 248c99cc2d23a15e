// A loopback server that speaks Chat Completions and Anthropic Messages as event streams, and
// answers 400 to a request that breaks one of the providers' rules.
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * What the server does with one request.
 *
 * @typedef {object} Step
 * @property {string} [text] The answer, streamed a word at a time.
 * @property {string} [reasoning] Streamed before the answer.
 * @property {Thought[]} [thinking] Blocks of reasoning, in place of the one that `reasoning` makes.
 * @property {Call[]} [calls] Tool calls, streamed in fragments after the text.
 * @property {string} [stop] The finish reason, in the provider's own words. By default it fits.
 * @property {{input?, output?, cacheRead?, cacheWrite?}} [usage] `input` is the uncached part.
 * @property {boolean} [cut] After the text, break the connection.
 * @property {boolean} [end] After the text, end the response cleanly with no terminal event.
 * @property {boolean} [hang] After the text, stay open. With no text, send nothing at all.
 * @property {{type: string, message: string}} [error] After any text, send this error event.
 * @property {boolean} [reset] Break the connection before responding.
 * @property {number} [status] Respond with this status and an error made of `message` and `type`.
 * @property {string} [message]
 * @property {string} [type]
 * @property {string} [body] Sent as it is, in place of that error.
 * @property {Record<string, string>} [headers]
 */

/**
 * @typedef {object} Thought Only Anthropic's format signs or redacts one.
 * @property {string} [text]
 * @property {string | null} [signature] Made up by default; `null` for none.
 * @property {string} [redacted] The data of a redacted block.
 *
 * @typedef {object} Call
 * @property {string} [name]
 * @property {unknown} [input]
 * @property {string} [arguments] Sent as it is, in place of `input`.
 * @property {string | null} [id] Made up by default; `null` for none.
 * @property {string} [signature] Gemini's thought signature, in Chat Completions.
 * @property {Thought[]} [thinking] Comes just before this call, in Anthropic's format.
 */

export async function startWireServer({ port = 0 } = {}) {
  const requests = [];
  const steps = [];
  const arrivals = new EventEmitter();
  const closings = [];
  const issued = new Issued();
  let answer = () => undefined;

  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    requests.push({ path: request.url, headers: request.headers, body });
    closings.push(new Promise((resolve) => response.once("close", resolve)));
    arrivals.emit("request");

    const format = FORMATS[request.url.split("?")[0]];
    if (!format) return response.writeHead(404).end("404 page not found");
    const fault = findFault(format, body, issued);
    const step = fault ? { status: 400, message: fault } : (steps.shift() ?? (await answer(body)));
    respond(response, format, body, issued.complete(step ?? { text: "ok" }));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    /** Queues one {@link Step} for each valid request. With none queued, the answer is "ok". */
    script: (...added) => void steps.push(...added),
    /** With no step queued, `choose(body)` gives the {@link Step}, or a promise of it. */
    answerWith: (choose) => void (answer = choose),
    async received(count) {
      while (requests.length < count) await once(arrivals, "request");
    },
    /** Resolves when every response so far has ended or lost its client. */
    drained: () => Promise.all(closings),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

/** Makes up ids and signatures, and remembers them to check what comes back. */
class Issued {
  #count = 0;
  /** Every signed or redacted block, as JSON. */
  thoughts = new Set();
  /** Each call's id, the blocks that preceded it in its answer, and its own signature. */
  #calls = [];

  /** Whether a call with this id had this `value`. One that was never made here may have any. */
  allows(id, field, value) {
    const made = this.#calls.filter((call) => call.id === id);
    return made.length === 0 || made.some((call) => call[field] === value);
  }

  complete(step) {
    const before = [];
    const sign = (thoughts = []) =>
      thoughts.map(({ text = "", signature = `sig/${++this.#count}==`, redacted }) => {
        const thought = { text, signature, redacted };
        if (signature === null) return thought;
        const block = redacted
          ? { type: "redacted_thinking", data: redacted }
          : { type: "thinking", thinking: text, signature };
        before.push(fingerprint(block));
        this.thoughts.add(fingerprint(block));
        return thought;
      });

    const thinking = sign(step.thinking ?? (step.reasoning ? [{ text: step.reasoning }] : []));
    const calls = (step.calls ?? []).map(({ id = `wire_${++this.#count}`, ...call }) => {
      const own = sign(call.thinking);
      this.#calls.push({ id, thoughts: before.join(), signature: call.signature });
      const raw = call.arguments ?? JSON.stringify(call.input ?? {});
      return { ...call, id: id ?? undefined, arguments: raw, thinking: own };
    });
    return { ...step, thinking, calls };
  }
}

const fingerprint = ({ type, thinking, signature, data }) =>
  JSON.stringify([type, thinking, signature, data]);

function respond(response, format, request, step) {
  if (step.reset) return response.destroy();
  if (step.hang && step.text === undefined && step.calls.length === 0) return;
  if (step.status) {
    const error = { type: step.type ?? "api_error", message: step.message ?? "Scripted failure." };
    response.writeHead(step.status, { "content-type": "application/json", ...step.headers });
    return response.end(step.body ?? JSON.stringify(format.error(error)));
  }

  const send = (events) => events.forEach((event) => response.write(format.frame(event)));
  response.writeHead(200, { "content-type": "text/event-stream", ...step.headers });
  const usage = { input: 10, output: 5, cacheRead: 0, cacheWrite: 0, ...step.usage };
  const { opening, closing } = format.events({ ...step, usage }, request);
  if (!step.error || step.text !== undefined) send(opening);

  if (step.hang) return;
  // Closing the socket under a chunked body delivers what was written, and then fails.
  if (step.cut) return response.write(": cut\n\n", () => response.socket?.end());
  if (step.error) send([format.error(step.error)]);
  else if (!step.end) send(closing);
  response.end();
}

const words = (text = "") => text.match(/\S+\s*|\s+/g) ?? [];
const fragments = (raw) => raw.match(/.{1,7}/gsu) ?? [];

const chatCompletions = {
  frame: (event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`,
  error: ({ type, message }) => ({ error: { message, type, param: null, code: type } }),

  events({ text, thinking, calls, stop = calls.length ? "tool_calls" : "stop", usage }, request) {
    const head = { id: "chatcmpl-1", object: "chat.completion.chunk", model: request.model };
    const chunk = (delta, finish_reason = null) => ({
      ...head,
      choices: [{ index: 0, delta, finish_reason }],
    });
    const callDeltas = ({ id, name, arguments: raw, signature }, index) => [
      {
        index,
        id,
        type: "function",
        function: { name, arguments: "" },
        ...(signature && { extra_content: { google: { thought_signature: signature } } }),
      },
      ...fragments(raw).map((part) => ({ index, function: { arguments: part } })),
    ];
    const totals = {
      prompt_tokens: usage.input + usage.cacheRead + usage.cacheWrite,
      completion_tokens: usage.output,
      prompt_tokens_details: { cached_tokens: usage.cacheRead },
    };
    return {
      opening: [
        chunk({ role: "assistant", content: "" }),
        ...thinking
          .flatMap((thought) => words(thought.text))
          .map((word) => chunk({ reasoning_content: word })),
        ...words(text).map((word) => chunk({ content: word })),
        ...calls.flatMap(callDeltas).map((delta) => chunk({ tool_calls: [delta] })),
      ],
      closing: [
        chunk({}, stop),
        ...(request.stream_options?.include_usage ? [{ ...head, choices: [], usage: totals }] : []),
        "[DONE]",
      ],
    };
  },

  /** OpenAI's rules, and those that strict chat templates add. */
  *faults({ messages, tools, tool_choice }, issued) {
    if (tools?.length === 0) yield "tools must not be empty";
    if (tools?.some(({ type }) => type !== "function")) yield "a tool must be a function";
    const definitions = (tools ?? []).map((tool) => [
      tool.function?.name,
      tool.function?.parameters,
    ]);
    yield* toolFaults(definitions, tool_choice);

    const lastUser = messages.findLastIndex(({ role }) => role === "user");
    const ids = new Set();
    const open = new Set();
    for (const [index, message] of messages.entries()) {
      const { role, content, tool_calls: calls = [] } = message;
      const before = messages[index - 1]?.role ?? "system";
      if (role === "system" && index > 0) yield "only the first message may be a system message";
      if (index > 0 && before === "system" && role !== "user") yield "the user must speak first";
      if (index > 0 && role === before && role !== "tool") yield "roles must alternate";
      if (!content?.length && calls.length === 0) yield "content must not be empty";
      if (role === "tool") {
        if (!open.delete(message.tool_call_id)) yield "a tool message must answer a tool call";
        if (typeof content !== "string") yield "a tool message holds only text";
      } else if (open.size > 0) yield "tool calls must be followed by their tool messages";
      for (const { id, function: call, extra_content } of calls) {
        const signature = extra_content?.google?.thought_signature;
        if ((signature || index > lastUser) && !issued.allows(id, "signature", signature)) {
          yield "a function call's thought_signature is missing or invalid";
        }
        if (!id || id.length > 40 || ids.has(id)) yield "tool call ids are short and unique";
        if (!TOOL_NAME.test(call.name)) yield "invalid function name";
        if (!isObject(JSON.parse(call.arguments))) yield "arguments must be a JSON object";
        ids.add(id);
        open.add(id);
      }
      for (const part of Array.isArray(content) ? content : []) {
        if (part.type !== "image_url") continue;
        const [, type, data] = /^data:(.*?);base64,(.*)$/s.exec(part.image_url.url) ?? [];
        if (!isImage(type, data)) yield "unsupported image";
      }
    }
    if (open.size > 0) yield "tool calls must be followed by their tool messages";
  },
};

const anthropicMessages = {
  frame: (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
  error: (error) => ({ type: "error", error }),

  events({ text, thinking, calls, stop = calls.length ? "tool_use" : "end_turn", usage }, request) {
    const deltas = (type, field, parts) => parts.map((part) => ({ type, [field]: part }));
    const thought = ({ text, signature, redacted }) =>
      redacted
        ? [{ type: "redacted_thinking", data: redacted }]
        : [
            { type: "thinking", thinking: "" },
            ...deltas("thinking_delta", "thinking", words(text)),
            ...deltas("signature_delta", "signature", signature ? [signature] : []),
          ];
    const use = ({ id, name, arguments: raw }) => [
      { type: "tool_use", id, name, input: {} },
      ...deltas("input_json_delta", "partial_json", ["", ...fragments(raw)]),
    ];
    const said = [{ type: "text", text: "" }, ...deltas("text_delta", "text", words(text))];
    const answer = [
      ...thinking.map(thought),
      ...(text || calls.length === 0 ? [said] : []),
      ...calls.flatMap((call) => [...call.thinking.map(thought), use(call)]),
    ].flatMap(([content_block, ...rest], index) => [
      { type: "content_block_start", index, content_block },
      ...rest.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]);
    const message = {
      id: "msg_1",
      type: "message",
      role: "assistant",
      model: request.model,
      content: [],
      usage: {
        input_tokens: usage.input,
        output_tokens: 1,
        cache_read_input_tokens: usage.cacheRead,
        cache_creation_input_tokens: usage.cacheWrite,
      },
    };
    return {
      opening: [{ type: "message_start", message }, { type: "ping" }, ...answer.slice(0, -1)],
      closing: [
        answer.at(-1),
        {
          type: "message_delta",
          delta: { stop_reason: stop, stop_sequence: null },
          usage: { output_tokens: usage.output },
        },
        { type: "message_stop" },
      ],
    };
  },

  /** Anthropic's rules, and those that gateways in front of it add. */
  *faults({ messages, system = [], tools = [], tool_choice, max_tokens, thinking }, issued) {
    const definitions = tools.map((tool) => [tool.name, tool.input_schema]);
    yield* toolFaults(definitions, tool_choice?.type);
    yield* thinkingFaults(messages, issued);
    if (!(max_tokens > (thinking?.budget_tokens ?? 0))) yield "max_tokens is missing or too small";
    const blocks = [...system, ...messages.flatMap((message) => message.content)];
    if (blocks.filter((block) => block.cache_control).length > 4) yield "too many cache_control";
    for (const { type, text, source, content } of blocks) {
      if (type === "text" && !text.trim()) yield "text blocks must contain non-whitespace text";
      if (type === "image" && !isImage(source.media_type, source.data)) yield "unsupported image";
      if (type === "tool_result" && !content?.length) yield "tool_result must not be empty";
      if (type === "tool_use" && tools.length === 0) yield "tool blocks need `tools`";
    }

    const ids = new Set();
    let open = [];
    for (const [index, { role, content }] of messages.entries()) {
      if (role !== (index % 2 ? "assistant" : "user")) yield "roles must alternate, user first";
      if (content.length === 0) yield "content must not be empty";
      const answered = content.slice(0, open.length).map((block) => block.tool_use_id);
      if (!open.every((id) => answered.includes(id))) yield "tool_use needs its tool_result next";
      if (content.slice(open.length).some((block) => block.tool_use_id)) yield "stray tool_result";
      open = [];
      for (const { id, name, input } of content.filter((block) => block.type === "tool_use")) {
        if (!/^[\w-]{1,64}$/.test(id) || ids.has(id)) yield "tool_use ids are plain and unique";
        if (!TOOL_NAME.test(name)) yield "invalid tool name";
        if (!isObject(input)) yield "tool_use input must be an object";
        ids.add(id);
        open.push(id);
      }
    }
    if (messages.at(-1).role !== "user") yield "the conversation must end with a user message";
  },
};

function* toolFaults(definitions, choice) {
  if (choice && definitions.length === 0) yield "tool_choice needs `tools`";
  if (choice && choice !== "auto" && choice !== "none") yield "unexpected tool_choice";
  const names = new Set();
  for (const [name = "", schema] of definitions) {
    if (!TOOL_NAME.test(name) || names.has(name)) yield "tool names are plain and unique";
    if (schema?.type !== "object") yield "a tool's schema must be of type object";
    names.add(name);
  }
}

/** Thinking must come back as it was sent. Within the running turn, all of it must. */
function* thinkingFaults(messages, issued) {
  const turnStart = messages.findLastIndex(
    ({ role, content }) => role === "user" && content.some(({ type }) => type === "text"),
  );
  const isThought = (block) => /thinking$/.test(block?.type);
  for (const [index, { content }] of messages.entries()) {
    if (isThought(content.at(-1))) yield "the final block of a message cannot be thinking";
    const before = [];
    for (const block of content) {
      if (isThought(block)) {
        if (!issued.thoughts.has(fingerprint(block))) yield "invalid signature in thinking block";
        if (block.cache_control) yield "thinking cannot have cache_control";
        before.push(fingerprint(block));
      }
      if (index < turnStart || block.type !== "tool_use") continue;
      if (!issued.allows(block.id, "thoughts", before.join())) yield "thinking cannot be modified";
    }
  }
}

const FORMATS = { "/v1/chat/completions": chatCompletions, "/v1/messages": anthropicMessages };
const TOOL_NAME = /^[\w-]{1,64}$/;
const MAGIC = {
  "image/png": "\x89PNG",
  "image/jpeg": "\xff\xd8",
  "image/gif": "GIF8",
  "image/webp": "RIFF",
};

function findFault(format, body, issued) {
  if (!body?.model || !body.messages?.length || !body.stream) {
    return "model, messages and stream are required";
  }
  if (!isWellFormed(body)) return "the body is not valid JSON: lone surrogate in string";
  return format.faults(body, issued).next().value;
}

function isWellFormed(value) {
  if (typeof value === "string") return value.isWellFormed();
  return Object.entries(value ?? {}).every(
    ([key, item]) => key.isWellFormed() && isWellFormed(item),
  );
}

function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isImage(type, data) {
  return type in MAGIC && Buffer.from(data, "base64").toString("latin1").startsWith(MAGIC[type]);
}
