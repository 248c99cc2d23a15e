/** What an MCP client's model can call. */

import type { ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import * as v from "valibot";
import { RuleSet } from "../agent/permissions/rule-set.ts";
import {
  quoteAround,
  quoteHits,
  USUAL_CHARACTERS,
  type Inquiry,
} from "../agent/tools/quoted-history.ts";
import { recallDefinition, recallSchema } from "../agent/tools/recall.ts";
import { proposeNote, rememberDefinitions } from "../agent/tools/remember.ts";
import { defineTool, refusal, type Tool } from "../agent/tools/tool.ts";
import type { Config } from "../config/keys.ts";
import type { Reverie } from "../library/reverie.ts";
import type { Memory } from "../memory/memory.ts";
import { noteOf } from "../memory/note.ts";
import type { WriteMode } from "../memory/review/queue.ts";
import { quoteMemoryHistory } from "./memory-history.ts";

export type McpConfig = Pick<Config, "recall_scope" | "dream_write_mode" | "deny">;
export type McpTool = Tool & { annotations: ToolAnnotations };

const [FEWEST_CHARACTERS, MOST_CHARACTERS] = [1000, 60_000];
/** A larger budget reaches further from a hit. */
const CHARACTERS_PER_EVENT = 500;
const FEWEST_EVENTS = 6;

const text = (description: string) => v.pipe(v.string(), v.description(description));
const BUDGET = {
  max_characters: v.optional(
    v.pipe(
      v.number(),
      v.integer(),
      v.minValue(FEWEST_CHARACTERS),
      v.maxValue(MOST_CHARACTERS),
      v.description(`The longest that the result may be. ${USUAL_CHARACTERS} unless given.`),
    ),
  ),
};

/** Those that `config` allows. Denying `recall` denies all that read. */
export function toolsFor(reverie: Reverie, config: McpConfig, signal: AbortSignal): McpTool[] {
  const { searcher, memory } = reverie;
  const denied = new RuleSet("deny", config.deny, memory.site.cwd);
  const mayRead = config.recall_scope !== "off" && !denied.find("tool", "recall");
  const reading = mayRead
    ? readingTools({ searcher, all: config.recall_scope === "all", signal })
    : [];
  const annotated = (tools: Tool[], readOnlyHint: boolean) =>
    tools.map((tool) => ({
      ...tool,
      annotations: { readOnlyHint, destructiveHint: false, openWorldHint: false },
    }));
  return [
    ...annotated(reading, true),
    ...annotated(writingTools(memory, config.dream_write_mode), false),
  ].filter(({ name }) => !denied.find("tool", name));
}

function readingTools(from: Omit<Inquiry, "characters">): Tool[] {
  const within = (characters = USUAL_CHARACTERS): Inquiry => ({ ...from, characters });
  const { session, seq, ...filters } = recallSchema().entries;
  const recall = { ...recallDefinition(), input: v.strictObject({ ...filters, ...BUDGET }) };
  const readAround = {
    name: "read_around",
    description: "Read a hit from recall, with the messages before and after it.",
    input: v.strictObject({ session: text("The hit's session."), seq: seq.wrapped, ...BUDGET }),
  };
  const memoryHistory = {
    name: "memory_history",
    description: "See how the notes have changed, newest first, or read one note and its past.",
    input: v.strictObject({
      note: v.optional(text("A note's id, to see only that note, at length.")),
      before: v.optional(text("A revision's id, to see only older ones.")),
      ...BUDGET,
    }),
  };
  return [
    defineTool(recall, (input) => {
      if (!input.query?.trim() && !input.file) throw refusal("Give a query or a file.");
      return quoteHits(within(input.max_characters), input);
    }),
    defineTool(readAround, (input) => {
      const inquiry = within(input.max_characters);
      const events = Math.max(Math.floor(inquiry.characters / CHARACTERS_PER_EVENT), FEWEST_EVENTS);
      return quoteAround(inquiry, input.session, input.seq, events);
    }),
    defineTool(memoryHistory, (input) =>
      Promise.resolve(quoteMemoryHistory(within(input.max_characters), input)),
    ),
  ];
}

function writingTools(memory: Memory, writeMode: WriteMode): Tool[] {
  return rememberDefinitions(writeMode).map(({ tool: { isPrivate, ...tool }, usual }) =>
    defineTool(tool, async ({ content, description, type = usual }) => {
      const source = { kind: "model", session: null, turn_id: null } as const;
      const note = noteOf(content, { type, description, source }, memory.site.store);
      await memory.site.register();
      // The user's words cannot be seen from here, so a correction looks like an echo of the old
      // note. It gets the benefit of the doubt only if a person is to review it.
      const seen = { recalled: [], userSaid: writeMode === "review" ? content : "" };
      const { id, merged, reply } = await proposeNote(memory, note, seen, writeMode);
      return merged ? reply : `${reply} They can, with \`reverie memory approve ${id}\`.`;
    }),
  );
}
