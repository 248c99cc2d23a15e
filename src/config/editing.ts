/** Changing the user's file. Only commands that do so load this. */

import { mkdirSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { explainSystemError, hasCode, ReverieError, unlessMissing } from "../base/errors.ts";
import { LARGEST, shownLimit } from "../base/limits.ts";
import { parseToml, readConfigText } from "./file.ts";
import { parseValues, type Name } from "./keys.ts";
import { forProvider } from "./layers.ts";
import { replaceConfigText } from "./replacing.ts";
import { withValueAt, type Table } from "./tables.ts";
import { rewriteToml } from "./toml-edit.ts";

/**
 * Sets or, with `undefined`, removes one value. The file's comments and other lines stay, but
 * keys that were for the provider before become comments. Returns those.
 */
export function editConfigFile(path: string, name: Name, value: unknown): Promise<string[]> {
  return withConfigLock(path, async (file) => {
    const text = readConfigText(file);
    const old = parseToml(text, path);
    const [key] = name;
    const { kept, retired } = underProvider(old, key === "provider" ? value : old.provider);
    const wanted = withValueAt(kept, name, value);
    // Only this key is checked, and not on removing an entry, so that a faulty file can be mended.
    if (key in wanted && (value !== undefined || name.length > 2))
      parseValues({ [key]: wanted[key] }, "the command");
    await replaceConfigText(file, text, rewritten(text, path, wanted, retired));
    return retired;
  });
}

/**
 * Runs `work` on the real file behind `path`, in turn with other processes. The lock is a lease that
 * a paused process loses, so `work` must write with {@link replaceConfigText}.
 */
export async function withConfigLock<T>(
  path: string,
  work: (file: string) => Promise<T>,
): Promise<T> {
  const { lock } = (await import("proper-lockfile")).default;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // People keep this file as a link into their dotfiles. The link must survive.
    const file = unlessMissing(() => realpathSync(path)) ?? path;
    const release = await lock(file, {
      realpath: false,
      retries: { retries: 40, minTimeout: 20, maxTimeout: 400 },
      // By default it throws from a timer, which ends the process.
      onCompromised: () => undefined,
    });
    try {
      return await work(file);
    } finally {
      await release().catch((error: unknown) => {
        if (!hasCode(error, "ERELEASED")) throw error;
      });
    }
  } catch (error) {
    if (!hasCode(error, "ELOCKED")) throw explainSystemError(error, path);
    throw new ReverieError("BUSY", `Another process is editing ${path}.`, { hint: "Try again." });
  }
}

/** What still holds of a file's values once it names `provider`, and the keys that do not. */
export function underProvider(values: Table, provider: unknown) {
  const owner = values.provider as string | undefined;
  const kept = forProvider(values, owner, provider as string | undefined);
  return { kept, retired: Object.keys(values).filter((key) => !(key in kept)) };
}

export function rewritten(text: string, path: string, wanted: Table, retired: string[]): string {
  const edited = rewriteToml(text, wanted, retired);
  if (edited !== undefined && Buffer.byteLength(edited) <= LARGEST.configFile) return edited;
  const why =
    edited === undefined
      ? "has a layout that cannot be kept"
      : `would be over ${shownLimit("configFile")}`;
  throw new ReverieError("INVALID_CONFIG", `${path} ${why}, so it was not changed.`, {
    hint: "Edit it by hand.",
  });
}
