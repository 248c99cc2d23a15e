import type { Catalog } from "../indexes/catalog.ts";
import type { Projects } from "../projects/projects.ts";
import type { Sessions } from "../sessions/sessions.ts";
import type { Store } from "../store/store.ts";

/** All that one home holds, for work on the whole of it. */
export interface Holdings {
  store: Store;
  projects: Projects;
  sessions: Sessions;
  catalog: Catalog;
  home: string;
  indexFolder: string;
  /** Decides the current project. */
  cwd: string;
}
