import type { Branch } from "../../memory/branches.ts";
import { removedSince } from "../../memory/history.ts";
import type { Memory } from "../../memory/memory.ts";
import { SHARED_SCOPES, type Note } from "../../memory/note.ts";
import { noteIn } from "../../memory/notes.ts";
import { wording } from "../../memory/review/proposal.ts";
import { repetitionIn, shareFoundIn } from "../repetition.ts";
import type { ReadTurn } from "./reading.ts";

/** What a dream's proposals are held against: the turns that it read, and memory as it began. */
export class Evidence {
  readonly base: { project: Branch; user: Branch };
  readonly turns: readonly ReadTurn[];
  readonly #memory: Memory;
  #recalled: Note[] | undefined;
  #removed: { note: Note; at: string }[] | undefined;

  /** There is at least one of `turns`. */
  constructor(memory: Memory, base: Evidence["base"], turns: readonly ReadTurn[]) {
    this.base = base;
    this.turns = turns;
    this.#memory = memory;
  }

  sharedNote(id: string): Note | undefined {
    const { store } = this.#memory.site;
    // Only an id of the right form makes a path.
    if (!/^note_\w{12}$/.test(id)) return undefined;
    return (
      noteIn(store, this.base.project.tree, id) ??
      noteIn(store, this.base.user.tree, id) ??
      undefined
    );
  }

  /** The notes that the turns were given and that memory still has, the latest turn's first. */
  get recalled(): Note[] {
    const ids = () => new Set(this.turns.toReversed().flatMap(({ notes }) => notes));
    return (this.#recalled ??= [...ids()].flatMap((id) => this.sharedNote(id) ?? []));
  }

  /** The turn with the `number` that the model gave or, failing that, the one most like `text`. */
  sourceOf(text: string, number: number | undefined): ReadTurn {
    const cited = number === undefined ? undefined : this.turns[number - 1];
    if (cited) return cited;
    const likeness = ({ prompt, answer }: ReadTurn) =>
      2 * shareFoundIn(prompt, text) + shareFoundIn(answer, text);
    return this.turns
      .map((turn) => ({ turn, score: likeness(turn) }))
      .reduce((best, next) => (next.score >= best.score ? next : best)).turn;
  }

  /** Why `content`, drawn from `source`, is not news, if it is not. */
  async staleness(content: string, source: ReadTurn): Promise<string | undefined> {
    const removed = this.#removedSinceFirstTurn();
    // Commits keep their time only to the second.
    const isLater = (at: string) => Date.parse(at) + 1000 > Date.parse(source.at);
    const dropped = removed.find(
      ({ note, at }) => isLater(at) && wording(note.content) === wording(content),
    );
    if (dropped) return `It was ${dropped.note.id}, which has been taken out since that turn.`;
    const recalled = [...this.recalled, ...removed.map(({ note }) => note)];
    return repetitionIn(this.#memory, content, { recalled, userSaid: source.prompt });
  }

  /** Up to now, so that what was forgotten while the parts were thinking counts too. */
  #removedSinceFirstTurn() {
    const { site } = this.#memory;
    const since = Date.parse(this.turns[0]?.at ?? "");
    return (this.#removed ??= [...removedSince(site.store, site.branches(SHARED_SCOPES), since)]);
  }
}
