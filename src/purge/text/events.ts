/** Takes the text out of a session's events, and out of the payloads that they keep in blobs. */

import type { Json } from "../../sessions/events.ts";
import { writePieces } from "../../sessions/log/entries.ts";
import { jsonLine, parseStored } from "../../store/objects/json.ts";
import { readAs, type ObjectWriter, type Oid } from "../../store/objects/object.ts";
import { NAMES_BLOBS, type EventEdit, type StoredBlock, type StoredEvent } from "../logs.ts";
import { BLANK_IMAGE } from "../marker.ts";
import type { Needle } from "./needle.ts";
import { scrubFree, scrubRecord } from "./values.ts";

export interface Scrubbing {
  readonly writer: ObjectWriter;
  readonly needle: Needle;
  /** The handles that give the text away, and what each becomes. */
  readonly handles: ReadonlyMap<string, string>;
  /** Notes it if `bytes`, which are `what` after scrubbing, hold the text all the same. */
  readonly check: (bytes: Buffer, what: string) => void;
}

export function eventScrubber({ writer, needle, handles, check }: Scrubbing): EventEdit {
  const scrub = (text: string) => needle.scrub(text);
  const payloads = new Map<string, Oid[] | undefined>();

  /** The pieces are joined first, since the text may lie across two. */
  const scrubPayload = (pieces: Oid[], isImage: boolean): Oid[] | undefined => {
    const bytes = Buffer.concat(pieces.map((oid) => readAs(writer, oid, "blob")));
    if (!needle.isIn(bytes)) return undefined;
    if (isImage) return writePieces(writer, Buffer.from(BLANK_IMAGE.data, "base64"));
    const scrubbed = Buffer.from(jsonLine(scrubFree(parseStored(bytes) as Json, scrub)));
    check(scrubbed, "a session's events");
    return scrubbed.equals(bytes) ? undefined : writePieces(writer, scrubbed);
  };

  const scrubBlock = (block: StoredBlock): StoredBlock => {
    let changed = scrubRecord(block, scrub, handles) as StoredBlock;
    if (block.blobs) {
      const isImage = block.type === "image";
      const key = [isImage, ...block.blobs].join();
      if (!payloads.has(key)) payloads.set(key, scrubPayload(block.blobs, isImage));
      const blobs = payloads.get(key);
      if (blobs)
        changed = { ...changed, blobs, ...(isImage && { media_type: BLANK_IMAGE.media_type }) };
    }
    // A signature holds only for the text that was signed, and may itself contain that text.
    const { signature, ...unsigned } = changed;
    if (typeof signature !== "string") return changed;
    return changed !== block || scrub(signature) !== signature ? unsigned : block;
  };

  return {
    concerns: (lines) =>
      needle.isIn(lines) ||
      lines.includes(NAMES_BLOBS) ||
      (handles.size > 0 && lines.includes('"handle":"')),
    change(event) {
      const { content, ...rest } = event;
      const outer = scrubRecord(rest, scrub, handles) as StoredEvent;
      const blocks = content?.map(scrubBlock);
      const isSame = outer === rest && (blocks ?? []).every((block, at) => block === content?.[at]);
      return isSame ? event : { ...outer, ...(blocks && { content: blocks }) };
    },
    inspect: (lines) => check(lines, "a session's events"),
  };
}
