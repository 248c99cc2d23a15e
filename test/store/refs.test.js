import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { PackedRefs } from "../../src/store/refs/packed-refs.ts";
import { expectSoundRepository, git } from "../support/git.js";
import { append, failure, newGitDir, openStore, withStore } from "./support/stores.js";

test("edits to packed-refs read back the same here and in stock git", async () => {
  const gitDir = newGitDir();
  const oids = await withStore(gitDir, (store) =>
    Promise.all([..."ab"].map((x) => append(store, x))),
  );
  const word = fc.string({ unit: fc.constantFrom(..."aB_-0"), minLength: 1, maxLength: 2 });
  const name = fc.tuple(word, word).map((words) => `refs/x/${words.join("/")}`);
  const edit = fc.array(fc.tuple(name, fc.constantFrom(null, ...oids)), { size: "medium" });

  const property = fc.property(fc.array(edit, { minLength: 1 }), (edits) => {
    const model = new Map(edits.flat());
    const file = edits.reduce((old, next) => new PackedRefs(old).edit(new Map(next)), undefined);
    const refs = new PackedRefs(file);
    const expected = [...model.keys()].sort().flatMap((ref) => (model.get(ref) ? ref : []));

    for (const [ref, oid] of model) expect(refs.get(ref)).toBe(oid ?? undefined);
    const listed = Array.from(refs.list("refs/x/a"), ([ref]) => ref);
    expect(listed).toEqual(expected.filter((ref) => ref.startsWith("refs/x/a")));
    writeFileSync(join(gitDir, "packed-refs"), file);
    const lines = expected.map((ref) => `${model.get(ref)} commit\t${ref}`);
    expect(git(gitDir, "for-each-ref", "refs/x")).toBe(lines.join("\n"));
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
  expectSoundRepository(gitDir);
});

test.each([`${"a".repeat(40)} refs/heads/cut`, "not an id refs/heads/a\n", "\n"])(
  "a packed-refs of %j is damage, not an absent ref",
  (text) => {
    expect(() => new PackedRefs(Buffer.from(text)).get("refs/heads/a")).toThrow(failure("DAMAGED"));
  },
);

describe("a snapshot", () => {
  const [A, B, C] = ["refs/heads/a", "refs/heads/b", "refs/heads/c"];
  let store, position;
  const changed = () => store.snapshot().changedSince(position)?.sort();

  beforeEach(async () => {
    store = openStore();
    await Promise.all([append(store, "a", A), append(store, "b", B)]);
    position = JSON.parse(JSON.stringify(store.snapshot().position));
  });
  afterEach(async () => {
    await store.close();
    expectSoundRepository(store.gitDir);
  });

  test("keeps its values while the store moves on", async () => {
    const [snapshot, before] = [store.snapshot(), store.ref(A)];
    await Promise.all([append(store, "+", A), append(store, "c", C)]);
    expect([snapshot.get(A), snapshot.get(C)]).toEqual([before, undefined]);
  });

  test("names the refs that were moved, deleted and made since an earlier one", async () => {
    expect(changed()).toEqual([]);
    await append(store, "+", A);
    await store.transact((draft) => draft.update(B, { from: draft.ref(B) }));
    await append(store, "c", C);
    expect(changed()).toEqual([A, B, C]);
    await store.fold();
    expect(changed()).toEqual([A, B, C]);
  });

  test("sees no change in a fold, and sees what stock git did", async () => {
    await store.fold();
    expect(changed()).toEqual([]);
    git(store.gitDir, "update-ref", A, B);
    expect(changed()).toEqual([A]);
  });

  test("asks for a full comparison once refs have been packed", async () => {
    await store.fold();
    git(store.gitDir, "pack-refs", "--all");
    expect(changed()).toBeUndefined();
  });
});
