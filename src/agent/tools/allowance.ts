import { quote } from "../../base/text.ts";
import type { ToolCallBlock, ToolResultBlock } from "../../sessions/events.ts";
import { isRefusal, type Tool } from "./tool.ts";

type Caller = (tool: Tool, call: ToolCallBlock) => Promise<string>;

/** Runs the tool calls of one turn, whoever makes them, up to its limit. */
export class Allowance {
  readonly #call: Caller;
  #left: number;

  constructor(maxToolCalls: number, call: Caller) {
    this.#call = call;
    this.#left = maxToolCalls;
  }

  /** Whether a call has been turned down for being over the limit. */
  get isExceeded(): boolean {
    return this.#left < 0;
  }

  /** Every call gets a result, unless the store itself fails. */
  async run(tools: readonly Tool[], call: ToolCallBlock): Promise<ToolResultBlock> {
    const { id, name } = call;
    const result = (output: string, is_error = true) =>
      ({ type: "tool_result", id, output, is_error }) as const;
    if (--this.#left < 0)
      return result("This turn has used up its tool calls. Answer with what you have.");
    const tool = tools.find((known) => known.name === name);
    if (!tool) return result(`There is no tool ${quote(name)}.`);
    try {
      return result(await this.#call(tool, call), false);
    } catch (error) {
      if (isRefusal(error)) return result(`${error.message} ${error.hint}`.trim());
      throw error;
    }
  }
}
