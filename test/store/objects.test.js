import fc from "fast-check";
import { Draft } from "../../src/store/draft.ts";
import { applyDelta, makeDelta } from "../../src/store/objects/delta.ts";
import { changedPaths, editTree, readPath, walkFiles } from "../../src/store/objects/tree.ts";
import { decodeHeader, encodeHeader } from "../../src/store/packs/entry.ts";
import { git } from "../support/git.js";
import { scratchFolder } from "../support/scratch.js";
import { seededBytes } from "../support/simulated-disk.js";

describe("a delta", () => {
  const lengths = fc.constantFrom(0, 1, 127, 128, 1023, 1024, 1025, 0x10000, 0x10001);
  const piece = fc.oneof(
    fc.tuple(fc.nat(3), lengths).map(([seed, length]) => seededBytes(seed, length)),
    fc.uint8Array({ max: 1 }),
  );

  test("turns its base into its target, and costs little more than what changed", () => {
    const property = fc.property(piece, piece, piece, piece, (start, removed, added, end) => {
      const [base, target] = [removed, added].map((middle) => Buffer.concat([start, middle, end]));
      const delta = makeDelta(base, target);
      expect(applyDelta(base, delta).equals(target)).toBe(true);
      expect(delta.length).toBeLessThan(added.length * 1.01 + 24);
    });
    fc.assert(property, { seed: 1, numRuns: 400 });
  });

  test("can copy more than one instruction holds", () => {
    const base = Buffer.alloc(17 << 20, "seven..");
    const target = Buffer.concat([base, Buffer.from("more")]);
    expect(applyDelta(base, makeDelta(base, target)).equals(target)).toBe(true);
  });

  test("of arbitrary bytes gives its stated size or a RangeError", () => {
    const property = fc.property(fc.nat(12), fc.uint8Array(), (size, instructions) => {
      let outcome;
      try {
        outcome = applyDelta(Buffer.alloc(99), Buffer.of(99, size, ...instructions)).length;
      } catch (error) {
        outcome = error.name;
      }
      expect([size, "RangeError"]).toContain(outcome);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

test("the header of a pack entry reads back as written", () => {
  const property = fc.property(fc.nat(), fc.nat(), (size, distance) => {
    const header = { kind: "offset-delta", size, distance };
    const bytes = encodeHeader(header);
    expect(decodeHeader(bytes)).toEqual({ header, length: bytes.length });
  });
  fc.assert(property, { seed: 1 });
});

describe("a tree", () => {
  const draft = new Draft();
  const blobs = ["one", "two"].map((text) => draft.write("blob", Buffer.from(text)));
  // Git sorts a folder as if its name ended in a slash, which falls among these endings.
  const name = fc.constantFrom("a", "a-", "a.b", "a0", "B");
  const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
  const edits = fc.array(fc.tuple(path, fc.constantFrom(null, ...blobs)), { size: "medium" });

  function applyTo(files, changes) {
    const edited = new Map(files);
    for (const [path, blob] of changes) {
      for (const old of edited.keys()) {
        const isInTheWay = blob && path.startsWith(`${old}/`);
        if (isInTheWay || `${old}/`.startsWith(`${path}/`)) edited.delete(old);
      }
      if (blob) edited.set(path, blob);
    }
    return edited;
  }

  test("that was edited is the one that stock git builds from the same files", () => {
    const folder = scratchFolder();
    git(folder, "init");
    const property = fc.property(edits, edits, (first, second) => {
      const before = editTree(draft, undefined, first);
      const after = editTree(draft, before, second);
      const old = applyTo([], first);
      const files = applyTo(old, second);
      expect(new Map(walkFiles(draft, after))).toEqual(files);

      const paths = new Set([...old.keys(), ...files.keys()]);
      const changed = [...paths].filter((file) => old.get(file) !== files.get(file));
      expect([...changedPaths(draft, before, after)].sort()).toEqual(changed.sort());

      const entries = [...files].flatMap(([file, blob]) => [
        "--cacheinfo",
        `100644,${blob},${file}`,
      ]);
      git(folder, "read-tree", "--empty");
      git(folder, "update-index", "--add", ...entries);
      expect(git(folder, "write-tree", "--missing-ok")).toBe(after);
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test("has nothing below a file", () => {
    const tree = editTree(draft, undefined, [["a", blobs[0]]]);
    expect(readPath(draft, tree, "a/b")).toBeUndefined();
  });

  test.each(["", "a//b", "../a", ".git/config", "git~1", "a\0", "a b", "a\n", "é"])(
    "refuses the path %j",
    (unsafe) => {
      expect(() => editTree(draft, undefined, [[unsafe, blobs[0]]])).toThrow("Unsafe name");
    },
  );
});
