/** What this machine keeps for each project: remembered choices, trust and permissions. */

import { readDocument, writeDocument } from "../store/document.ts";
import type { Draft, RefReader } from "../store/draft.ts";
import type { Store } from "../store/store.ts";
import type { Config, ConfigKey } from "./keys.ts";
import { forProvider } from "./layers.ts";

/** A model is remembered only together with its provider. */
export type Choices = Partial<Pick<Config, "provider" | "model" | "effort" | "mode">>;

export interface Local {
  choices?: Choices;
  /** The hash of the project's configuration file as the user trusted it. */
  trusted?: string;
  /** The rules to which the user answered "always". */
  grants?: string[];
}

const LOCAL_REF = "refs/local/choices";

export function readLocal(reader: RefReader): Record<string, Local> {
  return (readDocument(reader, LOCAL_REF) ?? {}) as Record<string, Local>;
}

export function changeLocal(
  store: Store,
  project: string,
  change: (before: Local) => Local,
): Promise<void> {
  return store.transact((draft) => writeLocal(draft, project, change));
}

export function writeLocal(draft: Draft, project: string, change: (before: Local) => Local): void {
  const all = readLocal(draft);
  writeDocument(draft, LOCAL_REF, {
    ...all,
    [project]: { ...all[project], ...change(all[project] ?? {}) },
  });
}

export function withChoices(before: Choices, choices: Choices): Choices {
  return {
    ...forProvider(before, before.provider, choices.provider ?? before.provider),
    ...choices,
  };
}

/** Drops what every project remembers for `key`. */
export async function forgetChoice(store: Store, key: ConfigKey): Promise<void> {
  if (isRemembered(store, key)) await store.transact((draft) => dropChoice(draft, key));
}

export function dropChoice(draft: Draft, key: string): void {
  if (!isRemembered(draft, key)) return;
  const all = readLocal(draft);
  for (const local of Object.values(all)) {
    local.choices = Object.fromEntries(
      Object.entries(local.choices ?? {}).filter(([name]) => !boundTo(key).includes(name)),
    );
  }
  writeDocument(draft, LOCAL_REF, all);
}

function isRemembered(reader: RefReader, key: string): boolean {
  return Object.values(readLocal(reader)).some(({ choices = {} }) =>
    boundTo(key).some((name) => name in choices),
  );
}

/** A provider and its model go together. */
function boundTo(key: string): string[] {
  return key === "provider" || key === "model" ? ["provider", "model"] : [key];
}
