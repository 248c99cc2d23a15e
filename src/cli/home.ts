import { homedir } from "node:os";
import { join } from "node:path";

/** The folder that holds the store, the user's configuration and the diagnostics log. */
export function homeFolder(): string {
  return process.env.REVERIE_HOME || join(homedir(), ".reverie");
}
