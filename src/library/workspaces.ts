import { homedir } from "node:os";
import type { Projects } from "../projects/projects.ts";
import { drivenSessions } from "../sessions/ownership.ts";
import type { Session } from "../sessions/session.ts";
import type { Store } from "../store/store.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** Gives each open session its workspace, which then stays the same whatever its commands do. */
export class Workspaces {
  readonly #store: Store;
  readonly #projects: Projects;
  readonly #home: string;
  readonly #userHome: string | undefined;
  readonly #opened = new WeakMap<Session, Promise<Workspace>>();

  constructor(store: Store, projects: Projects, home: string, userHome: string | undefined) {
    this.#store = store;
    this.#projects = projects;
    this.#home = home;
    this.#userHome = userHome;
  }

  of(session: Session): Promise<Workspace> {
    const workspace = this.#opened.get(session) ?? this.#open(session);
    this.#opened.set(session, workspace);
    return workspace;
  }

  async #open({ place }: Session): Promise<Workspace> {
    const { Workspace } = await import("../workspace/workspace.ts");
    const { root, checkout } = this.#projects.locate(place.cwd);
    const userHome = this.#userHome ?? homedir();
    const driven = () => drivenSessions(this.#store);
    return new Workspace(this.#store, { root, checkout, home: this.#home, userHome, driven });
  }
}
