import { hash } from "node:crypto";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { ReverieError, unlessMissing } from "../base/errors.ts";
import type { Projects } from "../projects/projects.ts";
import type { Store } from "../store/store.ts";
import { parseConfigText, readConfigText } from "./file.ts";
import { parseName, parseValues, readTyped } from "./keys.ts";
import type { Layer } from "./layers.ts";
import {
  changeLocal,
  forgetChoice,
  readLocal,
  withChoices,
  type Choices,
  type Local,
} from "./local.ts";

/** With these, a cloned repository could send the user's prompts and keys elsewhere, or run things. */
export const NEEDS_TRUST: readonly string[] = [
  "provider",
  "base_url",
  "permission_mode",
  "allow",
  "hooks",
  "dream_write_mode",
  "recall_scope",
  "redact",
];

/** The configuration of one folder: the user's file, the project's, and remembered choices. */
export class Configuration {
  readonly userFile: string;
  readonly #store: Store;
  readonly #projects: Projects;
  readonly #cwd: string;

  /** @internal */
  constructor(store: Store, projects: Projects, home: string, cwd: string) {
    this.userFile = join(home, "config.toml");
    this.#store = store;
    this.#projects = projects;
    this.#cwd = cwd;
  }

  /** Lowest first. */
  layers(): Layer[] {
    const { project, root } = this.#projects.locate(this.#cwd);
    const { choices = {}, trusted } = readLocal(this.#store)[project] ?? {};
    return [
      {
        origin: this.userFile,
        values: parseConfigText(readConfigText(this.userFile), this.userFile),
      },
      this.#projectLayer(root, trusted),
      { origin: "remembered for this project", values: choices },
    ];
  }

  /**
   * Sets a key or a dotted name in the user's file, or removes it. Choices remembered for that key give way. Returns
   * the keys that were commented out because they were for the provider before.
   */
  async set(dotted: string, text: string | undefined): Promise<string[]> {
    const name = parseName(dotted, "the command");
    const [key] = name;
    const value = text === undefined ? undefined : readTyped(name, text);
    if (name.length === 1 && value !== undefined) parseValues({ [key]: value }, "the command");
    const { editConfigFile } = await import("./editing.ts");
    const retired = await editConfigFile(this.userFile, name, value);
    await forgetChoice(this.#store, key);
    return retired;
  }

  /** Makes `choices` the defaults of this project's new sessions, on this machine. */
  async remember(choices: Choices): Promise<void> {
    await this.#changeLocal((before) => ({ choices: withChoices(before.choices ?? {}, choices) }));
  }

  /** Lets the project's file, as it is now, set every key. Returns what it sets. */
  async trust(): Promise<Layer> {
    const path = projectFile(this.#projects.locate(this.#cwd).root);
    const text = readConfigText(path);
    if (text === "") {
      throw new ReverieError("NOT_FOUND", `${path} is missing or empty.`, {
        hint: "There is nothing to trust.",
      });
    }
    const values = parseConfigText(text, path);
    await this.#changeLocal(() => ({ trusted: hash("sha256", text) }));
    return { origin: path, values };
  }

  /** The rules to which the user has answered "always" in this project, oldest first. */
  grants(): string[] {
    return readLocal(this.#store)[this.#projects.locate(this.#cwd).project]?.grants ?? [];
  }

  /** It holds at once, in running sessions too. */
  async revoke(rules: readonly string[]): Promise<void> {
    if (rules.length === 0) return;
    await this.#changeLocal(({ grants = [] }) => ({
      grants: grants.filter((rule) => !rules.includes(rule)),
    }));
  }

  #projectLayer(root: string, trusted: string | undefined): Layer {
    const path = projectFile(root);
    // In the user's home folder, the two files are one.
    const text = realPath(path) === realPath(this.userFile) ? "" : readConfigText(path);
    const values = parseConfigText(text, path);
    const ignored = Object.keys(values).filter((key) => NEEDS_TRUST.includes(key));
    if (ignored.length === 0 || trusted === hash("sha256", text)) return { origin: path, values };
    // What it denies can do no harm, and must not lapse because the file was edited.
    const { deny } = values;
    this.#store.warn({
      message: `${path} is ignored${deny ? ", but for what it denies" : ""}: it sets ${ignored.join(" and ")}, and you have not trusted it.`,
      hint: "Read it, then run `reverie config trust`.",
    });
    return { origin: path, values: deny ? { deny } : {} };
  }

  async #changeLocal(change: (before: Local) => Local): Promise<void> {
    const { project } = await this.#projects.register(this.#cwd);
    await changeLocal(this.#store, project, change);
  }
}

function projectFile(root: string): string {
  return join(root, ".reverie", "config.toml");
}

function realPath(path: string): string | undefined {
  return unlessMissing(() => realpathSync(path));
}
