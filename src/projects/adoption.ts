import type { Registry } from "./registry.ts";

/** Adds the projects and checkouts of a backup's registry that are unknown here. Ours stand. */
export function adoptRegistry(ours: Registry, theirs: Registry): void {
  const projects = [...theirs.all("projects")].filter(({ id }) => !ours.get("projects", id));
  for (const project of projects)
    ours.set("projects", project.id, { ...project, checkouts: [], includes: [] });
  for (const { id, remote, mergedInto } of projects) {
    if (remote && !ours.get("remotes", remote)) ours.set("remotes", remote, id);
    if (!mergedInto) continue;
    ours.updateProject(mergedInto, { includes: [...ours.project(mergedInto).includes, id].sort() });
  }

  // A worktree comes after the checkout whose project it shares.
  const checkouts = [...theirs.all("checkouts")].sort(
    (a, b) => Number("main" in a.owner) - Number("main" in b.owner),
  );
  for (const checkout of checkouts) {
    const { id, root, owner } = checkout;
    // Of several that were at one path in turn, only the last is there to be found.
    if (theirs.get("paths", root) !== id || ours.get("paths", root)) continue;
    if (ours.get("checkouts", id) || ("main" in owner && !ours.get("checkouts", owner.main)))
      continue;
    ours.saveCheckout(checkout);
  }
}
