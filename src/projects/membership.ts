// The small steps by which projects gain and lose checkouts and remotes.
import { resolve } from "node:path";
import { oneLine } from "../base/text.ts";
import { pathsOf, realPathSoFar } from "./folders.ts";
import type { Sighting } from "./recognition.ts";
import type { Checkout, Registry } from "./registry.ts";
import { localPath } from "./remote.ts";

export function createProject(registry: Registry, { id, root }: Sighting, remote?: string): string {
  const project = registry.freshId("projects", remote ?? id);
  const blank = { remote: null, checkouts: [], includes: [], mergedInto: null };
  registry.set("projects", project, { ...blank, id: project, name: nameOf(remote ?? root) });
  if (remote) claimRemote(registry, project, remote);
  return project;
}

/** The checkouts of `project` besides `checkout`, whether or not they still exist. */
export function otherCheckouts(registry: Registry, project: string, checkout: string): Checkout[] {
  return [project, ...registry.included(project)]
    .flatMap((member) => registry.project(member).checkouts)
    .filter((id) => id !== checkout)
    .map((id) => registry.checkout(id));
}

export function describe(registry: Registry, project: string): string {
  return `project ${registry.project(project).name} (${project})`;
}

/** Makes later clones of `remote` join `project`, unless another project has it already. */
export function claimRemote(registry: Registry, project: string, remote: string): void {
  if (registry.get("remotes", remote)) return;
  registry.set("remotes", remote, project);
  if (!registry.project(project).remote) registry.updateProject(project, { remote });
}

export function releaseRemote(
  registry: Registry,
  project: string,
  remote: string | undefined,
): void {
  if (!remote || registry.get("remotes", remote) !== project) return;
  registry.set("remotes", remote, undefined);
  if (registry.project(project).remote === remote)
    registry.updateProject(project, { remote: null });
}

export function sourcePath({
  root,
  remote,
}: Pick<Checkout, "root" | "remote">): string | undefined {
  const path = remote && localPath(remote);
  return path ? realPathSoFar(resolve(root, path)) : undefined;
}

/** A checkout keeps a local remote as written, so that moving it is no change. The key is real. */
export function remoteKey(checkout: Pick<Checkout, "root" | "remote">): string | undefined {
  const path = sourcePath(checkout);
  return path ? `file:${path.replace(/\.git$/, "")}` : (checkout.remote ?? undefined);
}

export function nameOf(place: string): string {
  return oneLine(pathsOf(place).basename(place), 60) || oneLine(place, 60);
}
