/** Nothing from another store is trusted to be well formed. */

import { ReverieError } from "../../base/errors.ts";
import type { Draft } from "../../store/draft.ts";
import { readAs, type Oid } from "../../store/objects/object.ts";
import {
  FILE,
  FOLDER,
  readTree,
  SAFE_NAME,
  writeTree,
  type TreeEntry,
} from "../../store/objects/tree.ts";
import type { Rules } from "./rules.ts";

/** A few trees that name each other can stand for billions of paths. */
const MOST_MALFORMED = 10_000;
const DEEPEST_FOLDER = 6;
const LARGEST_FILE_BYTES = 8 << 20;

/**
 * `theirs` with each malformed file as `ours` has it, or left out. Only what differs from `ours`,
 * which is sound, is read.
 */
export function screen(
  draft: Draft,
  rules: Pick<Rules, "accepts">,
  theirs: Oid,
  ours: Oid | undefined,
): { tree: Oid; malformed: string[] } {
  const malformed: string[] = [];

  function isSoundFile({ mode, oid }: TreeEntry, path: string): boolean {
    const file = mode === FILE && readAs(draft, oid, "blob");
    return file && file.length <= LARGEST_FILE_BYTES && rules.accepts(path, file);
  }

  function screenFolder(tree: Oid, known: Oid | undefined, above: string[]): TreeEntry[] {
    const own = new Map(readTree(draft, known).map((entry) => [entry.name, entry]));
    return readTree(draft, tree).flatMap((entry) => {
      const { mode, name, oid } = entry;
      const [mine, path] = [own.get(name), [...above, name]];
      if (mine?.oid === oid && mine.mode === mode) return [entry];
      const isSafe = SAFE_NAME.test(name);
      // Only files have a dot in their names, so no folder can take a file's place.
      if (isSafe && mode === FOLDER && !name.includes(".") && path.length <= DEEPEST_FOLDER) {
        const before = malformed.length;
        const entries = screenFolder(oid, mine?.mode === FOLDER ? mine.oid : undefined, path);
        if (entries.length > 0)
          return [
            malformed.length === before ? entry : { ...entry, oid: writeTree(draft, entries) },
          ];
        if (malformed.length > before) return [];
      } else if (isSafe && isSoundFile(entry, path.join("/"))) return [entry];
      if (malformed.push(path.join("/")) > MOST_MALFORMED) throw tooMalformed();
      return mine ? [mine] : [];
    });
  }

  const entries = screenFolder(theirs, ours, []);
  return { tree: malformed.length > 0 ? writeTree(draft, entries) : theirs, malformed };
}

function tooMalformed(): ReverieError {
  return new ReverieError("TOO_LARGE", `It has over ${MOST_MALFORMED} malformed files.`, {
    hint: "Delete that branch from the remote.",
  });
}
