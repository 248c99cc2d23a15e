import { connectModel } from "../../src/index.ts";
import { newSession } from "../support/library.js";
import { startWireServer } from "../support/wire-server.js";
import { cueOf } from "./support.js";

const mail = (to, message) => ({ name: "peer_send", input: { to, message } });
const REPORT = { name: "state_report", input: { activation: 0.8 }, signature: "signed" };

// The server answers 400 to a request that breaks a provider's rule, which would fail that part.
test.each(["openai", "anthropic"])(
  "parts think, call tools, confer and answer over %s, turn after turn",
  async (provider) => {
    const server = await startWireServer();
    const script = {
      "Desire drafts": [
        { text: "Go.", calls: [mail("Reality", "PING"), mail("Standards", "PING")] },
      ],
      "Reality drafts": [{ calls: [REPORT] }, { calls: [REPORT] }, { text: "Feasible." }],
      "Standards drafts": [{ text: "" }, { calls: [{ name: "relate", arguments: "{oops" }] }],
      "Reality speaks": [
        { text: "One moment.", calls: [mail("Desire", "Sure?"), mail("Standards", "Sure?")] },
        { calls: [{ name: "remember", input: { content: "Ship on Mondays" } }, REPORT] },
        { text: "The answer." },
      ],
    };
    server.answerWith((body) => ({
      reasoning: "MUSING",
      ...(script[cueOf(body)]?.shift() ?? { text: "Fine." }),
    }));

    try {
      const settings = { effort: "high" };
      const { reverie, session } = await newSession({ mode: "freudian", settings });
      const model = await connectModel({ provider, model: "m", baseUrl: `${server.url}/v1` });
      expect(await reverie.run(session, "question", { model })).toMatchObject({
        speaker: "Reality",
        text: "The answer.",
        limited: false,
        input_tokens: 120,
        output_tokens: 60,
      });
      expect(server.requests).toHaveLength(12);
      expect(reverie.memory.candidates.count()).toBe(1);

      expect(await reverie.run(session, "and then?", { model })).toMatchObject({ text: "Fine." });
      expect(JSON.stringify(server.requests.slice(12))).not.toContain("MUSING");
    } finally {
      await server.close();
    }
  },
);
