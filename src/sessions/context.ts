import type { Block, ContextMessage, LoggedEvent, ToolResultBlock } from "./events.ts";

type ToolMessage = Extract<ContextMessage, { role: "tool" }>;

const NO_RESULT = "The call was interrupted; no result was recorded.";

/**
 * What a model is shown of `events`, which start at the live context. However the log was cut or
 * imported, each tool call is followed by its result, and no result stands alone.
 */
export function buildContext(events: Iterable<LoggedEvent>): ContextMessage[] {
  let summary: string | undefined;
  const messages = new Set<ContextMessage>();
  const prompts = new Map<string, ContextMessage | undefined>();
  /** Calls whose result is still a placeholder, which the real one overwrites. */
  const awaited = new Map<string, { reply: ToolMessage; result: ToolResultBlock }>();

  const addUser = (blocks: Block[]) => {
    const content = blocks.filter((block) => block.type === "image" || isText(block));
    const message = content.length > 0 ? { role: "user" as const, content } : undefined;
    if (message) messages.add(message);
    return message;
  };

  const addAssistant = (blocks: Block[]) => {
    const reply: ToolMessage = { role: "tool", content: [] };
    const content = blocks
      .filter((block) => block.type === "tool_call" || isText(block))
      .filter((block) => {
        if (block.type === "text") return true;
        const { id } = block;
        if (awaited.get(id)?.reply === reply) return false;
        const result: ToolResultBlock = {
          type: "tool_result",
          id,
          output: NO_RESULT,
          is_error: true,
        };
        reply.content.push(result);
        awaited.set(id, { reply, result });
        return true;
      });
    if (content.length > 0) messages.add({ role: "assistant", content });
    if (reply.content.length > 0) messages.add(reply);
  };

  const addResults = (blocks: Block[]) => {
    let reply: ToolMessage | undefined;
    for (const block of blocks) {
      if (block.type === "image") reply?.content.push(block);
      if (block.type !== "tool_result") continue;
      const call = awaited.get(block.id);
      awaited.delete(block.id);
      if (call) Object.assign(call.result, block);
      reply = call?.reply;
    }
  };

  const withdrawPrompt = (turnId: string) => {
    const prompt = prompts.get(turnId);
    if (prompt) messages.delete(prompt);
  };

  for (const event of events) {
    if (event.type === "compaction") summary = event.summary;
    else if (event.type === "injected") addUser(event.content);
    else if (event.type === "turn_settled" && event.rejected) withdrawPrompt(event.turn_id);
    else if (event.type === "turn_retried") {
      // The prompt moves to where it is answered.
      withdrawPrompt(event.turn_id);
      prompts.set(event.turn_id, addUser(event.content));
    } else if (event.type === "message" && !event.partial) {
      if (event.role === "user") prompts.set(event.turn_id, addUser(event.content));
      else if (event.role === "assistant") addAssistant(event.content);
      else addResults(event.content);
    }
  }

  if (summary === undefined) return [...messages];
  const text = `The conversation so far, in summary:\n\n${summary}`;
  return [{ role: "user", content: [{ type: "text", text }] }, ...messages];
}

function isText(block: Block): block is Extract<Block, { type: "text" }> {
  return block.type === "text" && /\S/.test(block.text);
}
