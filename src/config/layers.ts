import { defaults, type Config, type ConfigKey } from "./keys.ts";

/** Values from one place. `origin` names that place for people. */
export interface Layer {
  origin: string;
  values: Partial<Config>;
}

export interface ResolvedConfig {
  values: Config;
  origins: Partial<Record<ConfigKey, string>>;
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

/**
 * Lays `layers` over the defaults, lowest first. Each is for the provider chosen in or below it.
 * Rules add up, so that no layer lifts what another denies.
 */
export function resolveLayers(layers: readonly Layer[]): ResolvedConfig {
  const provider = layers.findLast((layer) => layer.values.provider)?.values.provider;
  const resolved: ResolvedConfig = { values: defaults(), origins: {} };
  let owner: string | undefined;
  for (const layer of layers) {
    owner = layer.values.provider ?? owner;
    const { allow, deny, ...values } = forProvider(layer.values, owner, provider);
    addRules(resolved, "allow", allow, layer.origin);
    addRules(resolved, "deny", deny, layer.origin);
    Object.assign(resolved.values, values);
    for (const key of Object.keys(values)) resolved.origins[key as ConfigKey] = layer.origin;
  }
  return resolved;
}

function addRules(
  { values, origins }: ResolvedConfig,
  key: "allow" | "deny",
  rules: readonly string[] | undefined,
  origin: string,
): void {
  if (!rules?.length) return;
  values[key] = [...new Set([...values[key], ...rules])];
  origins[key] = origins[key] ? `${origins[key]} and ${origin}` : origin;
}
