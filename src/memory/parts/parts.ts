import { ReverieError } from "../../base/errors.ts";
import { plural, quote } from "../../base/text.ts";
import { listState, writeState } from "../../projects/state-branch.ts";
import { currentTree } from "../../store/branch.ts";
import { commitChanges } from "../changes.ts";
import { newestFirst, type Note, type Owner } from "../note.ts";
import { ownedNotesIn } from "../notes.ts";
import type { Site } from "../site.ts";
import { partsIn } from "./membership.ts";
import { MODES, type Mode } from "./modes.ts";
import { Roster, type Bond, type PartStatus, type Relationship, type Report } from "./roster.ts";

/** A project's parts and relationships. Each mode has its own, which all its sessions share. */
export class Parts {
  readonly #site: Site;

  /** @internal */
  constructor(site: Site) {
    this.#site = site;
  }

  /** Archived ones too. */
  list(mode: Mode): PartStatus[] {
    return this.roster(mode).parts;
  }

  relationships(mode: Mode): Relationship[] {
    return this.roster(mode).relationships;
  }

  /** The private notes and history of one part or relationship, of `mode` if that has it. */
  notes(selector: string, mode: Mode = "solo"): Note[] {
    for (const each of new Set([mode, ...MODES])) {
      const id = this.roster(each).match(selector)?.id;
      if (id === undefined) continue;
      const owner = { mode: each, id };
      return [...this.recent(owner, "project"), ...this.recent(owner, "parts")].sort(newestFirst);
    }
    throw new ReverieError("NOT_FOUND", `No mode has a part ${quote(selector)}.`, {
      hint: "`reverie parts --mode MODE` lists them.",
    });
  }

  /** @internal */
  roster(mode: Mode): Roster {
    if (!MODES.includes(mode)) {
      throw new ReverieError("INVALID_INPUT", `${quote(mode)} is not a mode.`, {
        hint: `Use one of ${MODES.join(", ")}.`,
      });
    }
    const { store } = this.#site;
    // The project's own files come last, and so override those of projects merged into it.
    const family = this.#site.family().reverse();
    const byId = <T>(folder: string) => {
      const files = family.flatMap((id) => listState(store, id, `parts/${mode}/${folder}`));
      return new Map((files as (T & { id: string })[]).map((file) => [file.id, file]));
    };
    const parts = partsIn(store, currentTree(store, this.#site.ref("project")), mode);
    return new Roster(mode, parts, [...byId<Bond>("relationships").values()], byId("reports"));
  }

  /** @internal Someone's private notes (`project`) or history (`parts`), newest first, lazily. */
  recent(owner: Owner, scope: "project" | "parts"): Generator<Note> {
    const { store } = this.#site;
    return ownedNotesIn(store, currentTree(store, this.#site.ref(scope)), owner);
  }

  /** @internal */
  report({ mode, id }: Owner, report: Report): Promise<void> {
    return this.#write(`parts/${mode}/reports/${id}.json`, { id, ...report }, `Report of ${id}`);
  }

  /** @internal */
  relate(mode: Mode, bond: Bond): Promise<void> {
    return this.#write(`parts/${mode}/relationships/${bond.id}.json`, bond, `Form ${bond.id}`);
  }

  /** @internal Adds private notes, or history, of one turn as one revision. */
  async keep(notes: readonly Note[]): Promise<void> {
    const [first] = notes;
    if (!first) return;
    const { store } = this.#site;
    const ref = this.#site.ref(first.scope);
    const { session, turn_id } = first.source;
    const cause =
      first.type === "history"
        ? ({
            kind: "turn",
            summary: `Keep the history of ${plural(notes.length, "part")}`,
          } as const)
        : ({ kind: "add", summary: "Keep a part's private note" } as const);
    const changes = notes.map((after) => ({ id: after.id, before: null, after }));
    await store.transact((draft) =>
      commitChanges(draft, ref, changes, { ...cause, session, turn_id }, store.now()),
    );
  }

  #write(path: string, value: object, subject: string): Promise<void> {
    const { store } = this.#site;
    const project = this.#site.project();
    return store.transact((draft) =>
      writeState(draft, project, { [path]: value }, { subject, time: store.now() }),
    );
  }
}
