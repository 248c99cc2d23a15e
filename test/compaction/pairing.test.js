import fc from "fast-check";
import { connectModel } from "../../src/index.ts";
import { anyMessage, expectPaired } from "../sessions/support/conversations.js";
import { call, newWorld, result, returned, said, text } from "../support/library.js";
import { startWireServer } from "../support/wire-server.js";
import { SUMMARY } from "./support.js";

const PROVIDERS = ["openai", "anthropic"];
const WINDOW = 4200;

const provider = fc.constantFrom(...PROVIDERS);
const point = fc.nat(1000);
const size = fc.constantFrom(10, 1500, 4000, 9000);
const summary = fc.constantFrom(SUMMARY, SUMMARY, SUMMARY, "<analysis>Hm.</analysis>");
const step = fc.record({ calls: fc.integer({ min: 1, max: 3 }), size, overflows: fc.nat(7) });
const of = (type, fields = {}) => fc.record({ type: fc.constant(type), ...fields });
const pair = fc
  .tuple(fc.constantFrom("a", "b"), size)
  .map(([id, length]) => [said([text("So"), call(id)]), returned(result(id, "r".repeat(length)))]);
const messages = fc.array(fc.oneof(pair, pair, anyMessage), { maxLength: 6 });
const run = of("run", {
  provider,
  summary,
  steps: fc.array(step, { maxLength: 4 }),
  /** How many reports of progress pass before it is interrupted. */
  patience: fc.option(fc.nat(14), { freq: 2 }),
});
const action = fc.oneof(
  { weight: 3, arbitrary: run },
  { weight: 3, arbitrary: of("record", { messages, cut: fc.option(point, { freq: 2 }) }) },
  of("fork", { point: fc.option(point) }),
  of("rewind", { point, redoes: fc.boolean() }),
  of("compact", { provider, summary }),
);

test("every context is paired and accepted by both providers, whatever happened before", async () => {
  const server = await startWireServer();
  const world = newWorld();
  const reverie = world.open();
  const connect = (name) =>
    connectModel({ provider: name, model: "m", baseUrl: `${server.url}/v1` });
  const models = { openai: await connect("openai"), anthropic: await connect("anthropic") };
  const seen = new Set();
  let script = { steps: [] };
  let accepted = 0;

  // The server asks for an answer only to a request that breaks none of the provider's rules.
  server.answerWith((body) => {
    accepted++;
    if (JSON.stringify(body).includes("Write the hand-over now")) return { text: script.summary };
    const next = script.steps.shift();
    if (!next) return { text: "Done" };
    if (next.overflows === 3) return { status: 400, message: "prompt is too long" };
    const calls = Array(next.calls).fill({ name: "nothing", signature: "signed" });
    return { reasoning: "Hm", text: "s".repeat(next.size), calls };
  });

  const allowing =
    (...codes) =>
    (error) => {
      if (!codes.includes(error.code)) throw error;
      seen.add(error.code);
    };
  const perform = {
    async run(session, { provider: name, summary: reply, steps, patience }) {
      script = { summary: reply, steps: [...steps] };
      const cancel = new AbortController();
      let reports = 0;
      const onProgress = ({ type, trigger, keep_prompt, summary: made }) => {
        if (type === "compaction") seen.add(trigger).add(made ? "summary" : "trim");
        if (keep_prompt) seen.add("mid-turn");
        if (reports++ === patience) cancel.abort();
      };
      const options = { contextWindow: WINDOW, confirmCost: async () => true, onProgress };
      await reverie
        .run(session, "Go on", { ...options, model: models[name], signal: cancel.signal })
        .catch(allowing("INTERRUPTED", "CONTEXT_OVERFLOW"));
    },
    async record(session, { messages: all, cut }) {
      const [turn, flat] = [await session.submit("Work"), all.flat()];
      if (cut === null) await turn.complete(...flat);
      else await turn.interrupt(...flat.slice(0, cut % (flat.length + 1)));
    },
    async fork(session, { point: at }) {
      const seq = at === null ? undefined : 1 + (at % (session.nextSeq - 1));
      const { id } = await session.fork({ seq });
      await session.close();
      return reverie.sessions.resume(id);
    },
    async rewind(session, { point: at, redoes }) {
      const { items } = session.read().turns();
      if (items.length === 0) return;
      const [before, node] = [session.read().context(), items[at % items.length].node_id];
      await reverie.rewind(session, { node, only: "conversation" });
      if (!redoes) return;
      expectPaired(session.read().context());
      await reverie.redo(session);
      expect(session.read().context()).toEqual(before);
    },
    async compact(session, { provider: name, summary: reply }) {
      script = { summary: reply, steps: [] };
      const options = { model: models[name], contextWindow: WINDOW };
      const report = await reverie.compact(session, options).catch(allowing("PROVIDER"));
      if (report?.outcome === "summarised") seen.add("manual");
    },
  };

  const expectAccepted = async (context) => {
    script = { steps: [] };
    const request = {
      instructions: "Hi",
      messages: [...context, { role: "user", content: [text("?")] }],
    };
    for (const name of PROVIDERS) {
      let last;
      for await (const output of models[name].stream(request)) last = output;
      expect(last.type).toBe("finish");
    }
  };

  const check = async (actions) => {
    let session = await reverie.sessions.create();
    await session.record("Start", [said("Ready")]);
    for (const next of actions) {
      session = (await perform[next.type](session, next)) ?? session;
      expect(session.read().pending).toBeUndefined();
      expectPaired(session.read().context());
      await expectAccepted(session.read().context());
    }
    await session.close();
    expect(server.requests).toHaveLength(accepted);
  };

  try {
    const actions = fc.array(action, { minLength: 5, maxLength: 12 });
    await fc.assert(fc.asyncProperty(actions, check), { seed: 1, numRuns: 30, endOnFailure: true });
  } finally {
    await server.close();
  }
  const unexpected = (warning) => !/nothing was compacted|want of a summary/.test(warning);
  expect(world.takeWarnings().filter(unexpected)).toEqual([]);
  const kinds = ["automatic", "overflow", "manual", "trim", "summary", "mid-turn", "INTERRUPTED"];
  expect([...seen]).toEqual(expect.arrayContaining(kinds));
});
