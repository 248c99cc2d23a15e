import { oneLine, printable } from "../../base/text.ts";
import { describeHooks } from "../../config/hooks.ts";
import { CONFIG_KEYS, parseName, type Config, type Name } from "../../config/keys.ts";
import { resolveLayers } from "../../config/layers.ts";
import { isTable, valueAt } from "../../config/tables.ts";
import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { table } from "../render/table.ts";
import { configFor, sayCostOfMode } from "../setup.ts";
import { bundleCommands } from "./config-bundle.ts";
import { permissionCommands } from "./permissions.ts";

const list: Command = {
  name: "config",
  summary: "List the settings in force here, and where each comes from",
  examples: ["config", "config set provider anthropic"],
  run(cli) {
    const read = settingReader(cli);
    const settings = CONFIG_KEYS.flatMap((key) => {
      const whole = read([key]);
      const entries = isTable(whole.value) ? Object.keys(whole.value) : [];
      return entries.length > 0 ? entries.map((entry) => read([key, entry])) : [whole];
    });
    const rows = settings.map(({ key, value, origin }) => [
      oneLine(key, 200),
      asText(value),
      origin,
    ]);
    cli.out.result(settings, () => table(cli.out, ["KEY", "VALUE", "FROM"], rows));
  },
};

const get: Command = {
  name: "config get",
  args: "<key>",
  summary: "Print one setting",
  examples: ["config get model", "config get hooks.Stop"],
  run(cli, key: string) {
    const setting = settingReader(cli)(parseName(key, "the command"));
    cli.out.result(setting, () => [oneLine(asText(setting.value), 2000)]);
  },
};

const set: Command = {
  name: "config set",
  args: "<key> <value>",
  summary: "Set a key in your configuration file",
  examples: [
    "config set provider openai",
    "config set base_url http://localhost:11434/v1",
    "config set keys.newline ctrl+j",
  ],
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
  summary: "Let this project's configuration, as it is now, set a provider, permissions and hooks",
  examples: ["config trust"],
  async run({ reverie, out }) {
    const { origin: file, values } = await reverie.configuration().trust();
    const keys = Object.keys(values);
    out.result({ file, keys }, () => [
      `Trusted ${oneLine(file, 1000)}, which sets ${keys.join(", ")}.`,
      ...describeHooks(values.hooks ?? {}).map((line) => `  ${printable(line)}`),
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
  ...bundleCommands,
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
    `${value === undefined ? "Removed" : "Set"} ${oneLine(key, 200)} in ${oneLine(file, 1000)}.`,
  ]);
}

function settingReader({ reverie, overrides }: Invocation) {
  const { values, origins } = resolveLayers([...reverie.configuration().layers(), overrides]);
  return (name: Name) => ({
    key: name.join("."),
    value: shown(values, name),
    origin: origins[name.slice(0, 2).join(".")] ?? "default",
  });
}

function asText(value: unknown): string {
  if (typeof value === "string") return value;
  if (value === null || (isTable(value) && Object.keys(value).length === 0)) return "";
  return Array.isArray(value) ? value.map(asText).join(", ") : JSON.stringify(value);
}

/** A URL's login and query may be secrets. */
function shown(config: Config, name: Name): unknown {
  if (name[0] !== "base_url" || config.base_url === null) return valueAt(config, name) ?? null;
  const { protocol, host, pathname, username, password, search } = new URL(config.base_url);
  if (!username && !password && !search) return config.base_url;
  return `${protocol}//${username || password ? "…@" : ""}${host}${pathname}${search ? "?…" : ""}`;
}
