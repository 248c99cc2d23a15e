/**
 * Memory's history as a model may see it. That is less than a person sees: nothing private to a
 * part, no skill, nothing that waits for review, and no text of a note that has been taken out.
 */

import { element, section } from "../agent/markup.ts";
import { FRAME_CHARACTERS, type Inquiry } from "../agent/tools/quoted-history.ts";
import { refusal } from "../agent/tools/tool.ts";
import { startsId } from "../base/ids.ts";
import { clip, plural, quote } from "../base/text.ts";
import { QUOTED } from "../indexes/search/texts.ts";
import type { Branch } from "../memory/branches.ts";
import { changesOf, isNoteChange } from "../memory/changes.ts";
import { NOTE_TYPES, SHARED_SCOPES } from "../memory/note.ts";
import { noteIn, type NoteChange } from "../memory/notes.ts";
import { revisionsFrom, type Revision } from "../memory/revisions.ts";
import type { Store } from "../store/store.ts";

interface Filter {
  /** Each is an id, or the start of one. */
  note?: string | undefined;
  before?: string | undefined;
}

const SHORT_REVISION = 12;
const LISTED_CHARACTERS = 300;
/** What a revision's tags and those of its first note may take. */
const TAG_CHARACTERS = 320;
const MOST_CHANGES = 10;

export function quoteMemoryHistory({ searcher, all, characters }: Inquiry, filter: Filter): string {
  const { site } = searcher;
  const branches = all ? site.branchesOfEveryProject(SHARED_SCOPES) : site.branches(SHARED_SCOPES);
  let room = characters - FRAME_CHARACTERS;
  const longest = filter.note ? room - TAG_CHARACTERS : LISTED_CHARACTERS;
  const describe = ({ id, before, after }: NoteChange, limit: number) => {
    const change = !after ? "removed" : before ? "changed" : "added";
    const isKept = branches.some(({ tree }) => noteIn(site.store, tree, id));
    const text = after && isKept ? clip(after.content, limit) : "";
    const { type, pinned } = after ?? {};
    return element("note", { id, change, type, pinned, text_withheld: !isKept }, text);
  };

  const quotes: string[] = [];
  let [last, more] = ["", ""];
  for (const { revision, changes } of sharedChanges(site.store, branches, filter)) {
    const id = revision.revision.slice(0, SHORT_REVISION);
    const { kind, at, scope, session } = revision;
    const render = (count: number, limit: number) => {
      const lines = changes.slice(0, count).map((change) => describe(change, limit));
      if (changes.length > count)
        lines.push(`And ${plural(changes.length - count, "other note")}.`);
      return section("revision", { id, kind, at, scope, session }, lines);
    };
    let text = render(MOST_CHANGES, longest);
    // The first is cut down to fit, so that every page gets further.
    for (let limit = longest; quotes.length === 0 && text.length >= room && limit >= 1; limit /= 2)
      text = render(1, limit);
    if ((room -= text.length + 1) < 0) {
      more = ` There is more: ask again with before set to ${last}.`;
      break;
    }
    quotes.push(text);
    last = id;
  }
  if (quotes.length === 0) return "No change to memory matches.";
  return `${QUOTED}${more}\n${section("history", {}, quotes)}`;
}

function* sharedChanges(
  store: Store,
  branches: Branch[],
  { note, before }: Filter,
): Generator<{ revision: Revision; changes: NoteChange[] }> {
  const isWanted = (id: string) => !note || startsId(id, note);
  let hasBegun = !before;
  for (const revision of revisionsFrom(store, branches, { sides: false })) {
    if (!hasBegun) hasBegun = revision.revision.startsWith(before ?? "");
    else if (!revision.note || isWanted(revision.note)) {
      const changes = changesOf(store, revision)
        .filter(isNoteChange)
        .filter((change) => isWanted(change.id) && isShared(change));
      if (changes.length > 0) yield { revision, changes };
    }
  }
  if (!hasBegun) throw refusal(`No revision of memory matches ${quote(before ?? "")}.`);
}

function isShared({ before, after }: NoteChange): boolean {
  return NOTE_TYPES.some((type) => type === (after ?? before)?.type);
}
