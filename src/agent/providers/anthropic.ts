import { createAnthropic, type AnthropicLanguageModelOptions } from "@ai-sdk/anthropic";
import { quote } from "../../base/text.ts";
import { ModelError } from "../model.ts";
import { offer, type Dialect, type SdkMessage } from "./dialect.ts";
import { conversation, systemTexts } from "./history.ts";
import { fieldsOf, isName, mending, UNNAMED, type Fields } from "./mend.ts";
import { proofOf } from "./signatures.ts";

const CACHE_BREAKPOINT = { anthropic: { cacheControl: { type: "ephemeral" } } };

/** Tokens of thinking at each effort, for the models that take a budget instead of a level. */
const THINKING_BUDGETS = { low: 2048, medium: 8192, high: 16_384, xhigh: 24_576, max: 30_720 };
type Effort = keyof typeof THINKING_BUDGETS;
type Thinking = Pick<AnthropicLanguageModelOptions, "thinking" | "effort">;

/** Claude up to 4.5. Later models think adaptively. */
const TAKES_BUDGET = /claude-(3|[a-z]+-4(-[015](?!\d)|-\d{8}|@|$))/;

/** Gateways refuse past tool calls unless some tool is defined. This one can never be called. */
const NO_TOOLS = offer({
  tools: [
    {
      name: "unavailable",
      description: "No tool can be called in this turn.",
      inputSchema: { type: "object", properties: {} },
    },
  ],
  toolsForbidden: true,
});

export const dialect: Dialect = {
  efforts: Object.keys(THINKING_BUDGETS),

  // A blank key, unlike a missing one, keeps the SDK from looking in the environment.
  open: (model, baseURL, fetch) =>
    createAnthropic({ baseURL, fetch: mending(fetch, mendCall), apiKey: "" }).messages(model),

  phrase(model, request) {
    const system = systemTexts(request).map((content): SdkMessage => ({ role: "system", content }));
    const { messages, lastPrompt } = conversation(request, {
      // Past the prompt's breakpoint, since the next turn will not repeat it.
      recalledApart: true,
      reasoningOptions,
    });
    // Four at most. The next turn reuses the prefix up to the prompt, and the next step all of it.
    const lastStep = request.messages.at(-1)?.role === "user" ? undefined : messages.at(-1);
    for (const message of [...system, lastPrompt, lastStep]) {
      if (message) message.providerOptions = CACHE_BREAKPOINT;
    }

    const thinking = request.effort ? thinkingOptions(model, request.effort) : {};
    const needsPlaceholder = !request.tools?.length && messages.some(({ role }) => role === "tool");
    return {
      prompt: [...system, ...messages],
      maxOutputTokens: outputLimit(model, thinking),
      // Calls are only used whole, so there is no need for a field that gateways may not know.
      providerOptions: { anthropic: { ...thinking, toolStreaming: false } },
      ...(needsPlaceholder ? NO_TOOLS : offer(request)),
    };
  },
};

/** Anthropic takes back only the thinking that it signed. */
function reasoningOptions(tagged: string | undefined): SdkMessage["providerOptions"] {
  const signature = proofOf("thinking", tagged);
  const redactedData = proofOf("redacted", tagged);
  return signature || redactedData ? { anthropic: { signature, redactedData } } : undefined;
}

function mendCall(event: Fields): void {
  const block = fieldsOf(event.content_block);
  if (block.type !== "tool_use") return;
  if (typeof block.id !== "string") block.id = "";
  if (!isName(block.name)) block.name = UNNAMED;
}

function thinkingOptions(model: string, effort: string): Thinking {
  if (!isEffort(effort)) {
    throw new ModelError("PROVIDER", `Anthropic has no effort level ${quote(effort)}.`, {
      hint: `Set effort to one of ${Object.keys(THINKING_BUDGETS).join(", ")}.`,
      dispatched: false,
    });
  }
  return TAKES_BUDGET.test(model)
    ? { thinking: { type: "enabled", budgetTokens: THINKING_BUDGETS[effort] } }
    : { thinking: { type: "adaptive", display: "summarized" }, effort };
}

function isEffort(effort: string): effort is Effort {
  return Object.hasOwn(THINKING_BUDGETS, effort);
}

/**
 * Left alone, the SDK asks for up to 128,000 tokens from Claude and 4,096 from anything else. It
 * adds a thinking budget to this limit, and lowers the sum to fit a model that it knows.
 */
function outputLimit(model: string, { effort }: Thinking): number {
  if (!/claude-(?!3)/.test(model)) return 8192;
  // Adaptive thinking has no budget of its own, and counts as output.
  return effort ? 64_000 : 32_000;
}
