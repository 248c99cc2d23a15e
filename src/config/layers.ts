import type { HookEvent } from "./hooks.ts";
import { defaults, parseValues, type Config } from "./keys.ts";
import { isTable } from "./tables.ts";

/** Values from one place. `origin` names that place for people. */
export interface Layer {
  origin: string;
  values: Partial<Config>;
}

export interface ResolvedConfig {
  values: Config;
  /** By key, and for the entries of a table also by dotted name. */
  origins: Partial<Record<string, string>>;
}

const PROVIDER_BOUND: readonly string[] = [
  "model",
  "small_model",
  "effort",
  "base_url",
  "context_window",
];

/**
 * What still holds of `values`, which were set for the provider `owner`, under `provider`. A model
 * or URL does not carry over, so one provider's key never goes to the other's server.
 */
export function forProvider(
  values: Partial<Config>,
  owner: string | undefined,
  provider: string | undefined,
): Partial<Config> {
  if (owner === undefined || owner === "demo" || owner === provider) return values;
  return Object.fromEntries(
    Object.entries(values).filter(([key]) => !PROVIDER_BOUND.includes(key)),
  );
}

/** Lays `layers` over the defaults, lowest first. Each is for the provider chosen in or below it. */
export function resolveLayers(layers: readonly Layer[]): ResolvedConfig {
  const provider = layers.findLast((layer) => layer.values.provider)?.values.provider;
  const resolved: ResolvedConfig = { values: defaults(), origins: {} };
  let owner: string | undefined;
  for (const layer of layers) {
    owner = layer.values.provider ?? owner;
    const values = forProvider(layer.values, owner, provider);
    resolved.values = layOver(resolved.values, values);
    // Bindings that are sound apart can clash, and leave the prompt no key to submit with.
    if (values.keys)
      parseValues({ keys: resolved.values.keys }, `${layer.origin}, with the bindings below it,`);
    noteOrigins(resolved.origins, values, layer.origin);
  }
  return resolved;
}

/**
 * Rules and hooks add up, so that no layer lifts what another denies or guards. In other tables
 * each entry replaces the one of its name.
 */
export function layOver<Values extends Partial<Config>>(
  below: Values,
  above: Partial<Config>,
): Values {
  const values = { ...below, ...above };
  for (const key of ["allow", "deny"] as const)
    if (above[key]) values[key] = union(below[key], above[key]);
  if (above.prices) values.prices = { ...below.prices, ...above.prices };
  if (above.keys) values.keys = { ...below.keys, ...above.keys };
  if (above.hooks) {
    const added = (Object.keys(above.hooks) as HookEvent[]).map(
      (event) => [event, union(below.hooks?.[event], above.hooks?.[event])] as const,
    );
    values.hooks = { ...below.hooks, ...Object.fromEntries(added) };
  }
  return values;
}

/** Those of `items` that `known` lacks. */
export function beyond<T>(known: readonly T[] = [], items: readonly T[] = []): T[] {
  const seen = new Set(known.map(identity));
  return items.filter((item) => !seen.has(identity(item)) && seen.add(identity(item)));
}

function union<T>(below: readonly T[] = [], above?: readonly T[]): T[] {
  return [...below, ...beyond(below, above)];
}

function identity(item: unknown): string {
  return JSON.stringify(isTable(item) ? Object.entries(item).sort() : item);
}

function noteOrigins(origins: ResolvedConfig["origins"], values: Partial<Config>, origin: string) {
  const note = (name: string, addsUp: boolean) => {
    const before = origins[name];
    origins[name] = addsUp && before ? `${before} and ${origin}` : origin;
  };
  for (const [key, value] of Object.entries(values)) {
    const isCollection = Array.isArray(value) || isTable(value);
    if (isCollection && Object.keys(value).length === 0) continue;
    note(key, isCollection);
    if (isTable(value)) for (const entry in value) note(`${key}.${entry}`, key === "hooks");
  }
}
