import { accessSync, constants } from "node:fs";
import { hasCode, messageOf } from "../../../base/errors.ts";
import { LARGEST, shownLimit } from "../../../base/limits.ts";
import { plural } from "../../../base/text.ts";
import type { Workbench } from "../workbench.ts";
import { writeCheckpointed } from "../checkpointed.ts";
import { refusal } from "../tool.ts";
import type { Inputs } from "../workspace-tools.ts";
import { Evidence, type Knowledge } from "./evidence.ts";
import { HiddenParts, noteOnMarks } from "./hidden.ts";
import { isSensitive, locate, type Located } from "./locate.ts";
import { contentOf } from "./read.ts";
import { encode, encodingOf } from "./text.ts";

/** A file that may be written, as it is now. */
interface Target extends Located {
  before: Buffer | null;
  /** As in {@link Knowledge}. */
  lines: number;
}

export async function writeFile(bench: Workbench, input: Inputs["write_file"]): Promise<string> {
  const target = targetOf(bench, input.path);
  const { name, before, lines } = target;
  if (lines !== Infinity)
    throw refusal(`You have read only part of ${name}. Read the rest, or use edit_file.`);
  const after = (before && encode(input.content, encodingOf(before))) ?? Buffer.from(input.content);
  if (before) {
    const hidden = new HiddenParts(name, before, bench.redactor);
    hidden.refuseIfLost(input.content, after);
    hidden.refuseIfUndecoded(input.content);
  }
  if (before?.equals(after)) return `${name} already has that content.`;
  await save(bench, { tool: "write_file", input }, target, after);
  return `${before ? "Replaced" : "Created"} ${name}, ${plural(after.length, "byte")}.${noteOnMarks(input.content)}`;
}

export async function editFile(bench: Workbench, input: Inputs["edit_file"]): Promise<string> {
  const target = targetOf(bench, input.path);
  const { name, before } = target;
  if (!before) throw refusal(`${name} does not exist. Use write_file to create it.`);
  if (input.old === input.new) throw refusal("`old` and `new` are the same.");

  // One character to a byte, so that the rest of the file stays as it is, whatever its encoding.
  const text = before.toString("latin1");
  const encoding = encodingOf(before);
  const bytewise = (part: string) => {
    const bytes = encode(part, encoding);
    if (!bytes) throw refusal(`${name} is not UTF-8, so an edit can use only Latin-1 characters.`);
    return bytes.toString("latin1");
  };
  const [old, replacement] = inStyleOf(text, bytewise(input.old), bytewise(input.new));
  const hidden = new HiddenParts(name, before, bench.redactor);
  const places = hidden.placesOf(old);
  const pieces = piecesAround(text, places, old.length);
  const count = pieces.length - 1;
  if (count === 0) {
    hidden.refuseIfQuoted(input.old);
    throw refusal(`\`old\` was not found in ${name}. It must match exactly, white space included.`);
  }
  if (!input.replace_all && places.length > 1) {
    throw refusal(
      `\`old\` occurs more than once in ${name}. Add the text around it, or set replace_all.`,
    );
  }
  if (text.length + count * (replacement.length - old.length) > LARGEST.workspaceFile)
    throw refusal(`${name} would be over ${shownLimit("workspaceFile")}.`);

  const after = Buffer.from(pieces.join(replacement), "latin1");
  hidden.refuseIfLost(input.new, after);
  await save(bench, { tool: "edit_file", input }, target, after);
  return `Edited ${name}: ${plural(count, "replacement")}.${noteOnMarks(input.new)}`;
}

/** As `split`, at `places`. One that overlaps the one before is passed over. */
function piecesAround(text: string, places: number[], length: number): string[] {
  const pieces: string[] = [];
  let taken = 0;
  for (const place of places) {
    if (place < taken) continue;
    pieces.push(text.slice(taken, place));
    taken = place + length;
  }
  return [...pieces, text.slice(taken)];
}

function targetOf(bench: Workbench, given: string): Target {
  const located = locate(bench, given, "write");
  const { file, name } = located;
  bench.gate.refuseIfReadOnly();
  if (given.endsWith("/")) throw refusal(`${name} names a folder, not a file.`);
  const before = contentOf(bench, located);
  if (!before) return { ...located, before, lines: Infinity };

  const evidence = Evidence.of(bench.context.session);
  const known: Knowledge | undefined = evidence.get(file, before);
  if (!known) {
    throw refusal(
      evidence.has(file)
        ? `${name} has changed since you read it. Read it again first.`
        : `${name} exists, and you have not read it, or not since the context was shortened. Read it first; for an edit, a few lines will do.`,
    );
  }
  // A file is replaced by renaming another over it, which its own permissions would not stop.
  accessSync(file, constants.W_OK);
  return { ...located, before, lines: known.lines };
}

async function save(
  { context, workspace, gate, signal }: Workbench,
  call: { tool: string; input: Inputs["write_file" | "edit_file"] },
  target: Target,
  after: Buffer,
): Promise<void> {
  const { file, path, before, lines } = target;
  const sensitive = isSensitive(workspace, target);
  await gate.authorize({ kind: "write", ...call, path, before, after }, { sensitive });
  signal.throwIfAborted();
  try {
    await writeCheckpointed(context, call.tool, { file, bytes: after, expected: before });
  } catch (error) {
    // A failure of the store has the same codes, but does not name this file.
    const isAboutFile =
      hasCode(error, "READ_ONLY", "DISK_FULL", "IO") && messageOf(error).includes(file);
    throw isAboutFile || hasCode(error, "CONFLICT") ? refusal(messageOf(error)) : error;
  }
  // An edit may have moved the lines of a file that is known only in part.
  const known = { lines: lines === Infinity ? lines : 0, wasShown: false };
  Evidence.of(context.session).set(file, after, known);
}

/** Models write LF where a file has CRLF. An `old` that spells out CR is taken at its word. */
function inStyleOf(text: string, old: string, replacement: string): [string, string] {
  const isMixed = /(?<!\r)\n/.test(text);
  if (!text.includes("\r\n") || old.includes("\r") || (isMixed && text.includes(old)))
    return [old, replacement];
  return [old.replaceAll("\n", "\r\n"), replacement.replace(/\r?\n/g, "\r\n")];
}
