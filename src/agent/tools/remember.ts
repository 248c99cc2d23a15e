import * as v from "valibot";
import type { Memory } from "../../memory/memory.ts";
import { NOTE_TYPES, noteOf, type Note, type Owner } from "../../memory/note.ts";
import { proposalOf } from "../../memory/review/proposal.ts";
import type { WriteMode } from "../../memory/review/queue.ts";
import { textOf } from "../../sessions/events.ts";
import { repetitionIn } from "../repetition.ts";
import type { TurnContext } from "../turn-context.ts";
import { defineTool, refusal, textField, type Tool } from "./tool.ts";

export const NOTE_FIELDS = {
  content: textField(
    "One fact that will still hold in later sessions, understandable alone.",
    8192,
  ),
  description: v.optional(
    v.pipe(v.string(), v.description("One line that stands for it in lists.")),
  ),
};

export const TYPES_EXPLAINED =
  "user: about the person, for all their projects. feedback: how they want you to work. " +
  "project: about this project. reference: where something is to be found.";

/** None if there is nothing that it could write. Only a part, its `owner`, has private notes. */
export function rememberDefinitions(writeMode: WriteMode, owner?: Owner) {
  const shared = writeMode === "off" ? [] : NOTE_TYPES;
  const types = [...shared, ...(owner ? (["private"] as const) : [])];
  const [usual] = types;
  if (!usual) return [];

  const explained = [shared.length > 0 && TYPES_EXPLAINED, owner && "private: for you alone."];
  const type = v.pipe(v.picklist(types), v.description(explained.filter(Boolean).join(" ")));
  const tool = {
    name: "remember",
    description:
      "Save a note for later sessions, when the user asks you to or states a lasting preference " +
      "or decision. Never save secrets, passing details, or what your notes already say.",
    input: v.strictObject({ ...NOTE_FIELDS, type: v.optional(type) }),
    isPrivate: owner !== undefined,
  };
  return [{ tool, usual }];
}

export function rememberTools(context: TurnContext, owner?: Owner): Tool[] {
  return rememberDefinitions(context.options.writeMode, owner).map(({ tool, usual }) =>
    defineTool(tool, async ({ content, description, type = usual }) => {
      const { session, turn, memory } = context;
      const source = { kind: "model", session: session.id, turn_id: turn.turn_id } as const;
      const fields = { type, description, source, ...(type === "private" && { part: owner }) };
      const note = noteOf(content, fields, memory.site.store);
      if (!note.part) return propose(context, note);
      await memory.parts.keep([note]);
      return `Kept as your private note ${note.id}.`;
    }),
  );
}

async function propose(context: TurnContext, note: Note): Promise<string> {
  const { memory, recall, prompt, options, turn } = context;
  const userSaid = options.by?.kind === "agent" ? "" : textOf(prompt);
  const seen = { recalled: [...recall.standing, ...recall.matches], userSaid };
  const { id, merged, reply } = await proposeNote(memory, note, seen, options.writeMode);
  await context.record({ type: "proposed", turn_id: turn.turn_id, candidate: id, merged });
  return reply;
}

/** Puts a model's note in the review queue, or refuses it. `reply` is what the model is told. */
export async function proposeNote(
  memory: Memory,
  after: Note,
  seen: Parameters<typeof repetitionIn>[2],
  writeMode: WriteMode,
) {
  const { session, turn_id } = after.source;
  const origin = { project: memory.site.project(), session, turn_id, dream: null };
  const proposal = proposalOf({ before: null, after }, origin);
  const objection =
    (await repetitionIn(memory, after.content, seen)) ?? memory.candidates.objection(proposal);
  if (objection) throw refusal(`Not saved. ${objection}`);

  const { id, state } = await memory.candidates.propose(proposal, writeMode);
  const merged = state === "approved";
  const reply = merged ? "Saved." : "Proposed. It takes effect only once the user approves it.";
  return { id, merged, reply };
}
