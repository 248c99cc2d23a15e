/** Takes a dream's proposals one by one, and keeps those that the rules allow. */

import { shortId } from "../../base/ids.ts";
import { oneLine, plural, quote } from "../../base/text.ts";
import type { Change } from "../../memory/changes.ts";
import type { Refusal } from "../../memory/dreams/commit.ts";
import type { Memory } from "../../memory/memory.ts";
import { noteOf, parseContent, withContent, type Note } from "../../memory/note.ts";
import { countNotes, ownedNotesIn } from "../../memory/notes.ts";
import { brokenRule, withChanges, type Part } from "../../memory/parts/membership.ts";
import type { Mode } from "../../memory/parts/modes.ts";
import { proposalOf, wording, type Proposal } from "../../memory/review/proposal.ts";
import type { ToolCallBlock } from "../../sessions/events.ts";
import type { Tuning } from "../options.ts";
import { isRefusal, parseInput, refusal } from "../tools/tool.ts";
import type { Evidence } from "./evidence.ts";
import type { ReadTurn } from "./reading.ts";
import { describeInput, DREAM_SUGGEST, SUGGESTION, type Suggestion } from "./suggestion.ts";

export type Acceptance = Omit<Refusal, "reason">;

export interface Brief extends Pick<Tuning, "writeMode" | "maxParts"> {
  dream: string;
  project: string;
  mode: Mode;
  memory: Memory;
  evidence: Evidence;
  /** As the dream began. */
  parts: Part[];
}

const MOST_PER_PART = 24;
const MOST_MEMBER_CHANGES_PER_PART = 2;
/** One dream may drop one note in this many, but always one, and never more than twenty. */
const NOTES_PER_DROP = 10;
const MOST_DROPS = 20;

export class Vetting {
  readonly accepted: Acceptance[] = [];
  readonly rejected: Refusal[] = [];
  /** For the dream's own branch: private notes and membership. */
  readonly changes: Change[] = [];
  /** For shared memory, each to be a candidate. */
  readonly proposals: Proposal[] = [];
  readonly #brief: Brief;
  readonly #counts = new Map<string, number>();
  #parts: Part[];

  constructor(brief: Brief) {
    this.#brief = brief;
    this.#parts = brief.parts;
  }

  /** It throws only if the store fails. */
  async consider(part: Part, { name, input }: ToolCallBlock): Promise<void> {
    const described = { part: part.name, ...describeInput(input) };
    try {
      if (name !== DREAM_SUGGEST.name) throw refusal(`A dream has no tool ${quote(name)}.`);
      this.#spend(`calls ${part.id}`, MOST_PER_PART, `A part may make ${MOST_PER_PART} proposals.`);
      const summary = await this.#apply(part, parseInput(SUGGESTION, input));
      if (summary !== undefined) this.accepted.push({ ...described, summary });
    } catch (error) {
      if (!isRefusal(error)) throw error;
      this.rejected.push({ ...described, reason: error.message });
    }
  }

  /** Says what was accepted, unless another part had already proposed just that. */
  async #apply(part: Part, suggestion: Suggestion): Promise<string | undefined> {
    switch (suggestion.action) {
      case "add_part": {
        const { role, instruction } = suggestion;
        const name = oneLine(suggestion.name, 128);
        if (name === "") throw refusal("The name is blank.");
        return this.#changeMember(part, null, {
          id: shortId("part"),
          name,
          role,
          instruction,
          active: true,
        });
      }
      case "retire_part":
        if (suggestion.id !== part.id && suggestion.id.toLowerCase() !== part.name.toLowerCase())
          throw refusal("A part may retire only itself.");
        return this.#changeMember(part, part, { ...part, active: false });
      case "remember": {
        const { type = "project", description, content, turn } = suggestion;
        return this.#add(content, { type, description }, turn);
      }
      case "skill": {
        const { description, instructions, turn } = suggestion;
        const name = oneLine(suggestion.name, 128);
        const proposed = this.proposals.map(({ note }) => note);
        const others = [
          ...this.#brief.memory.skills(),
          ...proposed.filter(({ content }) => wording(content) !== wording(instructions)),
        ];
        if (others.some((other) => other.name && wording(other.name) === wording(name)))
          throw refusal(`There is already a skill ${quote(name)}.`);
        const fields = {
          type: "skill",
          name,
          enabled: false,
          description: description || name,
        } as const;
        return this.#add(instructions, fields, turn);
      }
      case "revise":
        return this.#alter(part, suggestion.id, parseContent(suggestion.content), suggestion.turn);
      case "forget":
        return this.#alter(part, suggestion.id, null, suggestion.turn);
    }
  }

  #changeMember(proposer: Part, before: Part | null, after: Part): string {
    const { mode, maxParts } = this.#brief;
    if (this.changes.some(({ id }) => id === after.id)) throw refusal("It has already retired.");
    const change = { id: after.id, mode, before, after };
    const parts = withChanges(this.#parts, [change]);
    const broken = brokenRule(mode, this.#parts, parts, maxParts);
    if (broken) throw refusal(broken);
    const rule = `A part may make ${MOST_MEMBER_CHANGES_PER_PART} changes to membership.`;
    this.#spend(`members ${proposer.id}`, MOST_MEMBER_CHANGES_PER_PART, rule);
    this.#parts = parts;
    this.changes.push(change);
    return `${after.name} (${after.role})`;
  }

  async #add(
    content: string,
    fields: Pick<Note, "type" | "name" | "enabled"> & { description: string | undefined },
    turn: number | undefined,
  ): Promise<string | undefined> {
    const { evidence, dream, memory } = this.#brief;
    const from = evidence.sourceOf(content, turn);
    const source = {
      kind: "dream",
      session: from.session.id,
      turn_id: from.turn_id,
      dream,
    } as const;
    const after = noteOf(content, { ...fields, source }, memory.site.store);
    const proposal = this.#admit({ before: null, after }, from);
    if (!proposal) return undefined;
    const stale = await evidence.staleness(after.content, from);
    if (stale) throw refusal(stale);
    this.proposals.push(proposal);
    return after.description;
  }

  #alter(part: Part, id: string, content: string | null, turn: number | undefined) {
    const { evidence, memory, mode } = this.#brief;
    const own = () => [
      ...ownedNotesIn(memory.site.store, evidence.base.project.tree, { mode, id: part.id }),
    ];
    const before = evidence.sharedNote(id) ?? own().find((note) => note.id === id);
    if (!before) throw refusal(`There is no note ${quote(id)} that this part may change.`);
    if (before.pinned) throw refusal(`${id} is pinned.`);
    if (content === before.content) throw refusal("It changes nothing.");

    const change =
      content === null ? { before, after: null } : { before, after: withContent(before, content) };
    const from = evidence.sourceOf(content ?? before.content, turn);
    const proposal = before.part ? undefined : this.#admit(change, from);
    if (!before.part && !proposal) return undefined;
    if (
      [...this.changes, ...this.proposals.map(({ change }) => change)].some(
        (other) => other.id === id,
      )
    )
      throw refusal(`This dream already changes ${id}.`);
    // Rewording a note down to a fraction loses as much as forgetting it.
    if ((content?.length ?? 0) < before.content.length / 2)
      this.#drop(
        before.part ? part.id : before.scope,
        before.part ? own().length : this.#size(before),
      );
    if (proposal) this.proposals.push(proposal);
    else this.changes.push({ id, ...change });
    return before.part
      ? `its private note ${id}`
      : `${id}: ${(change.after ?? before).description}`;
  }

  /** The proposal of a change to shared memory, unless this dream has that one already. */
  #admit(change: Parameters<typeof proposalOf>[0], from: ReadTurn): Proposal | undefined {
    const { writeMode, project, dream, memory } = this.#brief;
    if (writeMode === "off") throw refusal("dream_write_mode is off.");
    const origin = { project, session: from.session.id, turn_id: from.turn_id, dream };
    const proposal = proposalOf(change, origin);
    if (this.proposals.some(({ digest }) => digest === proposal.digest)) return undefined;
    const objection = memory.candidates.objection(proposal);
    if (objection) throw refusal(objection);
    return proposal;
  }

  #size({ scope }: Note): number {
    const { evidence, memory } = this.#brief;
    const { tree } = evidence.base[scope === "user" ? "user" : "project"];
    return countNotes(memory.site.store, tree, MOST_DROPS * NOTES_PER_DROP);
  }

  #drop(holder: string, notes: number): void {
    const most = Math.min(Math.max(Math.floor(notes / NOTES_PER_DROP), 1), MOST_DROPS);
    this.#spend(
      `drops ${holder}`,
      most,
      `One dream may drop only ${plural(most, "note")} of these.`,
    );
  }

  #spend(what: string, most: number, rule: string): void {
    const used = this.#counts.get(what) ?? 0;
    if (used >= most) throw refusal(rule);
    this.#counts.set(what, used + 1);
  }
}
