/** The one tool that a dream offers. */

import * as v from "valibot";
import { oneLine } from "../../base/text.ts";
import { NOTE_TYPES } from "../../memory/note.ts";
import type { Json } from "../../sessions/events.ts";
import type { ToolSpec } from "../model.ts";
import { NOTE_FIELDS, TYPES_EXPLAINED } from "../tools/remember.ts";
import { jsonSchemaOf, textField } from "../tools/tool.ts";

const FIELDS = {
  ...NOTE_FIELDS,
  type: v.optional(v.pipe(v.picklist(NOTE_TYPES), v.description(TYPES_EXPLAINED))),
  id: v.pipe(v.string(), v.description("Of the note, or your own as a part.")),
  name: textField("Of the new part or skill.", 128),
  role: v.pipe(v.string(), v.description("One that the mode already has.")),
  instruction: textField("What the new part attends to, addressed to it.", 8192),
  instructions: textField("The steps of the skill.", 8192),
  turn: v.optional(v.pipe(v.number(), v.description("The number of the turn that shows it."))),
};

function action<const Name extends string, const Key extends keyof typeof FIELDS>(
  name: Name,
  ...keys: Key[]
) {
  const fields = Object.fromEntries(keys.map((key) => [key, FIELDS[key]]));
  const own = fields as Pick<typeof FIELDS, Key>;
  return v.strictObject({ action: v.literal(name), turn: FIELDS.turn, ...own });
}

export const SUGGESTION = v.variant("action", [
  action("remember", "type", "description", "content"),
  action("revise", "id", "content"),
  action("forget", "id"),
  action("skill", "name", "description", "instructions"),
  action("add_part", "name", "role", "instruction"),
  action("retire_part", "id"),
]);
export type Suggestion = v.InferOutput<typeof SUGGESTION>;

const ACTIONS = SUGGESTION.options.map(({ entries }) => entries.action.literal);

export const DREAM_SUGGEST: ToolSpec = {
  name: "dream_suggest",
  description:
    "Propose one change. Give only the fields of its action, and turn: " +
    "remember {type, description, content}; revise {id, content}; forget {id}; " +
    "skill {name, description, instructions}; add_part {name, role, instruction}; retire_part {id}.",
  // Providers refuse a union at the top of a schema, so the fields of all actions are one object.
  inputSchema: jsonSchemaOf(
    v.strictObject({ action: v.picklist(ACTIONS), ...v.partial(v.object(FIELDS)).entries }),
  ),
};

/** One line on what was proposed, however malformed that is. */
export function describeInput(input: Json): { action: string | null; summary: string } {
  const fields = (input ?? {}) as Record<string, Json | undefined>;
  const subject = [fields.name, fields.id, fields.content].find((text) => typeof text === "string");
  return {
    action: typeof fields.action === "string" ? oneLine(fields.action, 40) : null,
    summary: oneLine(subject ?? (typeof input === "string" ? input : JSON.stringify(input)), 120),
  };
}
