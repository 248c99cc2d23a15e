import type { Projects } from "../projects/projects.ts";
import type { Store } from "../store/store.ts";
import { branchesOf, type Branch } from "./branches.ts";
import type { Scope } from "./note.ts";
import { memoryRef } from "./revisions.ts";

/** Where one project's memory is. Projects can be linked at any time, so each call looks again. */
export class Site {
  readonly store: Store;
  readonly projects: Projects;
  readonly cwd: string;
  readonly #project: string | undefined;

  /** Without `project`, it is whichever `cwd` belongs to. */
  constructor(store: Store, projects: Projects, where: { cwd: string; project?: string }) {
    this.store = store;
    this.projects = projects;
    this.cwd = where.cwd;
    this.#project = where.project;
  }

  project(): string {
    const { projects } = this;
    return this.#project ? projects.current(this.#project) : projects.locate(this.cwd).project;
  }

  /** The project, then those that were merged into it. */
  family(): string[] {
    return this.projects.family(this.project());
  }

  /** Records the project if it is new, which must come before its first write. */
  async register(): Promise<string> {
    if (!this.#project) await this.projects.register(this.cwd);
    return this.project();
  }

  ref(scope: Scope): string {
    return memoryRef(scope, this.project());
  }

  branches(scopes: readonly Scope[]): Branch[] {
    return branchesOf(this.store, this.project(), scopes);
  }

  branchesOfEveryProject(scopes: readonly Scope[]): Branch[] {
    const projects = [this.project(), ...this.projects.list().map(({ id }) => id)];
    const branches = projects.flatMap((project) => branchesOf(this.store, project, scopes));
    return [...new Map(branches.map((branch) => [branch.ref, branch])).values()];
  }
}
