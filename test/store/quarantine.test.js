import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { nodeDisk } from "../../src/store/disk/node-disk.ts";
import { makeDelta } from "../../src/store/objects/delta.ts";
import { damaged, hashObject } from "../../src/store/objects/object.ts";
import { encodeHeader } from "../../src/store/packs/entry.ts";
import { packHeader } from "../../src/store/packs/pack-writer.ts";
import { Quarantine } from "../../src/store/packs/quarantine.ts";
import { git } from "../support/git.js";
import { scratchFolder } from "../support/scratch.js";

const blob = (text) => ({ type: "blob", data: Buffer.from(text) });
const BLOB = blob("some text ".repeat(20));
const tree = (...entries) => ({
  type: "tree",
  data: Buffer.concat(
    entries.flatMap(([start, target = BLOB]) => [
      Buffer.from(`${start}\0`),
      Buffer.from(hashObject(target), "hex"),
    ]),
  ),
});
const TREE = tree(["100644 a"]);
const commit = (root, { who = "a <a@b> 1 +0000", rest = "\nm\n" } = {}) => ({
  type: "commit",
  data: Buffer.from(`tree ${hashObject(root)}\nauthor ${who}\ncommitter ${who}\n${rest}`),
});
const delta = (base, target) => ({
  kind: "id-delta",
  base: hashObject(base),
  data: makeDelta(base.data, target.data),
});

function packOf(...entries) {
  const body = Buffer.concat([
    packHeader(entries.length),
    ...entries.flatMap(({ data, ...header }) => [
      encodeHeader({ kind: "whole", size: data.length, ...header }),
      deflateSync(data),
    ]),
  ]);
  return Buffer.concat([body, createHash("sha1").update(body).digest()]);
}

/** Passes `pack` through a quarantine into a new repository, beside a store that has `held`. */
async function admit(pack, { held = [], tips = [], ...options } = {}) {
  const gitDir = scratchFolder("admitted");
  const read = (oid) => {
    const found = held.find((object) => hashObject(object) === oid);
    if (!found) throw damaged("missing");
    return found;
  };
  const quarantine = new Quarantine(nodeDisk, join(gitDir, "waiting"), { read }, "there");
  try {
    await quarantine.add([pack.subarray(0, 7), pack.subarray(7)], options);
    quarantine.checkComplete(tips);
    git(gitDir, "init", "--bare");
    quarantine.moveTo(join(gitDir, "objects/pack"));
  } finally {
    quarantine.discard();
  }
  const folder = join(gitDir, "objects/pack");
  const indexes = readdirSync(folder).filter((name) => name.endsWith(".idx"));
  // This fails for a pack that is not self-contained.
  git(folder, "verify-pack", ...indexes);
  const objects = git(gitDir, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)");
  return { objects: objects.split("\n"), indexes: indexes.map((name) => join(folder, name)) };
}

test("git's pack gets git's index, and one that is too large is cut into whole packs", async () => {
  const source = scratchFolder("source");
  git(source, "init");
  for (let version = 1; version <= 12; version++) {
    const lines = Array.from({ length: 40 * version }, (_, line) => `${line ** 3}\n`);
    writeFileSync(join(source, "file"), lines.join(""));
    git(source, "add", ".");
    git(source, "commit", "-m", "more");
  }
  const options = { cwd: source, input: "", encoding: "utf8" };
  const args = ["pack-objects", "-q", "--all", "--delta-base-offset", "made"];
  const made = join(source, `made-${execFileSync("git", args, options).trim()}`);
  const pack = readFileSync(`${made}.pack`);

  const whole = await admit(pack, { tips: [git(source, "rev-parse", "HEAD")] });
  expect(readFileSync(whole.indexes[0])).toEqual(readFileSync(`${made}.idx`));
  const cut = await admit(pack, { largestPackBytes: 1000 });
  expect(cut.indexes.length).toBeGreaterThan(3);
  expect(cut.objects).toEqual(whole.objects);
});

test("a thin pack is completed, whatever the order of its deltas", async () => {
  const [second, third] = [blob(`${BLOB.data}2`), blob(`${BLOB.data}23`)];
  const pack = packOf(delta(second, third), delta(BLOB, second), TREE, TREE);
  const { objects } = await admit(pack, { held: [BLOB] });
  expect(objects).toEqual([second, third, TREE].map(hashObject).sort());
});

test("of what is rewritten, spilled or not, only what the new tips lead to leaves", async () => {
  const folder = scratchFolder("rewriting");
  const quarantine = new Quarantine(nodeDisk, folder, {}, "there");
  await quarantine.add([packOf(BLOB, TREE)], {});
  const rewriter = quarantine.rewriter();
  const [kept, unneeded] = [blob("kept"), blob(Buffer.alloc(33 << 20))];
  const root = tree(["100644 a"], ["100644 b", kept]);
  for (const { type, data } of [kept, unneeded]) rewriter.write(type, data);
  await rewriter.spillIfFull();
  expect(readdirSync(join(folder, "rewritten/pack"))).toHaveLength(2);

  const left = [];
  const bulk = { write: (type, data) => left.push({ type, data }), flushIfFull() {}, flush() {} };
  await rewriter.copyTo(bulk, [rewriter.write(root.type, root.data)]);
  expect(left.map(hashObject)).toEqual([root, kept, BLOB].map(hashObject));
  quarantine.discard();
  expect(readdirSync(join(folder, "rewritten/pack"))).toEqual([]);
});

const versions = Array.from({ length: 1003 }, (_, number) => blob(`version ${number}`));
const sound = packOf(BLOB, TREE);
const bomb = Buffer.from([0xc8, 0x01, 0xff, 0xff, 0xff, 0xff, 0x07]);

test.each(
  [
    ["checksum", Buffer.concat([sound.subarray(0, -1), Buffer.from([~sound.at(-1)])])],
    ["unexpected end", sound.subarray(0, -10)],
    ["goes on", Buffer.concat([sound, Buffer.alloc(30)])],
    ["version 2", Buffer.from("<html>".repeat(20))],
    ["stated size", packOf({ ...BLOB, size: 201 })],
    ["200 MB", packOf({ ...BLOB, size: 3e9 })],
    ["200 MB", packOf(BLOB, { ...delta(BLOB, BLOB), data: bomb })],
    ["base is missing", packOf(delta(versions[0], versions[1]), delta(versions[1], versions[0]))],
    ["not an entry", packOf(BLOB, { ...delta(BLOB, BLOB), kind: "offset-delta", distance: 0 })],
    [
      "too long",
      packOf(versions[0], ...versions.slice(1).map((to, row) => delta(versions[row], to))),
    ],
    ["is missing", packOf(TREE)],
    ["type", packOf(BLOB, commit(BLOB))],
    ["type", packOf(commit(BLOB)), { held: [BLOB] }],
    ["type", sound, { tips: [hashObject(TREE)] }],
    ["tag", packOf({ ...BLOB, type: "tag" })],
    ["commit", packOf(BLOB, TREE, commit(TREE, { who: "nobody" }))],
    ["commit", packOf(BLOB, TREE, commit(TREE, { rest: "\na\0b" }))],
    ["out of order", packOf(BLOB, TREE, commit(TREE, { rest: `parent ${"1".repeat(40)}\n\nm` }))],
    ["out of order", packOf(BLOB, tree(["100644 b"], ["100644 a"]))],
    ["repeated", packOf(BLOB, TREE, tree(["100644 a"], ["100644 a.b"], ["40000 a", TREE]))],
    ["tree", packOf(BLOB, tree(["160000 a"]))],
    ...["..", "a/b", ".GIT", "git~1", ".g\u200cit"].map((name) => [
      "forbids",
      packOf(BLOB, tree([`100644 ${name}`])),
    ]),
  ].map(([words, pack, options = {}]) => [words, pack, options]),
)("bad pack %# is refused: %s", async (words, pack, options) => {
  await expect(admit(pack, options)).rejects.toMatchObject({
    code: "DAMAGED",
    message: expect.stringMatching(`^What came from there .*${words}`),
  });
});
