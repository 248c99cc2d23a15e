// Packs, their indexes and deltas.
import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32, deflateSync } from "node:zlib";
import * as git from "../dist/fuzz.js";
import { mutateBytes } from "./mutate.js";
import { outcomeOf, withCode } from "./outcome.js";

const sha1 = (bytes) => hash("sha1", bytes, "buffer");
const resealed = (file) => Buffer.concat([file.subarray(0, -20), sha1(file.subarray(0, -20))]);

const VERSIONS = [40, 30, 20, 10, 300].map((lines) => {
  const data = Buffer.from(Array.from({ length: lines }, (_, n) => `${lines % 7} ${n}\n`).join(""));
  return { type: "blob", data, oid: git.hashObject({ type: "blob", data }) };
});

/** Whole objects and both kinds of delta. One entry is spoilt inside its compression, or in its header. */
function packOf(random, spoilt) {
  const [parts, entries] = [[git.packHeader(VERSIONS.length)], []];
  let offset = parts[0].length;
  for (const [row, { type, data, oid }] of VERSIONS.entries()) {
    const kind = ["whole", "offset-delta", "id-delta", "offset-delta", "whole"][row];
    const spoil = row === spoilt ? random.pick(["body", "header", "base"]) : undefined;
    let body = kind === "whole" ? data : git.makeDelta(VERSIONS[row - 1].data, data);
    if (spoil === "body") body = mutateBytes(body, random);
    const base = spoil === "base" ? random.below(VERSIONS.length) : row - 1;
    const distance = offset - (entries[base]?.offset ?? offset);
    let header = git.encodeHeader({
      kind,
      type,
      size: body.length,
      distance,
      base: VERSIONS[base]?.oid,
    });
    if (spoil === "header") header = mutateBytes(header, random);
    parts.push(Buffer.concat([header, deflateSync(body)]));
    entries.push({ oid, offset, crc: crc32(parts.at(-1)) });
    offset += parts.at(-1).length;
  }
  return { pack: resealed(Buffer.concat([...parts, Buffer.alloc(20)])), entries };
}

function spoiltPack(random) {
  if (!random.oneIn(3)) return packOf(random, random.below(VERSIONS.length));
  const { pack, entries } = packOf(random);
  return { pack: resealed(mutateBytes(pack, random)), entries };
}

export function pack(folder) {
  mkdirSync(join(folder, "pack"));
  return async (random) => {
    const isOfIndex = random.oneIn(2);
    const { pack, entries } = isOfIndex ? packOf(random) : spoiltPack(random);
    const index = git.encodeIndex(entries, pack.subarray(-20));
    // Most of an index is its fan-out table, which would take most of the mutations.
    const kept = random.pick([0, 1024, index.length - 60]);
    const spoilt = Buffer.concat([
      index.subarray(0, kept),
      mutateBytes(index.subarray(kept), random),
    ]);
    writeFileSync(join(folder, "pack/a.pack"), pack);
    writeFileSync(join(folder, "pack/a.idx"), isOfIndex ? resealed(spoilt) : index);

    const files = new git.ObjectFiles(git.nodeDisk, folder);
    try {
      files.rescan();
      for (const reader of files.packs)
        await outcomeOf(git.isMalformed, () => [...reader.packedObjects(reader.index.entries())]);
      const outcomes = [];
      for (const { oid, data } of VERSIONS) {
        const read = () => {
          const isListed = files.has(oid);
          assert(files.read(oid).data.equals(data) && isListed, `${oid} is read wrongly`);
        };
        outcomes.push(await outcomeOf(withCode("DAMAGED"), read));
      }
      return outcomes.includes("refused") ? "refused" : "accepted";
    } finally {
      files.close();
    }
  };
}

/** Whatever the indexer accepts, the reader must then read alike. */
export function receivedPack(folder) {
  const path = join(folder, "a");
  return async (random) => {
    writeFileSync(`${path}.pack`, spoiltPack(random).pack);
    const file = git.nodeDisk.open(`${path}.pack`, "read");
    let indexer;
    const outcome = await outcomeOf(git.isMalformed, async () => {
      indexer = new git.PackIndexer(file);
      writeFileSync(`${path}.idx`, git.encodeIndex(indexer.entries, await indexer.run()));
    });
    indexer?.close();
    file.close();
    if (outcome === "refused" || !indexer.isSelfContained) return outcome;
    const reader = new git.PackReader(git.nodeDisk, path);
    for (const { oid } of indexer.entries)
      assert.equal(git.hashObject(reader.readAt(reader.index.find(Buffer.from(oid, "hex")))), oid);
    reader.close();
    return outcome;
  };
}

export const salvagedPack = () => (random) => {
  const { pack, entries } = packOf(random, random.below(VERSIONS.length));
  const salvaged = new git.SalvagedPack(
    mutateBytes(pack, random),
    random.oneIn(2) ? entries : undefined,
  );
  for (const oid of salvaged.offsets.keys()) assert.equal(git.hashObject(salvaged.read(oid)), oid);
  return salvaged.offsets.size === VERSIONS.length ? "accepted" : "refused";
};

export const delta = () => (random) => {
  const base = random.pick(VERSIONS).data;
  const target = mutateBytes(base, random);
  const sound = git.makeDelta(base, target);
  assert(git.applyDelta(base, sound).equals(target), "a delta does not give its target");
  const spoilt = mutateBytes(sound, random);
  return outcomeOf(git.isMalformed, () =>
    assert.equal(git.applyDelta(base, spoilt).length, git.resultSize(spoilt)),
  );
};
