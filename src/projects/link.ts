import { noSuchProject } from "./listing.ts";
import { claimRemote, createProject, describe, otherCheckouts, remoteKey } from "./membership.ts";
import { isInPlace, sight } from "./recognition.ts";
import type { Checkout, Registry } from "./registry.ts";
import { readRepository } from "./repository.ts";

/** Gives the checkout at `root` to `target` for good. `merged` is the project that came along. */
export function linkCheckout(registry: Registry, root: string, target: string | null) {
  if (target !== null && !registry.get("projects", target)) throw noSuchProject(target);
  const { known, seen } = sight(registry, root, readRepository(root));
  const project = target ?? createProject(registry, seen);
  const stranded = known && strandedBy(registry, known, project);
  const merged = target === null ? undefined : stranded;

  unmerge(registry, project);
  if (merged) mergeInto(registry, merged, project);
  else if (stranded) {
    registry.notices.push({
      message: `The earlier history of ${root} stays in ${describe(registry, stranded)}.`,
      hint: `Run \`reverie projects link ${stranded}\` there to go back.`,
    });
  }
  const remote = remoteKey(seen);
  if (target !== null && remote) claimRemote(registry, project, remote);
  const checkout: Checkout = { ...seen, owner: { project }, linked: true, left: null };
  registry.saveCheckout(checkout);
  return { checkout, merged };
}

/** The project that has no checkout left once `known` belongs to `target`. */
function strandedBy(registry: Registry, known: Checkout, target: string): string | undefined {
  const own = registry.projectOf(known);
  // Confirming a guess fetches the history that the guess left behind.
  const former = own === target ? known.left?.project : own;
  if (!former || former === registry.current(target)) return undefined;
  if (registry.project(former).mergedInto) return undefined;
  return otherCheckouts(registry, former, known.id).some(isInPlace) ? undefined : former;
}

export function mergeInto(registry: Registry, project: string, host: string): void {
  registry.updateProject(project, { mergedInto: host });
  registry.updateProject(host, { includes: [...registry.project(host).includes, project] });
}

export function unmerge(registry: Registry, project: string): void {
  const { mergedInto } = registry.project(project);
  if (!mergedInto) return;
  const includes = registry.project(mergedInto).includes.filter((id) => id !== project);
  registry.updateProject(mergedInto, { includes });
  registry.updateProject(project, { mergedInto: null });
}
