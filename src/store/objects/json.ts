import stringify from "fast-json-stable-stringify";
import { ExcessError, parseJson } from "../../base/json.ts";
import { damaged, type ObjectWriter, type Oid } from "./object.ts";

/** One line of JSON with sorted keys, so that equal values are equal bytes. */
export function jsonLine(value: unknown): string {
  return `${stringify(value)}\n`;
}

export function writeJson(writer: ObjectWriter, value: unknown): Oid {
  return writer.write("blob", Buffer.from(jsonLine(value)));
}

/** Parses JSON that the store holds. Its hash was checked, so it is what its writer wrote. */
export function parseStored(json: Buffer | string): unknown {
  try {
    return parseJson(json.toString());
  } catch (error) {
    if (error instanceof ExcessError) throw damaged(`the JSON of a file ${error.reason}`);
    throw damaged("a file that should hold JSON does not", error);
  }
}
