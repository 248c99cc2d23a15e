/** What a bundle would change here, and which of that needs consent. */

import { isDeepStrictEqual } from "node:util";
import { planArrival } from "../../memory/portable.ts";
import type { RefReader } from "../../store/draft.ts";
import { NEEDS_TRUST } from "../configuration.ts";
import { rewritten, underProvider } from "../editing.ts";
import { parseConfigText } from "../file.ts";
import { describeHooks, HOOK_EVENTS } from "../hooks.ts";
import { parseValues, type Config, type ConfigKey } from "../keys.ts";
import { beyond, layOver } from "../layers.ts";
import { readLocal } from "../local.ts";
import { withoutEmpty } from "../tables.ts";
import { withoutLogin, type Bundle } from "./format.ts";

/** The bundle's settings lie over those in `text` as a higher layer would. */
export function planSettings(text: string, path: string, { settings }: Bundle) {
  const old = parseConfigText(text, path);
  const { kept, retired } = underProvider(old, settings.provider ?? old.provider);
  const merged = layOver(kept, settings);
  // The same server keeps the login that it has here.
  if (kept.base_url && withoutLogin(kept.base_url) === merged.base_url)
    merged.base_url = kept.base_url;
  // Settings that are sound apart can clash, as when two actions have one key.
  const wanted = parseValues(withoutEmpty(merged), `${path}, with the bundle's added,`);
  const changed = (Object.keys(wanted) as ConfigKey[]).filter(
    (key) => !isDeepStrictEqual(kept[key], merged[key]),
  );
  const needsConsent = changed
    .filter((key) => NEEDS_TRUST.includes(key))
    .flatMap((key) => describeChange(key, old, wanted));
  const edited = changed.length > 0 ? rewritten(text, path, wanted, retired) : text;
  return { edited, changed, retired, needsConsent };
}

export function planStore(reader: RefReader, project: string, bundle: Bundle) {
  const grants = beyond(readLocal(reader)[project]?.grants, bundle.grants);
  const arrival = planArrival(reader, project, bundle.notes);
  const skills = [...arrival.added, ...arrival.updated].filter(({ enabled }) => enabled);
  const needsConsent = [
    ...grants.map((rule) => `always allow ${JSON.stringify(rule)} in this project`),
    ...skills.map(
      ({ name, description }) => `enabled skill ${JSON.stringify(name)}: ${description}`,
    ),
  ];
  return { grants, arrival, needsConsent };
}

function describeChange(key: ConfigKey, old: Partial<Config>, wanted: Partial<Config>): string[] {
  if (key === "allow")
    return beyond(old.allow, wanted.allow).map((rule) => `allow ${JSON.stringify(rule)}`);
  if (key !== "hooks") return [`${key} = ${JSON.stringify(wanted[key])}`];
  return HOOK_EVENTS.flatMap((event) =>
    describeHooks({ [event]: beyond(old.hooks?.[event], wanted.hooks?.[event]) }),
  );
}
