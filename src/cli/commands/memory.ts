import { printable } from "../../base/text.ts";
import type { Memory } from "../../memory/memory.ts";
import type { Command } from "../command.ts";
import { textOrStdin } from "../input.ts";
import type { Invocation } from "../invocation.ts";
import { table } from "../render/table.ts";
import { ago } from "../render/time.ts";

const list: Command = {
  name: "memory",
  summary: "List the notes that sessions here are given",
  flags: ["scope", "all", "limit"],
  examples: ["memory", "memory list --scope user"],
  run: (cli) => listNotes(cli, cli.reverie.memory),
};

const add: Command = {
  name: "memory add",
  args: "<text...>",
  summary: "Save a note for later sessions; - reads standard input",
  flags: ["type", "pin"],
  examples: [
    'memory add "Deploys go through staging first"',
    'memory add "I prefer short answers" --type user --pin',
  ],
  async run({ reverie, out, flags }, ...words) {
    const note = await reverie.memory.add(await textOrStdin(words), {
      type: flags.type,
      pinned: flags.pin,
    });
    out.result(note, () => [
      `Remembered ${note.id}, for ${note.scope === "user" ? "every" : "this"} project.`,
    ]);
  },
};

const show: Command = {
  name: "memory show",
  args: "<id>",
  summary: "Print a note",
  examples: ["memory show note_7k2"],
  run({ reverie, out }, id: string) {
    const note = reverie.memory.get(id);
    const { session } = note.source;
    const facts = [
      note.id,
      note.type,
      note.pinned && "pinned",
      ago(note.created_at),
      session && `from ${session}`,
    ];
    out.result(note, () => [
      out.style.dim(printable(facts.filter(Boolean).join(" · "))),
      printable(note.content),
    ]);
  },
};

const forget: Command = {
  name: "memory forget",
  args: "<id>",
  summary: "Take a note out of memory; history keeps it",
  examples: ["memory forget note_7k2"],
  async run({ reverie, out }, id: string) {
    const note = await reverie.memory.forget(id);
    out.result(note, () => [`Forgot ${note.id}: ${printable(note.description)}`]);
  },
};

const history: Command = {
  name: "memory history",
  summary: "List the changes to memory, latest first",
  flags: ["scope", "limit"],
  examples: ["memory history", "memory history --scope user --json"],
  run: (cli) => listRevisions(cli, cli.reverie.memory),
};

export const memoryCommands = [list, { ...list, name: "memory list" }, add, show, forget, history];

export function listNotes({ out, flags, page }: Invocation, memory: Memory): void {
  const { items, more } = memory.list({ ...page, scope: flags.scope, all: flags.all });
  const rows = () =>
    items.map(({ id, type, pinned, created_at, description }) => [
      id,
      pinned ? `${type}, pinned` : type,
      ago(created_at),
      description,
    ]);
  out.result(items, () => table(out, ["ID", "TYPE", "ADDED", "NOTE"], rows()));
  if (items.length === 0 && !out.isJson)
    out.notice("There are no notes. `reverie memory add TEXT` saves one.");
  out.more(more);
}

export function listRevisions({ out, flags, page }: Invocation, memory: Memory): void {
  const { items, more } = memory.history({ ...page, scope: flags.scope });
  const rows = () =>
    items.map(({ revision, at, scope, summary }) => [
      revision.slice(0, 10),
      ago(at),
      scope,
      summary,
    ]);
  out.result(items, () => table(out, ["REVISION", "WHEN", "SCOPE", "CHANGE"], rows()));
  if (items.length === 0 && !out.isJson) out.notice("Memory has no history yet.");
  out.more(more);
}
