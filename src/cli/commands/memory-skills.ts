import type { Command } from "../command.ts";
import { showChange } from "../render/notes.ts";
import { table } from "../render/table.ts";

const skills: Command = {
  name: "memory skills",
  summary: "List the skills, which are drafts until you enable them",
  examples: ["memory skills"],
  run({ reverie, out }) {
    const items = reverie.memory.skills();
    const rows = items.map(({ id, enabled, name = "", description }) => [
      id,
      enabled ? "enabled" : "draft",
      name,
      description,
    ]);
    out.list(
      { items },
      () => table(out, ["ID", "STATE", "NAME", "USE"], rows),
      "There are no skills.",
    );
  },
};

const enable: Command = {
  name: "memory enable",
  args: "<id>",
  summary: "Give a skill to the model in every turn",
  examples: ["memory enable note_7k2"],
  run: async ({ reverie, out }, id: string) =>
    showChange(out, "Enabled", await reverie.memory.enable(id)),
};

const disable: Command = {
  name: "memory disable",
  args: "<id>",
  summary: "Make a skill a draft again",
  examples: ["memory disable note_7k2"],
  run: async ({ reverie, out }, id: string) =>
    showChange(out, "Disabled", await reverie.memory.enable(id, false)),
};

export const skillCommands = [skills, enable, disable];
