import { NOTE_TYPES, SCOPES } from "../memory/note.ts";
import { MODES } from "../memory/parts/modes.ts";
import { SIDES } from "../memory/review/side-branch.ts";
import { REVISION_KINDS } from "../memory/revisions.ts";
import { PERMISSION_MODES, REWIND_PARTS } from "../sessions/events.ts";
import { TASK_STATUSES } from "../work/tasks/task.ts";

export interface Flag {
  type: "string" | "boolean";
  describe: string;
  alias?: string;
  choices?: readonly string[];
  array?: true;
}

const text = (describe: string) => ({ type: "string", describe }) as const;
const onOff = (describe: string) => ({ type: "boolean", describe }) as const;

/** Every command takes these. */
export const COMMON_FLAGS = {
  C: text("Work as if started in this folder"),
  c: { ...text("Set a configuration key for this run: key=value"), array: true },
  json: onOff("Print exactly one JSON value"),
  help: { ...onOff("Show help"), alias: "h" },
  version: onOff("Show the version"),
} as const satisfies Record<string, Flag>;

/** These choose a conversation. Any command accepts them, so that they can stand in an alias. */
export const CONVERSATION_FLAGS = {
  resume: { ...text("Carry on with this session, or pick one"), alias: "r" },
  continue: onOff("Carry on with the latest session here"),
  session: { ...text("Open the session with this name, or start it"), alias: "s" },
  "fork-session": onOff("Carry on in a fork of that session"),
  name: { ...text("Label the session"), alias: "n" },
  provider: text("demo, openai or anthropic"),
  model: text("The provider's name for the model"),
  effort: text("How hard the model thinks, such as low or high"),
  mode: text(`A new session's mode: ${MODES.join(", ")}`),
  "permission-mode": text(PERMISSION_MODES.join(", ")),
  worktree: onOff("Give a new session a git worktree of its own"),
  "no-dream": onOff("Do not dream unasked"),
} as const satisfies Record<string, Flag>;

/** A command takes those of these that it lists. */
export const COMMAND_FLAGS = {
  "turn-id": text("Name the turn, which makes the command safe to repeat"),
  to: text("Have this part or relationship answer"),
  stream: onOff("Print events as JSON lines as they happen"),
  after: text("Start after the event with this seq, or 0 for the beginning"),
  budget: text("Stop the goal after about this many tokens, or none"),
  all: onOff("Cover every project"),
  limit: text("Show this many: 50 by default, 10 in a search without --json, 0 for all"),
  removed: onOff("List the removed sessions"),
  children: onOff("Include sessions that other sessions started"),
  seq: text("Fork after this event, even within a turn"),
  label: text("Label the fork"),
  format: text("markdown or, for a session, jsonl; for memory, json"),
  output: { ...text("Write to this file, atomically"), alias: "o" },
  type: { ...text("project by default; user notes go to every project"), choices: NOTE_TYPES },
  pin: onOff("Give this note to the model in every turn"),
  scope: { ...text("Only this project's, your own, or the parts' history"), choices: SCOPES },
  description: text("One line that stands for a note in lists, or a task's details"),
  status: { ...text("A task's status"), choices: TASK_STATUSES },
  "blocked-by": { ...text("The ids of the tasks that it depends on, such as 1,2"), array: true },
  release: onOff("Let held messages through, whatever the permission mode"),
  discard: onOff("Drop the waiting messages"),
  at: text("As it was at this revision"),
  note: text("Only this note"),
  text: text("Only -: the text is read from standard input"),
  kind: { ...text("Only changes of this kind"), choices: REVISION_KINDS },
  part: text("List one part's private notes and history instead"),
  keep: { ...text("The side that stands where the two conflict"), choices: SIDES },
  "keep-edits": onOff("Leave the notes that were edited since, and undo the rest"),
  only: { ...text("Only this goes back"), choices: REWIND_PARTS },
  force: onOff("Go ahead although that overwrites or discards other work"),
  diff: onOff("Show how each file changed"),
  rewound: onOff("Include the turns that were rewound"),
  yes: onOff("Go ahead without asking"),
  project: { ...text("Only this project: its name, id or folder"), array: true },
  "accept-purges": onOff("Erase here what a teammate purged, without asking"),
  "publish-purge": onOff("Replace the remote's branches that still hold something purged"),
  new: onOff("Make this checkout a project of its own"),
  source: text("Only sessions started by this, such as cli, or imported from it, such as codex"),
  role: {
    ...text("Only prompts, answers, or tool calls and output"),
    choices: ["user", "assistant", "tool"],
  },
  since: text("From this date on, such as 2025-11-20, 2025-11 or 7d"),
  until: text("Up to the end of this date"),
  file: text("Only sessions whose tools touched a path that ends so"),
  port: text("Listen on this port of 127.0.0.1; 0, the default, picks a free one"),
  "run-loops": onOff("Fire the scheduled prompts of every project"),
  "with-removed": onOff("Include the removed sessions"),
  watch: onOff("Keep importing what changes, until stopped"),
  remove: onOff("Take out what this command put in"),
  checkpoints: onOff("Include the checkpoints, which hold files unredacted"),
  "checkpoints-older-than": text("Drop the checkpoints from before this, such as 30d or 2025-11"),
  repair: onOff("Mend what is damaged, and set the rest aside"),
  from: { ...text("Take missing objects from this backup, mirror or home"), array: true },
  full: onOff("Have isomorphic-git read every object, not a sample"),
  "dry-run": onOff("Say what would happen, and change nothing"),
} as const satisfies Record<string, Flag>;

export const FLAGS = { ...COMMON_FLAGS, ...CONVERSATION_FLAGS, ...COMMAND_FLAGS };

type ValueOf<F> = F extends { array: true }
  ? string[]
  : F extends { choices: readonly (infer Choice)[] }
    ? Choice
    : F extends { type: "boolean" }
      ? boolean
      : string;

export type Flags = { [Name in keyof typeof FLAGS]?: ValueOf<(typeof FLAGS)[Name]> };
