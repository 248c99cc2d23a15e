import { quote } from "../../base/text.ts";
import type { ToolCallBlock, ToolResultBlock } from "../../sessions/events.ts";
import { isRefusal, type Tool } from "./tool.ts";

/** Runs the tool calls of one turn, whoever makes them, up to its limit. */
export class Allowance {
  #left: number;

  constructor(maxToolCalls: number) {
    this.#left = maxToolCalls;
  }

  /** Whether a call has been turned down for being over the limit. */
  get isExceeded(): boolean {
    return this.#left < 0;
  }

  /** Every call gets a result, unless the store itself fails. */
  async run(tools: readonly Tool[], { id, name, input }: ToolCallBlock): Promise<ToolResultBlock> {
    const result = (output: string, is_error = true) =>
      ({ type: "tool_result", id, output, is_error }) as const;
    if (--this.#left < 0)
      return result("This turn has used up its tool calls. Answer with what you have.");
    const tool = tools.find((known) => known.name === name);
    if (!tool) return result(`There is no tool ${quote(name)}.`);
    try {
      return result(await tool.run(input), false);
    } catch (error) {
      if (isRefusal(error)) return result(`${error.message} ${error.hint}`.trim());
      throw error;
    }
  }
}
