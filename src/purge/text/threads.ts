/** Takes the text out of what an adapter keeps for a framework. */

import { isObject, type Json } from "../../sessions/events.ts";
import { parseStored } from "../../store/objects/json.ts";
import { readAs, type Oid } from "../../store/objects/object.ts";
import { editTree, readTree } from "../../store/objects/tree.ts";
import type { Changes, Step } from "../history.ts";
import type { Scrubbing } from "./events.ts";
import { mapMembers, scrubForeign } from "./values.ts";

/** A whole string of JSON, and the key before it if it has one. */
const STRING = /("(?:[^"\\]+|\\.)*")(\s*:\s*)?/g;

export function threadScrubber({ writer, needle, check }: Scrubbing) {
  /** A packed value is cut only between tokens, so each part can be done by itself. */
  const scrubJson = (json: string): string => {
    let key = { name: "", end: -1 };
    return json.replace(STRING, (whole, literal: string, colon: unknown, at: number) => {
      const value = parseStored(literal) as string;
      if (colon) key = { name: value, end: at + whole.length };
      const changed = colon ? value : scrubForeign(value, needle, key.end === at ? key.name : "");
      return changed === value ? whole : JSON.stringify(changed);
    });
  };

  const blobs = new Map<Oid, Oid>();
  const scrubBlob = (blob: Oid): Oid => {
    let result = blobs.get(blob);
    if (result) return result;
    const value = parseStored(readAs(writer, blob, "blob")) as Json;
    const changed = scrubForeign(value, needle);
    const line = Buffer.from(`${JSON.stringify(changed)}\n`);
    check(line, "a framework's thread");
    blobs.set(blob, (result = changed === value ? blob : writer.write("blob", line)));
    return result;
  };

  const scrubPacked = (packed: Json): Json => {
    const parts = packed as string[];
    const scrubbed = parts.map((part, at) => (at % 2 === 0 ? scrubJson(part) : scrubBlob(part)));
    return scrubbed.every((part, at) => part === parts[at]) ? packed : scrubbed;
  };
  const scrubSplice = (splice: Json): Json =>
    mapMembers(splice, "", (items) => mapMembers(items, "", scrubPacked));
  const change = (value: Json, key: string): Json => {
    if (key === "splices") return mapMembers(value, "", scrubSplice);
    if (key === "json" && Array.isArray(value)) return scrubPacked(value);
    return mapMembers(value, isObject(value) ? key : "", change);
  };

  return ({ commit }: Step): Changes => {
    const [line] = commit.attachment ?? [];
    const step = line ? (parseStored(line) as Json) : null;
    const changed = change(step, "");
    if (changed === step) return {};
    const held = readTree(writer, commit.tree).map(({ oid }) => scrubBlob(oid));
    const files = held.map((blob) => [blob, blob] as const);
    const attachment = [Buffer.from(`${JSON.stringify(changed)}\n`)];
    return { tree: editTree(writer, undefined, files), attachment };
  };
}
