import { statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Projects, Workplace } from "../projects/projects.ts";
import type { Place } from "./events.ts";

export function placeOf({ cwd, project, checkout, subfolder }: Workplace): Place {
  return { cwd, project, checkout, subfolder };
}

/**
 * Where a resumed session works: in its recorded folder or, if that is gone or now belongs to
 * another project, in the same subfolder of the checkout that holds `here`. A checkout that only
 * another machine has used gives way to that one too, even if its path exists here.
 */
export async function restorePlace(
  projects: Projects,
  recorded: Place,
  here: string,
): Promise<Place> {
  const project = projects.current(recorded.project);
  const there = isFolder(recorded.cwd) ? projects.locate(recorded.cwd) : undefined;
  const isUsable =
    there?.project === project &&
    (projects.knows(there.checkout) || projects.locate(here).project !== project);
  if (isUsable) return placeOf(await projects.register(recorded.cwd));

  const { root } = await projects.register(here);
  const same = join(root, recorded.subfolder);
  const isInside = !recorded.subfolder.split(/[\\/]/).includes("..");
  return placeOf(await projects.register(isInside && isFolder(same) ? same : here));
}

function isFolder(path: string): boolean {
  try {
    return isAbsolute(path) && statSync(path).isDirectory();
  } catch {
    // Missing, forbidden or malformed: in each case there is no working there.
    return false;
  }
}
