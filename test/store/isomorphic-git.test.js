import { findMergeBase, log, merge, readBlob, TREE, walk, writeRef } from "isomorphic-git";
import { commitFiles, currentTree } from "../../src/store/branch.ts";
import { GitAdapter } from "../../src/store/isomorphic-git.ts";
import { readPath } from "../../src/store/objects/tree.ts";
import { expectSoundRepository } from "../support/git.js";
import { failure, MAIN, openStore } from "./support/stores.js";

const SIDE = "refs/heads/side";
const author = { name: "reverie", email: "reverie@localhost", timestamp: 9, timezoneOffset: 0 };

describe.each(["journalled", "packed"])("over %s objects", (kind) => {
  let store, adapter, base, ours, theirs;
  const commit = (ref, time, texts) =>
    store.transact((draft) => {
      const blob = (text) => draft.write("blob", Buffer.from(text));
      const files = Object.entries(texts).map(([path, text]) => [path, blob(text)]);
      return commitFiles(draft, ref, files, { time, subject: `At ${time}` });
    });
  const mergeSide = () =>
    merge({ ...adapter.options, ours: MAIN, theirs: SIDE, noUpdateBranch: true, author });

  beforeEach(async () => {
    store = openStore();
    adapter = new GitAdapter(store);
    base = await commit(MAIN, 1000, { "notes/a.md": "1\n2\n3\n4\n5\n" });
    await store.transact((draft) => draft.update(SIDE, { to: base }));
    ours = await commit(MAIN, 2000, { "notes/a.md": "one\n2\n3\n4\n5\n" });
    theirs = await commit(SIDE, 3000, { "notes/a.md": "1\n2\n3\n4\nfive\n", "b.md": "new\n" });
    if (kind === "packed") await store.fold();
  });
  afterEach(async () => {
    await store.close();
    expectSoundRepository(store.gitDir);
  });

  test("log follows a branch by its short name", async () => {
    const commits = await log({ ...adapter.options, ref: "main" });
    expect(commits.map(({ oid }) => oid)).toEqual([ours, base]);
  });

  test("findMergeBase finds the fork", async () => {
    expect(await findMergeBase({ ...adapter.options, oids: [ours, theirs] })).toEqual([base]);
  });

  test("walk compares two branches", async () => {
    const map = async (path, [left, right]) =>
      (await left?.oid()) === (await right?.oid()) ? undefined : path;
    const trees = [MAIN, SIDE].map((ref) => TREE({ ref }));
    const changed = await walk({ ...adapter.options, trees, map });
    expect(changed).toEqual([".", "b.md", "notes", "notes/a.md"]);
  });

  test("a merge changes nothing until a transaction saves it", async () => {
    const { oid } = await mergeSide();
    expect(store.ref(MAIN)).toBe(ours);
    await store.transact((draft) => {
      adapter.saveTo(draft);
      draft.update(MAIN, { from: ours, to: oid });
    });
    const read = (path) => readPath(store, currentTree(store, MAIN), path).toString();
    expect([read("notes/a.md"), read("b.md")]).toEqual(["one\n2\n3\n4\nfive\n", "new\n"]);
  });

  test("a conflict names its file", async () => {
    await commit(SIDE, 4000, { "notes/a.md": "uno\n2\n3\n4\n5\n" });
    const conflict = { code: "MergeConflictError", data: { filepaths: ["notes/a.md"] } };
    await expect(mergeSide()).rejects.toMatchObject(conflict);
  });

  test("refs cannot be moved, and a missing object is damage", async () => {
    const move = writeRef({ ...adapter.options, ref: MAIN, value: theirs, force: true });
    await expect(move).rejects.toMatchObject({ code: "EROFS" });
    const read = readBlob({ ...adapter.options, oid: "1".repeat(40) });
    await expect(read).rejects.toEqual(failure("DAMAGED"));
  });
});
