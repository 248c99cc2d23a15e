import { plural } from "../base/text.ts";
import type { ContextMessage } from "../sessions/events.ts";
import { joined, memoryText, skillsText } from "./background.ts";
import type { ModelRequest } from "./model.ts";
import { textTokens } from "./tokens.ts";
import type { TurnContext, Voice } from "./turn-context.ts";
import { fitToBudget, requestBudget } from "./window.ts";

const INSTRUCTIONS =
  "You are reverie, an assistant in a developer's terminal. Answer directly and accurately, in " +
  "Markdown, and say so when you are unsure. You have only the tools that you are offered now, " +
  "whatever calls the conversation shows.";

/**
 * The first request of `voice` in a turn. Later steps only add to it, since providers tie both
 * their cache and their signed reasoning to all that came before.
 *
 * With `glance`, only about that many tokens of the conversation are shown, and no one is warned.
 */
export function buildRequest(
  { session, recall, skills, options, warn }: TurnContext,
  conversation: ContextMessage[],
  voice: Voice,
  glance?: number,
): ModelRequest {
  const { contextWindow, signal } = options;
  const instructions = joined(options.instructions ?? INSTRUCTIONS, voice.persona) ?? "";
  const background = joined(skillsText(skills), memoryText(recall.standing));
  const recalled = joined(memoryText(recall.matches), voice.briefing);
  const tools = voice.tools.map(({ name, description, inputSchema }) => ({
    name,
    description,
    inputSchema,
  }));

  const fixed = [instructions, background, recalled, JSON.stringify(tools)].join("");
  const room = Math.min(requestBudget(contextWindow) - textTokens(fixed), glance ?? Infinity);
  const { messages, shortened, omitted } = fitToBudget(conversation, room);
  if (shortened + omitted > 0 && glance === undefined) {
    const cuts = [
      ...(shortened > 0 ? [`${plural(shortened, "old tool result")} shortened`] : []),
      ...(omitted > 0 ? [`${plural(omitted, "old message")} left out`] : []),
    ];
    warn({
      message: `To fit ${contextWindow} tokens, the model sees this conversation with ${cuts.join(" and ")}.`,
      hint: "The transcript is whole. Raise context_window if the model takes more.",
    });
  }
  const effort = session.settings.effort ?? undefined;
  return { instructions, background, messages, recalled, tools, effort, signal };
}
