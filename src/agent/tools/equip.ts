import type { TurnContext } from "../turn-context.ts";
import type { Tool } from "./tool.ts";

/** What a caller may say about tools. */
export interface ToolOptions {
  /** Offers reverie's own file and shell tools, and gives the project's instructions. */
  workspaceTools?: boolean | undefined;
}

/** What the speaker of a turn works with, besides memory. */
export interface Equipment {
  tools: Tool[];
  /** Follows the instructions. */
  guidance: string | undefined;
}

export function equip(context: TurnContext): Promise<Equipment> {
  return Promise.resolve({ tools: [], guidance: context.options.workspaceTools ? "" : undefined });
}
