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
 * Lays `layers` over the defaults, lowest first. A model or URL belongs to the provider that was
 * chosen where it is set, and is dropped if a higher layer chooses another. So one provider's key
 * never goes to the other's server.
 */
export function resolveLayers(layers: readonly Layer[]): ResolvedConfig {
  const provider = layers.findLast((layer) => layer.values.provider)?.values.provider;
  const resolved: ResolvedConfig = { values: defaults(), origins: {} };
  let owner: Config["provider"] | undefined;
  for (const { origin, values } of layers) {
    owner = values.provider ?? owner;
    const isForAnother = owner !== undefined && owner !== "demo" && owner !== provider;
    for (const [key, value] of Object.entries<unknown>(values)) {
      if (isForAnother && PROVIDER_BOUND.includes(key)) continue;
      Object.assign(resolved.values, { [key]: value });
      resolved.origins[key as ConfigKey] = origin;
    }
  }
  return resolved;
}
