import { existsSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { compareText } from "../base/text.ts";
import type { Activity, FileAction } from "./activity.ts";

export interface NamedFile {
  /** Relative to the working directory if it lies below that, and otherwise absolute. */
  path: string;
  actions: FileAction[];
  exists: boolean;
}

const ACTIONS = ["read", "written", "edited"] as const;

/** The files that a session's calls named, sorted, and each once however it was spelt. */
export function filesOf({ files }: Activity, cwd: string): NamedFile[] {
  const merged = new Map<string, FileAction[]>();
  for (const [given, actions] of files) {
    const file = resolve(cwd, given);
    merged.set(file, [...(merged.get(file) ?? []), ...actions]);
  }
  return [...merged]
    .map(([file, actions]) => {
      const below = relative(cwd, file);
      return {
        path: below.split(sep)[0] === ".." ? file : below || ".",
        actions: ACTIONS.filter((action) => actions.includes(action)),
        exists: existsSync(file),
      };
    })
    .sort((a, b) => compareText(a.path, b.path));
}
