import { hasCode } from "../../base/errors.ts";
import { firstPage } from "../../base/page.ts";
import type { Memory } from "../../memory/memory.ts";
import { usageError, type Command } from "../command.ts";
import { textOrStdin } from "../input.ts";
import type { Invocation } from "../invocation.ts";
import { showChange, showNote, showNotes } from "../render/notes.ts";
import { table } from "../render/table.ts";
import { memoryFor, readChosenSession } from "../session-choice.ts";
import { configFor } from "../setup.ts";
import { memoryFileCommands } from "./memory-files.ts";
import { showRevision } from "./memory-history.ts";
import { sayIfCandidatesWait, showCandidate } from "./memory-review.ts";
import { skillCommands } from "./memory-skills.ts";

const list: Command = {
  name: "memory",
  summary: "List the notes that sessions here are given",
  flags: ["scope", "all", "part", "limit"],
  examples: ["memory", "memory list --scope user", "memory list --part Guardian --mode ifs"],
  async run(cli) {
    const { part } = cli.flags;
    if (part === undefined) listNotes(cli, cli.reverie.memory);
    else await listPrivateNotes(cli, part);
  },
};

const add: Command = {
  name: "memory add",
  args: "<text...>",
  summary: "Save a note for later sessions; - reads standard input",
  flags: ["type", "pin", "description"],
  examples: [
    'memory add "Deploys go through staging first"',
    'memory add "I prefer short answers" --type user --pin',
  ],
  async run({ reverie, out, flags }, ...words) {
    const note = await reverie.memory.add(await textOrStdin(words), {
      type: flags.type,
      pinned: flags.pin,
      description: flags.description,
    });
    out.result(note, () => [
      `Remembered ${note.id}, for ${note.scope === "user" ? "every" : "this"} project.`,
    ]);
  },
};

const show: Command = {
  name: "memory show",
  args: "<id>",
  summary: "Print a note, a candidate, or what a revision changed",
  flags: ["at"],
  examples: ["memory show note_7k2", "memory show note_7k2 --at 51cd3d0", "memory show 51cd3d0"],
  async run(cli, id: string) {
    const { at } = cli.flags;
    if (/^(cand|dream)_/i.test(id)) return showProposal(cli, id);
    try {
      showNote(cli.out, cli.reverie.memory.get(id, { at }));
    } catch (error) {
      if (!hasCode(error, "NOT_FOUND") || at !== undefined || !/^[0-9a-f]{4,40}$/i.test(id))
        throw error;
      await showRevision(cli, id);
    }
  },
};

const edit: Command = {
  name: "memory edit",
  args: "<id> [text...]",
  summary: "Reword a note in your editor, or to the given text",
  flags: ["description"],
  examples: ["memory edit note_7k2", 'memory edit note_7k2 "Deploys go through canary first"'],
  async run({ reverie, out, flags, isInteractive }, id: string, ...words) {
    const before = reverie.memory.get(id);
    const save = (text: string) =>
      reverie.memory.edit(before, text, { description: flags.description });
    const note =
      words.length > 0
        ? await save(await textOrStdin(words))
        : await (
            await import("../editor.ts")
          ).editText(`${before.id}.md`, before.content, isInteractive, save);
    const isSame = note.content === before.content && note.description === before.description;
    showChange(out, isSame ? "Left" : "Edited", note);
  },
};

const pin: Command = {
  name: "memory pin",
  args: "<id>",
  summary: "Give a note to the model in every turn",
  examples: ["memory pin note_7k2"],
  run: async ({ reverie, out }, id: string) =>
    showChange(out, "Pinned", await reverie.memory.pin(id)),
};

const unpin: Command = {
  name: "memory unpin",
  args: "<id>",
  summary: "Give a note to the model only where it matches",
  examples: ["memory unpin note_7k2"],
  run: async ({ reverie, out }, id: string) =>
    showChange(out, "Unpinned", await reverie.memory.pin(id, false)),
};

const forget: Command = {
  name: "memory forget",
  args: "<id>",
  summary: "Take a note out of memory; history keeps it",
  examples: ["memory forget note_7k2"],
  run: async ({ reverie, out }, id: string) =>
    showChange(out, "Forgot", await reverie.memory.forget(id)),
};

const search: Command = {
  name: "memory search",
  args: "<query...>",
  summary: "Find notes, best match first",
  flags: ["scope", "limit"],
  examples: ["memory search deploy staging"],
  async run({ reverie, out, flags, page }, ...words) {
    const found = await reverie.memory.search(words.join(" "), {
      ...page,
      scope: flags.scope,
    });
    showNotes(out, found, "No note matches.");
  },
};

const status: Command = {
  name: "memory status",
  summary: "Count the notes, and name their branches and revisions",
  examples: ["memory status"],
  run({ reverie, out }) {
    const scopes = reverie.memory.status();
    const rows = scopes.map(({ scope, notes, pinned, revision, branch }) => [
      scope,
      String(notes),
      String(pinned),
      revision?.slice(0, 10) ?? "",
      branch,
    ]);
    out.result(scopes, () => table(out, ["SCOPE", "NOTES", "PINNED", "REVISION", "BRANCH"], rows));
    sayIfCandidatesWait(out, reverie.memory);
  },
};

export const memoryCommands = [
  list,
  { ...list, name: "memory list" },
  add,
  show,
  edit,
  pin,
  unpin,
  forget,
  ...skillCommands,
  search,
  status,
  ...memoryFileCommands,
];

function listNotes({ out, flags, page }: Invocation, memory: Memory): void {
  if (flags.scope === "parts")
    throw usageError("The parts' history is listed part by part.", "Use --part NAME.");
  const found = memory.list({ ...page, scope: flags.scope, all: flags.all });
  showNotes(out, found, "There are no notes. `reverie memory add TEXT` saves one.");
  sayIfCandidatesWait(out, memory);
}

async function listPrivateNotes(cli: Invocation, part: string): Promise<void> {
  const session = await readChosenSession(cli);
  const notes = memoryFor(cli, session).parts.notes(part, configFor(cli, session).mode);
  showNotes(cli.out, firstPage(notes, cli.page), "That part has kept nothing.");
}

/** A dream that was merged is shown as that merge. */
async function showProposal(cli: Invocation, id: string): Promise<void> {
  try {
    await showCandidate(cli, id);
  } catch (error) {
    if (!hasCode(error, "NOT_FOUND") || !/^dream_/i.test(id)) throw error;
    await showRevision(cli, id);
  }
}
