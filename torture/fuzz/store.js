// Trees, commits, the journal and packed-refs.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import * as git from "../dist/fuzz.js";
import { mutateBytes } from "./mutate.js";
import { outcomeOf, withCode } from "./outcome.js";

const oidOf = (digit) => String(digit).repeat(40);
const isDamage = withCode("DAMAGED");

/** What passes the check on arrival must parse, and have the links that the check followed. */
async function checkObject(object, linksOf) {
  const links = [];
  const check = () => git.checkStrictly(object, (oid) => links.push(oid));
  if ((await outcomeOf(git.isMalformed, check)) === "refused")
    return outcomeOf(isDamage, () =>
      assert(linksOf(object.data).every(git.isOid), "a link is no id"),
    );
  assert.deepEqual(linksOf(object.data), links);
  return "accepted";
}

export function tree() {
  const names = ["a", "a.b", "git", "log", "session.json"];
  const sound = git.encodeTree(
    names.map((name, n) => ({ mode: n % 3 ? "100644" : "40000", name, oid: oidOf(n + 1) })),
  );
  return (random) =>
    checkObject({ type: "tree", data: mutateBytes(sound, random) }, (data) =>
      git.parseTree(data).map(({ oid }) => oid),
    );
}

export function commit() {
  const sound = git.writeCommit(
    { write: (_, parts) => Buffer.concat(parts) },
    {
      ...{ tree: oidOf(1), parents: [oidOf(2), oidOf(3)], time: 1.8e12, subject: "A turn" },
      ...{ trailers: { Seq: "4" }, attachment: [Buffer.from("{}\n")] },
    },
  );
  return (random) => {
    const late = ` ${"9".repeat(10 + random.below(9))} `;
    const start = random.oneIn(10) ? Buffer.from(`${sound}`.replaceAll(/ \d{10} /g, late)) : sound;
    return checkObject({ type: "commit", data: mutateBytes(start, random) }, (data) => {
      const { tree, parents, time } = git.parseCommit(data);
      assert(new Date(time).toJSON(), `${time} is no time`);
      return [tree, ...parents];
    });
  };
}

/** Each record adds a longer version of one file, and moves a ref to it. */
function journalOf(random, spoilt) {
  const { header } = git.newGeneration();
  // The generation is random, and must not be here.
  header.fill("generate", 8, 16).writeUInt32BE(crc32(header.subarray(0, 16)), 16);
  let tail = { generation: header.subarray(8, 16), offset: 20, checksum: header.readUInt32BE(16) };
  const [records, versions, held] = [[header], [], new Map()];
  let data = Buffer.alloc(0);
  for (let row = 0; row < 4; row++) {
    const parts = [data, Buffer.from(`line ${row}\n`)];
    data = Buffer.concat(parts);
    const oid = git.hashObject({ type: "blob", data });
    const objects = new Map([[oid, { type: "blob", data, parts }]]);
    const refs = new Map([
      ["refs/local/a", oid],
      ["refs/local/b", null],
    ]);
    let record = git.encodeRecord({ objects, refs }, tail, held);
    if (row === spoilt) {
      record = Buffer.concat([record.subarray(0, 20), mutateBytes(record.subarray(20), random)]);
      record.writeUInt32BE(record.length, 12);
      record.writeUInt32BE(crc32(record.subarray(12), tail.offset), 8);
    }
    held.set(data, { oid, start: 0 });
    tail = git.tailAfter(record, tail);
    records.push(record);
    versions.push(oid);
  }
  return { file: Buffer.concat([...records, Buffer.alloc(64)]), versions };
}

export const journal = (folder) => (random) => {
  const isResealed = random.oneIn(2);
  const { file, versions } = journalOf(random, isResealed ? random.below(4) : undefined);
  const spoilt = isResealed ? file : mutateBytes(file, random);
  writeFileSync(join(folder, "journal"), spoilt);
  const isTrue = ([oid, object]) => git.hashObject(object) === oid;
  assert([...git.salvageJournal(Buffer.from(spoilt)).objects].every(isTrue) || isResealed);
  return outcomeOf(isDamage, () => {
    const opened = new git.Journal(git.nodeDisk, join(folder, "journal"));
    opened.close();
    const { objects, refs } = opened.changes;
    assert([...objects.keys(), ...refs.values()].every((oid) => oid === null || git.isOid(oid)));
    if (isResealed) return;
    // Only whole records count, from the first on.
    assert.deepEqual([...objects.keys()], versions.slice(0, objects.size));
    assert.equal(refs.get("refs/local/a"), versions[objects.size - 1]);
    assert([...objects].every(isTrue), "an object does not match its id");
  });
};

/** The file has no checksum, so a name or an id may change unseen. But no other line may be lost. */
export function packedRefs() {
  const refs = new Map(Array.from("abcdefgh", (name, n) => [`refs/heads/${name}`, oidOf(n)]));
  const sound = new git.PackedRefs().edit(refs);
  return (random) => {
    const spoilt = mutateBytes(sound, random);
    return outcomeOf(isDamage, () => {
      const packed = new git.PackedRefs(spoilt);
      for (const name of refs.keys()) {
        const oid = packed.get(name);
        assert(!oid || spoilt.includes(`${oid} ${name}\n`), `${name} is read wrongly`);
      }
      const listed = [...packed.list("")];
      for (const [name, oid] of listed)
        assert.equal(packed.get(name), oid, "a listed ref is not found");
      const edited = new git.PackedRefs(packed.edit(new Map([["refs/heads/d", oidOf(9)]])));
      assert.equal(edited.get("refs/heads/d"), oidOf(9));
    });
  };
}
