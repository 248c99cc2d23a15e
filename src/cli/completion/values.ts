/** What can stand as the value of a flag, or as an argument. */

import { CONFIG_KEYS, defaults, PROVIDERS } from "../../config/keys.ts";
import { MODES } from "../../memory/parts/modes.ts";
import { WRITE_MODES } from "../../memory/review/queue.ts";
import { PERMISSION_MODES } from "../../sessions/events.ts";
import { EXPORT_FORMATS } from "../../sessions/export/export.ts";
import type { SessionSummary } from "../../sessions/summary.ts";
import type { Command } from "../command.ts";
import { SHELLS } from "../commands/completion.ts";
import { FLAGS, type Flag } from "../flags.ts";

/** Paths are left to the shell, which completes them as its user likes. */
export type Offer = "files" | "folders" | { word: string; summary?: string }[];

/** What has been typed before the word that is to be completed. */
export interface Line {
  command: Command;
  args: string[];
  /** The value of `-C`. */
  folder: string | undefined;
  sessions: (folder: string | undefined, removed: boolean) => Promise<SessionSummary[]>;
}

const KEY_VALUES = new Map<string, readonly string[]>([
  ["provider", PROVIDERS],
  ["mode", MODES],
  ["permission_mode", PERMISSION_MODES],
  ["dream_write_mode", WRITE_MODES],
  ["effort", ["low", "medium", "high"]],
]);

export async function flagValues(flag = "", typed: string, line: Line): Promise<Offer> {
  switch (flag) {
    case "C":
      return "folders";
    case "output":
      return "files";
    case "resume":
      return handles(line, false);
    case "format":
      return words(line.command.name.startsWith("memory") ? ["markdown", "json"] : EXPORT_FORMATS);
    case "c":
      if (typed.includes("=")) return keyValues(typed.slice(0, typed.indexOf("=")));
      return words(CONFIG_KEYS.map((key) => `${key}=`));
    default: {
      const choices = (FLAGS as Record<string, Flag>)[flag]?.choices;
      return choices ? words(choices) : keyValues(flag.replaceAll("-", "_"));
    }
  }
}

/** Goes by the name that the command's usage gives the argument. */
export async function argumentValues(line: Line): Promise<Offer> {
  const { command, args } = line;
  const slots = command.args?.split(" ") ?? [];
  const slot = slots[args.length] ?? slots.find((name) => name.includes("...")) ?? "";
  const name = slot.replace(/\W/g, "");
  if (name.includes("session") || (slot !== "" && command.name === "sessions diff"))
    return handles(line, command.name === "sessions restore");
  if (name === "path" || name === "file") return "files";
  if (name === "folder") return "folders";
  if (name === "shell") return words(SHELLS);
  if (name === "key") return words(CONFIG_KEYS);
  return name === "value" ? keyValues(args[0] ?? "") : [];
}

function keyValues(key: string): Offer {
  const isSwitch = typeof (defaults() as Record<string, unknown>)[key] === "boolean";
  return words(isSwitch ? ["true", "false"] : (KEY_VALUES.get(key) ?? []));
}

async function handles({ sessions, folder }: Line, removed: boolean): Promise<Offer> {
  const found = await sessions(folder, removed);
  return found.map(({ handle, label }) => ({ word: handle, summary: label }));
}

function words(all: readonly string[]): Offer {
  return all.map((word) => ({ word }));
}
