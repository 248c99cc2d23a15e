import { ReverieError } from "../base/errors.ts";
import { compareText, oneLine, quote } from "../base/text.ts";
import type { ProjectRecord, Registry } from "./registry.ts";

export interface Project {
  id: string;
  name: string;
  remote: string | null;
  /** Where its checkouts were last seen. */
  folders: string[];
  /** The ids of the projects merged into it. */
  includes: string[];
}

export function listProjects(registry: Registry): Project[] {
  return present(
    registry,
    [...registry.all("projects")].filter(({ mergedInto }) => !mergedInto),
  );
}

/** `atFolder` reads the selector as a path, and gives the id of the project there. */
export function selectProject(
  registry: Registry,
  selector: string,
  atFolder: () => string | undefined,
): Project {
  const all = [...registry.all("projects")];
  let matches = all.filter(({ id }) => id === selector);
  if (matches.length === 0) matches = all.filter((p) => p.name === selector && !p.mergedInto);
  if (matches.length === 0 && selector) {
    const there = atFolder();
    matches = all.filter(({ id }) => (there ? id === there : id.startsWith(selector)));
  }

  const projects = present(registry, matches);
  if (!projects[0]) throw noSuchProject(selector);
  if (projects.length === 1) return projects[0];
  const shown = projects
    .slice(0, 10)
    .map(({ id, name, folders }) => `${id} (${oneLine(folders[0] ?? name, 100)})`);
  const more = projects.length > shown.length ? ", …" : ".";
  const message = `${quote(selector)} matches ${projects.length} projects: ${shown.join(", ")}${more}`;
  throw new ReverieError("AMBIGUOUS", message, { hint: "Use one of those ids." });
}

export function noSuchProject(selector: string): ReverieError {
  return new ReverieError("NOT_FOUND", `No project matches ${quote(selector)}.`, {
    hint: "Run `reverie projects` to list them.",
  });
}

function present(registry: Registry, records: ProjectRecord[]): Project[] {
  const roots = new Map(records.map(({ id }) => [id, new Set<string>()]));
  for (const checkout of registry.all("checkouts")) {
    roots.get(registry.projectOf(checkout))?.add(checkout.root);
  }
  return records
    .map(({ id, name, remote, includes }) => ({
      id,
      name,
      remote,
      folders: [...(roots.get(id) ?? [])].sort(),
      includes: includes.flatMap((other) => [other, ...registry.included(other)]),
    }))
    .sort((a, b) => compareText(a.name, b.name) || compareText(a.id, b.id));
}
