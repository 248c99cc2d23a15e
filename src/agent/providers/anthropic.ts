import { createAnthropic, type AnthropicLanguageModelOptions } from "@ai-sdk/anthropic";
import { jsonSchema } from "ai";
import { quote } from "../../base/text.ts";
import { ModelError } from "../model.ts";
import type { Dialect, SdkCall } from "./dialect.ts";
import { afterword, conversation, systemTexts } from "./history.ts";

const CACHE_BREAKPOINT = { anthropic: { cacheControl: { type: "ephemeral" } } };

/** Tokens of thinking at each effort, for the models that take a budget instead of a level. */
const THINKING_BUDGETS = { low: 2048, medium: 8192, high: 16_384, xhigh: 24_576, max: 30_720 };
type Effort = keyof typeof THINKING_BUDGETS;
type Thinking = Pick<AnthropicLanguageModelOptions, "thinking" | "effort">;

/** Claude up to 4.5. Later models think adaptively. */
const TAKES_BUDGET = /claude-(3|[a-z]+-4(-[015](?!\d)|-\d{8}|@|$))/;

/** Gateways refuse past tool calls unless some tool is defined. This one can never be called. */
const NO_TOOLS = {
  tools: {
    unavailable: {
      description: "No tool can be called in this turn.",
      inputSchema: jsonSchema({ type: "object", properties: {} }),
    },
  },
  toolChoice: "none",
} satisfies Partial<SdkCall>;

export const dialect: Dialect = {
  efforts: Object.keys(THINKING_BUDGETS),

  // A blank key, unlike a missing one, keeps the SDK from looking in the environment.
  open: (model, baseURL, fetch) => createAnthropic({ baseURL, fetch, apiKey: "" }).messages(model),

  phrase(model, request) {
    const messages = conversation(request.messages);
    const thinking = request.effort ? thinkingOptions(model, request.effort) : {};
    return {
      system: systemTexts(request).map((content) => ({
        role: "system",
        content,
        providerOptions: CACHE_BREAKPOINT,
      })),
      messages: [
        ...messages.map((message) =>
          message === messages.at(-1) ? { ...message, providerOptions: CACHE_BREAKPOINT } : message,
        ),
        // Past the breakpoint, since the next request will not repeat it.
        ...afterword(request).flatMap((message) => conversation([message])),
      ],
      maxOutputTokens: outputLimit(model, thinking),
      providerOptions: { anthropic: thinking },
      ...(messages.some(({ role }) => role === "tool") && NO_TOOLS),
    };
  },
};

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
