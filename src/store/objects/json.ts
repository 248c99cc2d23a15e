import stringify from "fast-json-stable-stringify";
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
    return JSON.parse(json.toString());
  } catch (error) {
    throw damaged("a file that should hold JSON does not", error);
  }
}
