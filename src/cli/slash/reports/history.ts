import { oneLine, quote } from "../../../base/text.ts";
import { latestOf, MOST_MESSAGES, MOST_PROMPTS, type Activity } from "../../../reports/activity.ts";
import { filesOf } from "../../../reports/files.ts";
import { usageError } from "../../command.ts";
import { table } from "../../render/table.ts";
import { ago } from "../../render/time.ts";
import { fields, figure, note, paragraphs, type Field } from "./layout.ts";
import type { Sitting } from "./sitting.ts";

const LONGEST_PROMPT = 120;
const LONGEST_SPEAKER = 20;

export function files({ out, activity, place }: Sitting): string[] {
  const rows = filesOf(activity, place.cwd).map(({ path, actions, exists }) => [
    exists ? "exists" : "missing",
    actions.join(", "),
    path,
  ]);
  if (rows.length === 0)
    return note(out, "No file has been read, written or edited by a file tool yet.");
  // The end of a path says the most, so it is left to wrap.
  return table({ style: out.style, width: Infinity }, ["NOW", "USE", "FILE"], rows);
}

export function thinkback({ out, activity }: Sitting, argument: string): string[] {
  const prompts = activity.prompts.slice(-howMany(argument, 5, MOST_PROMPTS));
  if (prompts.length === 0) return note(out, "There are no prompts yet.");
  const first = activity.messages.user - prompts.length + 1;
  const rows = prompts.map(({ at, text }, position) => [
    String(first + position),
    ago(at),
    oneLine(text, LONGEST_PROMPT),
  ]);
  return paragraphs(fields(out, countFields(activity)), table(out, ["#", "WHEN", "PROMPT"], rows));
}

export function playback(sitting: Sitting, argument: string): string[] {
  const said = latestMessages(sitting, howMany(argument, 8, MOST_MESSAGES));
  return said.length > 0
    ? fields(sitting.out, said)
    : note(sitting.out, "There are no messages yet.");
}

/** Who said what, oldest first. */
export function latestMessages({ transcript }: Sitting, count: number): [string, string][] {
  return latestOf(transcript, count).map(({ role, speaker, text }) => {
    const name = { user: "you", assistant: speaker ?? "assistant", tool: "tool" }[role];
    return [oneLine(name, LONGEST_SPEAKER), text];
  });
}

export function countFields({ turns, messages, tools, failedCalls }: Activity): Field[] {
  const { user, assistant, tool } = messages;
  const calls = [...tools.values()].reduce((sum, count) => sum + count, 0);
  const roles = `${figure(user)} user, ${figure(assistant)} assistant, ${figure(tool)} tool`;
  return [
    ["Turns", figure(turns)],
    ["Messages", `${figure(user + assistant + tool)}: ${roles}`],
    ["Tool calls", figure(calls) + (failedCalls > 0 ? `, ${figure(failedCalls)} failed` : "")],
  ];
}

function howMany(argument: string, usual: number, most: number): number {
  if (argument === "") return usual;
  if (/^0*[1-9]\d*$/.test(argument)) return Math.min(Number(argument), most);
  throw usageError(`${quote(argument)} is not a count.`, `Give a number from 1 to ${most}.`);
}
