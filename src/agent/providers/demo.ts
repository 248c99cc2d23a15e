import { oneLine, plural } from "../../base/text.ts";
import { NO_USAGE, textOf } from "../../sessions/events.ts";
import type { Model, ModelOutput, ModelRequest } from "../model.ts";
import { dreamOf } from "./demo-dream.ts";

const HOW_TO_CHOOSE = `This is reverie's offline demo: no model is answering. To talk to a real one,
set ANTHROPIC_API_KEY or OPENAI_API_KEY, and add one of:

    --provider anthropic --model NAME
    --provider openai --model NAME

\`reverie config set\` keeps the choice for new sessions, and its \`base_url\`
reaches a local server such as Ollama.`;

/** Offline and deterministic: it says what it was given, which shows that resuming and memory work. */
export const demoModel: Model = {
  provider: "demo",
  name: "demo",
  stream: outputs,
};

async function* outputs(request: ModelRequest): AsyncGenerator<ModelOutput> {
  const { tools, messages } = request;
  const first = textOf(messages[0]?.content ?? []);
  // A turn always lists its tools, so no prompt can pass for a request to summarise.
  if (!tools && first.startsWith("<conversation")) {
    yield { type: "text", text: (await import("./demo-summary.ts")).summaryOf(first) };
  } else if (tools?.some(({ name }) => name === "dream_suggest")) yield* dreamOf(first);
  else if (tools?.some(({ name }) => name === "update_goal"))
    yield* (await import("./demo-goal.ts")).goalStepOf(request);
  else yield* answer(request);
  yield { type: "finish", usage: NO_USAGE };
}

function* answer({
  messages,
  background = "",
  recalled = "",
}: ModelRequest): Generator<ModelOutput> {
  const prompt = oneLine(textOf(messages.at(-1)?.content ?? []), 240);
  const notes = (background + recalled).split("<note ").length - 1;
  const given = `${plural(messages.length - 1, "earlier message")} and ${plural(notes, "memory note")}`;
  yield { type: "text", text: `[demo] You said: ${prompt}\n\n` };
  yield { type: "text", text: `I was given ${given}.\n\n${HOW_TO_CHOOSE}` };
}
