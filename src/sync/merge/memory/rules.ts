/** How the branches of memory, and of the parts' history, are merged. */

import { idInPath, pathOf, type Scope } from "../../../memory/note.ts";
import { membersPath } from "../../../memory/parts/membership.ts";
import { MODES } from "../../../memory/parts/modes.ts";
import { writeRevision } from "../../../memory/revisions.ts";
import { soundNote } from "../../../memory/soundness.ts";
import type { Rules } from "../rules.ts";
import { isLawful, mergeMembers } from "./members.ts";
import { mergeNotes } from "./notes.ts";

export function memoryRules(scope: Scope): Rules {
  return {
    accepts(path, file) {
      if (idInPath(path)) {
        const note = soundNote(file);
        return note?.scope === scope && pathOf(note) === path;
      }
      const mode = MODES.find((mode) => membersPath(mode) === path);
      return scope === "project" && mode !== undefined && isLawful(mode, file);
    },
    merge: (draft, sides, findings) => [
      ...mergeNotes(draft, scope, sides, findings),
      ...mergeMembers(draft, sides, findings),
    ],
    commit: (draft, { subject, time, ...commit }) =>
      writeRevision(draft, { ...commit, kind: "sync", summary: subject }, time),
  };
}
