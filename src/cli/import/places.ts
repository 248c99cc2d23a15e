/** Where other agents keep their sessions. Their settings and credentials are not in these. */

import { readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve, sep } from "node:path";
import { findFiles } from "../../importers/walk.ts";

export interface Place {
  tool: string;
  /** As people are shown it. A `*` stands for any name. */
  pattern: string;
  /** What of it exists and holds anything. */
  paths: string[];
  files: number;
  bytes: number;
}

type Spot = [tool: string, pattern: string, candidates?: string[]];

export function usualPlaces(): Promise<Place[]> {
  return Promise.all(spots().map((spot) => survey(...spot)));
}

/** Every path that a place could have, found without a walk. Most do not exist. */
export function usualPaths(): string[] {
  return spots().flatMap(([, pattern, candidates = [pattern]]) => candidates);
}

function spots(): Spot[] {
  const home = homedir();
  const root = (variable: string, usual: string) =>
    fromHome(process.env[variable] || join(home, usual));
  const codex = root("CODEX_HOME", ".codex");
  const gemini = join(root("GEMINI_CLI_HOME", ""), ".gemini", "tmp");
  const chats = namesIn(gemini).map((project) => join(gemini, project, "chats"));
  return [
    ["Claude Code", join(root("CLAUDE_CONFIG_DIR", ".claude"), "projects")],
    ["Codex", join(codex, "sessions")],
    ["Codex", join(codex, "archived_sessions")],
    ["Gemini CLI", join(gemini, "*", "chats"), chats],
    ["pi", join(root("PI_CODING_AGENT_DIR", ".pi/agent"), "sessions")],
    ["opencode", join(root("XDG_DATA_HOME", ".local/share"), "opencode", "opencode.db")],
    ["Koder", join(home, ".koder", "koder.db")],
  ];
}

/** `path` with the `~` that no shell has expanded, and otherwise as seen from `folder`. */
export function fromHome(path: string, folder = "."): string {
  return /^~(\/|$)/.test(path) ? join(homedir(), path.slice(1)) : resolve(folder, path);
}

export function withTilde(path: string): string {
  const home = join(homedir(), sep);
  return path.startsWith(home) ? `~${sep}${path.slice(home.length)}` : path;
}

/** What cannot be read counts as found, so that the import says why. */
async function survey(tool: string, pattern: string, candidates = [pattern]): Promise<Place> {
  const place: Place = { tool, pattern, paths: [], files: 0, bytes: 0 };
  for (const path of candidates) {
    const all = await findFiles([path]);
    const found = all.filter(({ obstacle }) => obstacle?.kind !== "unrelated");
    if (found.length > 0) place.paths.push(path);
    place.files += found.length;
    for (const { stamp } of found) place.bytes += stamp?.size ?? 0;
  }
  return place;
}

/** Of a folder that cannot be listed it gives one name, which fails for the same reason. */
function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return ["*"];
  }
}
