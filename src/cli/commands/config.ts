import { oneLine } from "../../base/text.ts";
import { CONFIG_KEYS, parseKey, type Config, type ConfigKey } from "../../config/keys.ts";
import { resolveLayers } from "../../config/layers.ts";
import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { table } from "../render/table.ts";
import { configFor, sayCostOfMode } from "../setup.ts";
import { permissionCommands } from "./permissions.ts";

const list: Command = {
  name: "config",
  summary: "List the settings in force here, and where each comes from",
  examples: ["config", "config set provider anthropic"],
  run(cli) {
    const settings = CONFIG_KEYS.map(settingReader(cli));
    const rows = settings.map(({ key, value, origin }) => [key, asText(value), origin]);
    cli.out.result(settings, () => table(cli.out, ["KEY", "VALUE", "FROM"], rows));
  },
};

const get: Command = {
  name: "config get",
  args: "<key>",
  summary: "Print one setting",
  examples: ["config get model"],
  run(cli, key: string) {
    const setting = settingReader(cli)(parseKey(key, "the command"));
    cli.out.result(setting, () => [oneLine(asText(setting.value), 2000)]);
  },
};

const set: Command = {
  name: "config set",
  args: "<key> <value>",
  summary: "Set a key in your configuration file",
  examples: ["config set provider openai", "config set base_url http://localhost:11434/v1"],
  async run(cli, key: string, value: string) {
    await change(cli, key, value);
    if (key === "mode") sayCostOfMode(cli, configFor(cli));
  },
};

const unset: Command = {
  name: "config unset",
  args: "<key>",
  summary: "Remove a key from your configuration file",
  examples: ["config unset effort"],
  run: (cli, key: string) => change(cli, key, undefined),
};

const trust: Command = {
  name: "config trust",
  summary: "Let this project's configuration, as it is now, choose a provider and permissions",
  examples: ["config trust"],
  async run({ reverie, out }) {
    const { origin: file, values } = await reverie.configuration().trust();
    const keys = Object.keys(values);
    out.result({ file, keys }, () => [
      `Trusted ${oneLine(file, 1000)}, which sets ${keys.join(", ")}.`,
    ]);
  },
};

export const configCommands = [
  list,
  { ...list, name: "config list" },
  get,
  set,
  unset,
  trust,
  ...permissionCommands,
];

async function change(
  { reverie, out }: Invocation,
  key: string,
  value: string | undefined,
): Promise<void> {
  const configuration = reverie.configuration();
  const retired = await configuration.set(key, value);
  if (retired.length > 0)
    out.notice(`Commented out ${retired.join(", ")}: set for the provider before.`);
  const file = configuration.userFile;
  out.result({ key, file }, () => [
    `${value === undefined ? "Removed" : "Set"} ${key} in ${oneLine(file, 1000)}.`,
  ]);
}

function settingReader({ reverie, overrides }: Invocation) {
  const { values, origins } = resolveLayers([...reverie.configuration().layers(), overrides]);
  return (key: ConfigKey) => ({
    key,
    value: shown(values, key),
    origin: origins[key] ?? "default",
  });
}

function asText(value: Config[ConfigKey]): string {
  if (typeof value !== "object") return String(value);
  return Array.isArray(value) ? value.join(", ") : value === null ? "" : JSON.stringify(value);
}

/** A URL's login and query may be secrets. */
function shown(config: Config, key: ConfigKey) {
  if (key !== "base_url" || config.base_url === null) return config[key];
  const { protocol, host, pathname, username, password, search } = new URL(config.base_url);
  if (!username && !password && !search) return config.base_url;
  return `${protocol}//${username || password ? "…@" : ""}${host}${pathname}${search ? "?…" : ""}`;
}
