import { toJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { ReverieError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { isObject, type Json } from "../../sessions/events.ts";
import type { ToolSpec } from "../model.ts";

/** Something that a model can call. */
export interface Tool extends ToolSpec {
  /** Its calls and their results stay out of the session's log. */
  isPrivate?: boolean;
  /** Its calls that are next to each other in one step run side by side. */
  isConcurrent?: boolean;
  /** Returns what the model is told. A `ReverieError` about the input is told to it as a failure. */
  run(input: Json): Promise<string>;
}

/** A tool whose input one schema both describes and checks. */
type Definition<Input> = Omit<Tool, "inputSchema" | "run"> & { input: v.GenericSchema<Input> };

/** @internal */
export function defineTool<Input>(
  definition: Definition<Input>,
  run: (input: Input) => Promise<string>,
): Tool {
  return { ...specOf(definition), run: (input) => run(parseInput(definition.input, input)) };
}

/** @internal */
export function specOf<Input>({ input, ...tool }: Definition<Input>): Omit<Tool, "run"> {
  return { ...tool, inputSchema: jsonSchemaOf(input) };
}

/** @internal Rules that JSON Schema cannot state, such as a limit in bytes, are only checked. */
export function jsonSchemaOf(schema: v.GenericSchema): ToolSpec["inputSchema"] {
  const { $schema, ...described } = toJsonSchema(schema, { errorMode: "ignore" });
  return described as ToolSpec["inputSchema"];
}

/** @internal */
export function parseInput<Input>(schema: v.GenericSchema<unknown, Input>, input: Json): Input {
  if (!isObject(input)) throw refusal("The input is not a JSON object.");
  // Many models give null for a field that they mean to leave out.
  const given = Object.entries(input).filter(([, value]) => value !== null);
  const result = v.safeParse(schema, Object.fromEntries(given), { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const field = oneLine(v.getDotPath(issue) ?? "", 40);
  if (issue.type === "strict_object")
    throw refusal(`The field ${field} is ${issue.expected === "never" ? "unknown" : "missing"}.`);
  throw refusal(`The field ${field} is not valid. ${oneLine(issue.message, 200)}.`);
}

/** @internal Text that is not blank, of at most `bytes`. */
export function textField(description: string, bytes: number) {
  return v.pipe(
    v.string(),
    v.description(description),
    v.maxBytes(bytes, `It is over ${bytes} bytes`),
    v.check((text) => /[^\s\p{Cc}]/u.test(text), "It is blank"),
  );
}

/** Tells the model that its call was not carried out, and why. */
export function refusal(reason: string): ReverieError {
  return new ReverieError("INVALID_INPUT", reason, { hint: "" });
}

/** Whether `error` is the caller's own doing, as opposed to a failure of the store or the machine. */
export function isRefusal(error: unknown): error is ReverieError {
  return error instanceof ReverieError && error.kind === "input";
}
