import { statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { hasCode, unlessMissing } from "../../../base/errors.ts";
import { compareText } from "../../../base/text.ts";
import { IgnoreRules } from "../../../workspace/ignore-rules.ts";
import { ancestorsOf, onDisk, rawPath, shownPath, type RawPath } from "../../../workspace/paths.ts";
import type { Workbench } from "../workbench.ts";
import type { Located } from "../files/locate.ts";
import { refusal } from "../tool.ts";

export interface WalkedFile {
  /** From the workspace's root. */
  path: RawPath;
  /** From where the walk began, as text. */
  below: string;
}

/** Work is done in turns of this length, between which a signal is heard. */
const SLICE_MS = 20;

/**
 * The files and links at or below `start`, by name, less those that are ignored, denied, git's or
 * reverie's. No link is followed. `start` itself may be ignored, since it was asked for.
 */
export async function* walk(
  { workspace, gate }: Workbench,
  start: Located,
  signal: AbortSignal,
  mayHold: (folderBelow: string) => boolean = () => true,
): AsyncGenerator<WalkedFile> {
  const { root } = workspace;
  const top = rawPath(start.path);
  const stats = unlessMissing(() => statSync(start.file));
  if (!stats) throw refusal(`${start.name} does not exist.`);
  if (!stats.isDirectory()) {
    yield { path: top, below: start.path.slice(start.path.lastIndexOf("/") + 1) };
    return;
  }
  gate.refuseIfDenied("read", ...[start.path, start.alias].map((path) => path && `${path}/`));
  const prefixOf = (folder: RawPath) => folder && `${folder}/`;
  let rested = performance.now();

  async function* visit(folder: RawPath, rules: IgnoreRules): AsyncGenerator<WalkedFile> {
    for (const entry of await entriesOf(root, folder, folder === top)) {
      if (performance.now() - rested > SLICE_MS) {
        await setImmediate();
        rested = performance.now();
      }
      signal.throwIfAborted();
      const path = prefixOf(folder) + entry.name;
      const isFolder = entry.isDirectory();
      if (workspace.forbidden(path) ?? rules.ignores(path, isFolder)) continue;
      if (gate.denied.find("read", shownPath(isFolder ? `${path}/` : path))) continue;
      const below = shownPath(path.slice(prefixOf(top).length));
      if (!isFolder) yield { path, below };
      else if (mayHold(below)) yield* visit(path, rules.enter(path));
    }
  }
  const folders = ancestorsOf(prefixOf(top));
  yield* visit(
    top,
    folders.reduce((rules, folder) => rules.enter(folder), IgnoreRules.forRoot(root)),
  );
}

async function entriesOf(root: string, folder: RawPath, isAskedFor: boolean) {
  try {
    const entries = await readdir(onDisk(root, folder), {
      withFileTypes: true,
      encoding: "latin1",
    });
    return entries.sort((a, b) => compareText(a.name, b.name));
  } catch (error) {
    if (isAskedFor || !hasCode(error, "EACCES", "EPERM", "ENOENT", "ENOTDIR", "ENAMETOOLONG"))
      throw error;
    return [];
  }
}
