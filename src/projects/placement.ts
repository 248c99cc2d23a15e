import { realPathSoFar, unlessUnreachable } from "./folders.ts";
import {
  claimRemote,
  createProject,
  describe,
  otherCheckouts,
  nameOf,
  releaseRemote,
  remoteKey,
  sourcePath,
} from "./membership.ts";
import { isInPlace, recognize, sight, UNSEEN, type Sighting } from "./recognition.ts";
import type { Checkout, Registry } from "./registry.ts";
import { readGitDir, readRepository, type Repository } from "./repository.ts";

/** Decides, and notes in the registry, where checkouts belong. One instance serves one look. */
export class Placement {
  readonly #registry: Registry;
  /** Local remotes can lead in a circle. */
  readonly #visited = new Set<string>();

  constructor(registry: Registry) {
    this.#registry = registry;
  }

  place(root: string, repository = readRepository(root)): Checkout {
    this.#visited.add(root);
    const registry = this.#registry;
    const { known, seen } = sight(registry, root, repository);
    const main = seen.linked ? undefined : this.#mainOf(repository, known);
    const owner = main ? { main } : { project: this.#projectFor(seen, known) };
    const project = registry.projectOf({ owner });
    let { left } = seen;

    const former = known ? registry.projectOf(known) : undefined;
    if (known && former && former !== project) {
      left = { project: former, remote: known.remote };
      this.#explainMove(seen, former, project);
    } else if (known && !main && registry.project(project).name === nameOf(known.root)) {
      if (!registry.project(project).remote)
        registry.updateProject(project, { name: nameOf(root) });
    } else if (!known) this.#explainReplacement(seen, project);

    const checkout = { ...seen, owner, left };
    registry.saveCheckout(checkout);
    return checkout;
  }

  /** Records a folder of which there is only the path. */
  placeAbsent(root: string): Checkout {
    const seen = { ...UNSEEN, id: this.#registry.freshId("checkouts", root), root };
    const checkout = { ...seen, owner: { project: createProject(this.#registry, seen) } };
    this.#registry.saveCheckout(checkout);
    return checkout;
  }

  #mainOf(repository: Repository | undefined, known: Checkout | undefined): string | undefined {
    const main = repository?.main;
    const isReachable = repository?.remote !== undefined;
    if (main && isReachable && !this.#visited.has(main)) {
      return this.place(main, readRepository(main) ?? readGitDir(main)).id;
    }
    if (known) return "main" in known.owner && repository?.main ? known.owner.main : undefined;
    return main && this.#registry.get("paths", realPathSoFar(main));
  }

  #projectFor(seen: Sighting, known: Checkout | undefined): string {
    const registry = this.#registry;
    const remote = remoteKey(seen);
    if (!known) return this.#ownerOf(seen) ?? createProject(registry, seen, remote);
    const own = registry.projectOf(known);
    if (seen.remote === known.remote) return own;

    const wentBack = known.left?.remote === seen.remote && !known.linked;
    const back = wentBack ? registry.current(known.left.project) : undefined;
    const other = this.#ownerOf(seen) ?? back;
    const isAlone = otherCheckouts(registry, own, seen.id).length === 0;
    // Else the next clone of a template would see the history of the last.
    if (isAlone) releaseRemote(registry, own, remoteKey(known));

    const stays = known.linked || (known.remote ? isAlone && !other : !back);
    const project = stays ? own : (other ?? createProject(registry, seen, remote));
    if (remote && (!other || other === back)) claimRemote(registry, project, remote);
    if (other && other !== project && !known.linked) {
      registry.notices.push({
        message: `${seen.root} keeps its own history, though its remote belongs to ${describe(registry, other)}.`,
        hint: `To join the two, run \`reverie projects link ${other}\` there.`,
      });
    }
    return project;
  }

  /** The project that a checkout's remote already stands for. */
  #ownerOf(seen: Sighting): string | undefined {
    const registry = this.#registry;
    const remote = remoteKey(seen);
    if (!remote) return undefined;
    const path = sourcePath(seen);
    if (path) {
      const repository = unlessUnreachable(() => readRepository(path));
      const isNext = repository && !this.#visited.has(path);
      const source = isNext ? this.place(path, repository) : registry.checkoutBy("paths", path);
      if (source && source.id !== seen.id) return registry.projectOf(source);
    }
    if (!registry.get("remotes", remote)) this.findPublishers(remote);
    const project = registry.get("remotes", remote);
    return project && registry.current(project);
  }

  /** Catches up with the checkouts that have a first remote since, or with one that has `remote`. */
  findPublishers(remote?: string): void {
    for (const shard of this.#registry.all("unpublished")) {
      for (const [id, root] of Object.entries(shard)) {
        if (this.#visited.has(root)) continue;
        const repository = unlessUnreachable(() => readRepository(root));
        if (!repository?.remote) continue;
        if (remote && remoteKey({ root, remote: repository.remote }) !== remote) continue;
        if (recognize(this.#registry, root, repository)?.id !== id) continue;
        this.place(root, repository);
        if (remote) return;
      }
    }
  }

  #explainMove({ root, id }: Sighting, former: string, project: string): void {
    const registry = this.#registry;
    const join = !otherCheckouts(registry, former, id).some(isInPlace)
      ? `, or \`reverie projects link ${project}\` to bring that history along`
      : "";
    registry.notices.push({
      message: `${root} has another remote or repository, so it now belongs to ${describe(registry, project)}; its earlier history stays in ${describe(registry, former)}.`,
      hint: `Run \`reverie projects link ${former}\` there to go back${join}.`,
    });
  }

  #explainReplacement({ root }: Sighting, project: string): void {
    const registry = this.#registry;
    const previous = registry.checkoutBy("paths", root);
    if (previous?.root !== root || registry.projectOf(previous) === project) return;
    const former = registry.projectOf(previous);
    registry.notices.push({
      message: `${root} is not the folder that ${describe(registry, former)} had there, so it does not share its history.`,
      hint: `If it should, run \`reverie projects link ${former}\` there.`,
    });
  }
}
