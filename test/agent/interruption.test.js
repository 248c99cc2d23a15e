import { connectModel } from "../../src/index.ts";
import { eventsOf, failure, newSession, text } from "../support/library.js";
import { startWireServer } from "../support/wire-server.js";

describe.each(["openai", "anthropic"])("an interruption of a tool loop over %s", (provider) => {
  let server, reverie, session, model;
  beforeEach(async () => {
    server = await startWireServer();
    ({ reverie, session } = await newSession());
    model = await connectModel({ provider, model: "m", baseUrl: `${server.url}/v1` });
  });
  afterEach(() => server.close());

  const remember = (content) => ({ name: "remember", input: { content } });

  /** Then checks that the stream is closed, and that the session can be resumed. */
  async function interruptAt(isTime) {
    const cancel = new AbortController();
    const onProgress = (progress) => isTime(progress) && cancel.abort();
    await expect(
      reverie.run(session, "go", { model, signal: cancel.signal, onProgress }),
    ).rejects.toEqual(failure("INTERRUPTED"));
    await server.drained();
    const events = eventsOf(session);
    await session.close();
    const resumed = await reverie.sessions.resume(session.id);
    expect(await reverie.run(resumed, "again", { model })).toMatchObject({ text: "ok" });
    return events;
  }

  test("keeps the text of a later step as partial, and drops the call that it was making", async () => {
    const cut = { text: "Half", calls: [remember("Never kept")], hang: true };
    server.script({ calls: [{ name: "nothing" }] }, cut);
    const events = await interruptAt(({ type }) => type === "text_delta");
    expect(events.slice(-2)).toMatchObject([
      { content: [text("Half")], partial: true },
      { settlement: "interrupted" },
    ]);
    expect(JSON.stringify(server.requests.at(-1).body)).not.toMatch(/Half|Never kept/);
  });

  test("runs none of the calls that were still waiting", async () => {
    server.script({ calls: [{ name: "nothing" }, remember("Never kept")] });
    const events = await interruptAt(({ role }) => role === "tool");
    expect(events.filter(({ role }) => role === "tool")).toHaveLength(1);
    expect(JSON.stringify(server.requests.at(-1).body)).toContain("The call was interrupted");
  });
});
