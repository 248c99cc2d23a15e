import { isAbsolute, resolve } from "node:path";
import { explainSystemError } from "../base/errors.ts";
import type { Draft, RefReader } from "../store/draft.ts";
import type { Store } from "../store/store.ts";
import {
  existingFolder,
  isFolder,
  looksLikeHome,
  pathsOf,
  realPathSoFar,
  recordedPath,
  unlessUnreachable,
} from "./folders.ts";
import { linkCheckout } from "./link.ts";
import { listProjects, selectProject, type Project } from "./listing.ts";
import { Placement } from "./placement.ts";
import { findRoot, possibleRoots } from "./recognition.ts";
import { Registry, type Checkout } from "./registry.ts";
import { gitDirOf } from "./repository.ts";

export interface Workplace {
  /** A real path. */
  cwd: string;
  root: string;
  /** From `root` to `cwd`, with forward slashes. Empty at the root. */
  subfolder: string;
  /** The id of this clone, worktree or folder. It survives a rename. */
  checkout: string;
  /** The project's id, which is safe in a ref name. */
  project: string;
  name: string;
}

export type { Project };

/** Tells which project a folder belongs to. It never writes into the folder. */
export class Projects {
  readonly #store: Store;
  readonly #userHome: string | undefined;

  constructor(store: Store, { userHome }: { userHome?: string | undefined } = {}) {
    this.#store = store;
    this.#userHome = userHome ? realPathSoFar(resolve(userHome)) : undefined;
  }

  /** Only reads, and gives the ids that `register` would. */
  locate(folder: string): Workplace {
    return explaining(folder, () => this.#place(new Registry(this.#store), folder));
  }

  /** Locates `folder` and records whatever is new about it. */
  register(folder: string): Promise<Workplace> {
    return this.#record(folder, (registry) => this.#place(registry, folder));
  }

  /**
   * Registers the folder that a transcript names, which may be gone or on another machine. A
   * folder that later appears at that path adopts the project.
   */
  registerRecorded(folder: string): Promise<Workplace> {
    if (isAbsolute(folder) && isFolder(folder)) return this.register(folder);
    return this.#record(folder, (registry) => this.#placeAbsent(registry, recordedPath(folder)));
  }

  /** Only reads, and gives the ids that `registerRecorded` would. */
  locateRecorded(folder: string): Workplace {
    if (isAbsolute(folder) && isFolder(folder)) return this.locate(folder);
    const registry = new Registry(this.#store);
    return explaining(folder, () => this.#placeAbsent(registry, recordedPath(folder)));
  }

  /** Whether this machine has registered the checkout with this id. */
  knows(checkout: string): boolean {
    return new Registry(this.#store).get("checkouts", checkout) !== undefined;
  }

  /** The project that `id` was merged into, else `id`. */
  current(id: string, reader: RefReader = this.#store): string {
    return new Registry(reader).current(id);
  }

  /** `current(id)`, then every id merged into it. */
  family(id: string): string[] {
    const registry = new Registry(this.#store);
    const head = registry.current(id);
    return [head, ...registry.included(head)];
  }

  /** By name, without the projects that were merged away. */
  list(): Project[] {
    return listProjects(new Registry(this.#store));
  }

  /** Finds a project by id, name, folder or id prefix, in that order. A merged one needs its id. */
  resolve(selector: string): Project {
    return selectProject(new Registry(this.#store), selector, () => {
      if (isFolder(selector)) return this.locate(selector).project;
      const registry = new Registry(this.#store);
      const known = registry.checkoutBy("paths", selector);
      return known && registry.projectOf(known);
    });
  }

  /** The project that `link(folder, target)` would merge into `target`. */
  wouldMerge(folder: string, target: string | null): string | undefined {
    return explaining(folder, () => this.#link(new Registry(this.#store), folder, target).merged);
  }

  /**
   * Gives the checkout at `folder` to the project `target`, or with `null` to a new, empty one.
   * A project that is left with no checkout is merged into `target`, and linking back to it undoes
   * that. `also` runs in the same transaction.
   */
  link(
    folder: string,
    target: string | null,
    also?: (draft: Draft, merged: string | undefined) => void,
  ): Promise<{ workplace: Workplace; merged: string | undefined }> {
    return this.#write(`Link ${folder}`, (registry, draft) => {
      const result = explaining(folder, () => this.#link(registry, folder, target));
      also?.(draft, result.merged);
      return result;
    });
  }

  #rootOf(registry: Registry, cwd: string): string {
    return findRoot(registry, possibleRoots(cwd, this.#userHome)) ?? cwd;
  }

  #place(registry: Registry, folder: string): Workplace {
    const cwd = existingFolder(folder);
    return workplace(registry, cwd, new Placement(registry).place(this.#rootOf(registry, cwd)));
  }

  #placeAbsent(registry: Registry, cwd: string): Workplace {
    const placement = new Placement(registry);
    const folders = possibleRoots(cwd, this.#userHome);
    const present = folders.filter((folder) => isAbsolute(folder) && isFolder(folder));
    for (const root of folders.filter((folder) => !present.includes(folder))) {
      if (root !== cwd && looksLikeHome(root)) break;
      const known = registry.checkoutBy("paths", root);
      if (known) return workplace(registry, cwd, { ...known, root });
    }
    const root = unlessUnreachable(() => findRoot(registry, present));
    return workplace(registry, cwd, root ? placement.place(root) : placement.placeAbsent(cwd));
  }

  #link(registry: Registry, folder: string, target: string | null) {
    const cwd = existingFolder(folder);
    const root = this.#rootOf(registry, cwd);
    // Without git the root is itself a guess, and this is how a subfolder gets out of it.
    const splits = target === null && !gitDirOf(root);
    const { checkout, merged } = linkCheckout(registry, splits ? cwd : root, target);
    return { workplace: workplace(registry, cwd, checkout), merged };
  }

  /** Looks without the lock first, since there is seldom anything new. */
  async #record(folder: string, look: (registry: Registry) => Workplace): Promise<Workplace> {
    const registry = new Registry(this.#store);
    const found = explaining(folder, () => look(registry));
    if (!registry.changed) return found;
    return this.#write(`Record ${found.root}`, (locked) => explaining(folder, () => look(locked)));
  }

  async #write<T>(subject: string, change: (registry: Registry, draft: Draft) => T): Promise<T> {
    const { result, notices } = await this.#store.transact((draft) => {
      const registry = new Registry(draft);
      const result = change(registry, draft);
      registry.commit(draft, subject, this.#store.now());
      return { result, notices: registry.notices };
    });
    for (const notice of notices) this.#store.warn(notice);
    return result;
  }
}

function workplace(registry: Registry, cwd: string, checkout: Checkout): Workplace {
  const { root } = checkout;
  const paths = pathsOf(root);
  const subfolder = paths.relative(root, cwd).replaceAll(paths.sep, "/");
  const { id, name } = registry.project(registry.projectOf(checkout));
  return { cwd, root, subfolder, checkout: checkout.id, project: id, name };
}

function explaining<T>(folder: string, look: () => T): T {
  try {
    return look();
  } catch (error) {
    throw explainSystemError(error, (error as { path?: string }).path ?? folder);
  }
}
