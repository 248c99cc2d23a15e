import { SessionManager } from "@mariozechner/pi-coding-agent";
import { readTurns, sessionFiles } from "../data/files.js";
import { stopwatch } from "../harness/stopwatch.js";

/** Writes a data set through pi's own API. With `compaction`, each session ends with one. */
export async function build({ folder, data, project, compaction }) {
  for (const file of sessionFiles(data)) {
    const session = SessionManager.create(project, folder);
    const ids = [];
    for await (const turn of readTurns(file)) {
      for (const message of turn) ids.push(session.appendMessage(translate(message, turn)));
    }
    if (compaction) session.appendCompaction(compaction.summary, ids.at(-compaction.live), 0);
  }
}

export function openContext({ folder }) {
  const [file] = sessionFiles(folder);
  const elapsed = stopwatch();
  const { messages } = SessionManager.open(file).buildSessionContext();
  return { ms: elapsed(), count: messages.length };
}

export async function list({ folder, project }) {
  const elapsed = stopwatch();
  const sessions = await SessionManager.list(project, folder);
  return { ms: elapsed(), count: sessions.length };
}

function translate({ role, content, provider, model, usage }, turn) {
  const timestamp = Date.now();
  if (role === "user") return { role, content, timestamp };
  if (role === "tool") {
    const [{ id, output, is_error }] = content;
    const call = turn.flatMap(({ content }) => content).find((block) => block.id === id);
    return {
      role: "toolResult",
      toolCallId: id,
      toolName: call.name,
      content: [{ type: "text", text: output }],
      isError: is_error,
      timestamp,
    };
  }
  return {
    role,
    content: content.map(translateBlock),
    api: "openai-completions",
    provider,
    model,
    usage: {
      input: usage.input_tokens - usage.cache_read_tokens,
      output: usage.output_tokens,
      cacheRead: usage.cache_read_tokens,
      cacheWrite: 0,
      totalTokens: usage.input_tokens + usage.output_tokens,
      cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 },
    },
    stopReason: content.at(-1).type === "tool_call" ? "toolUse" : "stop",
    timestamp,
  };
}

function translateBlock(block) {
  if (block.type !== "tool_call") return block;
  return { type: "toolCall", id: block.id, name: block.name, arguments: block.input };
}
