/** reverie's own tools as models are told of them. Their code is loaded by the first call. */

import * as v from "valibot";
import type { TurnContext } from "../turn-context.ts";
import { defineTool, textField, type Tool } from "./tool.ts";

export const DEFAULT_TIMEOUT_SECONDS = 120;
const LONGEST_TIMEOUT_SECONDS = 600;

const argument = (description: string, bytes: number) =>
  v.pipe(
    textField(description, bytes),
    v.check((text) => !text.includes("\0"), "It has a NUL character"),
  );
const text = (description: string) => v.pipe(v.string(), v.description(description));
const flag = (description: string) => v.optional(v.pipe(v.boolean(), v.description(description)));
const count = (description: string, most = Number.MAX_SAFE_INTEGER) =>
  v.optional(
    v.pipe(
      v.number(),
      v.integer(),
      v.minValue(1),
      v.check((number) => number <= most, `It is over ${most}`),
      v.description(description),
    ),
  );

function inputSchemas() {
  const path = argument("Absolute, or relative to the working directory.", 4096);
  const within = v.optional(text("Where to look. The working directory by default."));
  return {
    read_file: v.strictObject({
      path,
      offset: count("The first line to show, from 1."),
      limit: count("How many lines to show."),
    }),
    write_file: v.strictObject({ path, content: text("All of the file.") }),
    edit_file: v.strictObject({
      path,
      old: v.pipe(text("The exact text to replace."), v.nonEmpty("It is empty")),
      new: text("What replaces it."),
      replace_all: flag("Replace every occurrence."),
    }),
    glob: v.strictObject({ pattern: argument("Such as src/**/*.{ts,js}.", 1000), path: within }),
    grep: v.strictObject({
      pattern: v.pipe(text("A JavaScript regular expression."), v.nonEmpty("It is empty")),
      path: within,
      glob: v.optional(text("Only files like this, such as *.ts.")),
      ignore_case: flag("Match in any letter case."),
    }),
    shell: v.strictObject({
      command: argument("For bash.", 100_000),
      timeout_seconds: count(
        `${DEFAULT_TIMEOUT_SECONDS} by default, ${LONGEST_TIMEOUT_SECONDS} at most.`,
        LONGEST_TIMEOUT_SECONDS,
      ),
    }),
  };
}

type Schemas = ReturnType<typeof inputSchemas>;
export type Inputs = { [Name in keyof Schemas]: v.InferOutput<Schemas[Name]> };

const DESCRIPTIONS: Record<keyof Inputs, string> = {
  read_file: "Read a text file in the workspace. A long one comes in pieces.",
  write_file: "Create a file and its folders, or replace one that you have read in full.",
  edit_file: "Replace text in a file that you have read. `old` must occur exactly once.",
  glob: "List the files whose paths match. Ignored files are left out.",
  grep: "Find matching lines, as path:line:text. Ignored and binary files are left out.",
  shell:
    "Run a command in the working directory, with no input or terminal. Each call starts afresh, " +
    "and whatever it leaves running is stopped. Prefer the other tools for files.",
};

export function workspaceDefinitions() {
  const schemas = inputSchemas();
  return (Object.keys(schemas) as (keyof Inputs)[]).map((name) => {
    const input: v.GenericSchema<Inputs[typeof name]> = schemas[name];
    return { name, description: DESCRIPTIONS[name], input };
  });
}

export function workspaceTools(context: TurnContext): Tool[] {
  return workspaceDefinitions().map((tool) =>
    defineTool(tool, async (input) =>
      (await import("./calls.ts")).callOwn(context, tool.name, input),
    ),
  );
}
