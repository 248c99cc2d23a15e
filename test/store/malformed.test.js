// Bytes that pass their checksums, and still make no sense.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { nodeDisk } from "../../src/store/disk/node-disk.ts";
import { Journal } from "../../src/store/journal/journal.ts";
import { encodeRecord, newGeneration } from "../../src/store/journal/record.ts";
import { parseCommit } from "../../src/store/objects/commit.ts";
import { parseTree } from "../../src/store/objects/tree.ts";
import { ObjectFiles } from "../../src/store/packs/object-files.ts";
import { encodeIndex } from "../../src/store/packs/pack-index.ts";
import { PackedRefs } from "../../src/store/refs/packed-refs.ts";
import { salvageJournal } from "../../src/store/salvage/journal.ts";
import { scratchFolder } from "../support/scratch.js";

const OID = "1".repeat(40);
const DAMAGED = expect.objectContaining({ code: "DAMAGED" });
const listRefs = (file) => [...new PackedRefs(file).list("")];

test.each([
  ["a tree whose last id is cut", parseTree, "100644 a\0short"],
  ["a commit whose tree is a path", parseCommit, "tree ../../config\n\nA turn\n"],
  ["a commit whose parent is cut", parseCommit, `tree ${OID}\nparent 11\n\nA turn\n`],
  ["packed refs out of order", listRefs, `${OID} refs/b\n${OID} refs/a\n`],
  ["a packed ref with no space", listRefs, `${OID}\nrefs/a\n`],
  ["packed refs after a blank line", listRefs, `\n${OID} refs/a\n`],
])("%s is damage", (_, parse, text) => {
  expect(() => parse(Buffer.from(text))).toThrow(DAMAGED);
});

test("a commit's time always makes a date", () => {
  const commit = `tree ${OID}\ncommitter a <b> ${"9".repeat(17)} +0000\n\nA turn\n`;
  expect(parseCommit(Buffer.from(commit)).time).toBe(0);
});

test("a record with an unknown item is damage, and a repair moves none of its refs", () => {
  const { header, tail } = newGeneration();
  const refs = new Map(["a", "b"].map((name) => [name, OID]));
  const record = encodeRecord({ objects: new Map(), refs }, tail);
  record[record.lastIndexOf(16)] = 99;
  record.writeUInt32BE(crc32(record.subarray(12), tail.offset), 8);
  const [path, file] = [join(scratchFolder("journal"), "a"), Buffer.concat([header, record])];
  writeFileSync(path, file);
  expect(() => new Journal(nodeDisk, path)).toThrow(DAMAGED);
  expect(salvageJournal(file)).toMatchObject({ lostRecords: true, refs: new Map() });
});

test("an object whose row in an index points nowhere is not there", () => {
  const folder = scratchFolder("objects");
  const entry = { oid: OID, crc: 0, offset: 0x8000_0100 };
  mkdirSync(join(folder, "pack"));
  writeFileSync(join(folder, "pack/a.pack"), "");
  writeFileSync(join(folder, "pack/a.idx"), encodeIndex([entry], Buffer.alloc(20)));
  const files = new ObjectFiles(nodeDisk, folder);
  expect(files.has(OID)).toBe(false);
  files.close();
});
