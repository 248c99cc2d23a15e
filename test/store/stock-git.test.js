import { execFileSync } from "node:child_process";
import { readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { commitFiles } from "../../src/store/branch.ts";
import { expectSoundRepository, git } from "../support/git.js";
import { seededBytes } from "../support/simulated-disk.js";
import {
  append,
  contentsOf,
  LOG,
  logOf,
  MAIN,
  newGitDir,
  packFiles,
  withStore,
} from "./support/stores.js";

let origin, contents;
beforeAll(async () => {
  origin = newGitDir();
  contents = await withStore(origin, async (store) => {
    // Each version differs from the last in one more line, which makes git build long chains.
    const lines = Array.from({ length: 1200 }, (_, n) => seededBytes(n, 30).toString("hex"));
    for (let version = 0; version < 40; version++) {
      lines.fill(seededBytes(-version, 30).toString("hex"), version * 29, version * 29 + 3);
      await store.transact((draft) => {
        const files = [[LOG, draft.write("blob", Buffer.from(lines.join("\n")))]];
        commitFiles(draft, MAIN, files, { time: version * 1000, subject: `Version ${version}` });
      });
    }
    await append(store, "not a branch", "refs/local/choice");
    return contentsOf(store);
  });
});

function mirror(...options) {
  const gitDir = newGitDir();
  git(dirname(gitDir), "clone", "--mirror", ...options, origin, gitDir);
  return gitDir;
}

/** Reads everything, then writes until packs have been merged, git's own included. */
async function expectUsable(gitDir) {
  await withStore(gitDir, async (store) => {
    expect(contentsOf(store)).toEqual(contents);
    for (let round = 0; round < 11; round++) {
      await append(store, "+");
      await store.fold();
    }
    expect(contentsOf(store)).toEqual({ ...contents, [MAIN]: contents[MAIN] + "+".repeat(11) });
  });
  expect(git(gitDir, "config", "extensions.preciousObjects")).toBe("true");
  expectSoundRepository(gitDir);
}

test.each(["--local", "--no-local"])("a mirror made with %s is a working store", async (option) => {
  await expectUsable(mirror(option));
  expectSoundRepository(origin);
});

test("a mirror works after git gc, with tags, bitmaps and a combined index", async () => {
  const gitDir = mirror();
  git(gitDir, "gc", "--aggressive", "--prune=now");
  git(gitDir, "multi-pack-index", "write");
  await expectUsable(gitDir);

  git(gitDir, "tag", "--annotate", "--message=Kept", "kept", "main");
  git(gitDir, "pack-refs", "--all");
  await withStore(gitDir, (store) =>
    store.transact((draft) => draft.update(MAIN, { from: draft.ref(MAIN) })),
  );
  expect(git(gitDir, "show", `kept:${LOG}`)).toContain("+++");
  expectSoundRepository(gitDir);
});

test.each([
  ["offset", "true"],
  ["id", "false"],
])("packs with long chains of %s deltas are read", async (_, useOffsets) => {
  const gitDir = mirror();
  git(gitDir, "-c", `repack.useDeltaBaseOffset=${useOffsets}`, "repack", "-adf", "--depth=50");
  const [index] = packFiles(gitDir, ".idx");
  expect(git(gitDir, "verify-pack", "-s", index)).toMatch(/chain length = \d\d/);
  await expectUsable(gitDir);
});

test("an index with 64-bit offsets is read", async () => {
  const gitDir = mirror("--no-local");
  const [[pack], [index]] = [".pack", ".idx"].map((ending) => packFiles(gitDir, ending));
  git(gitDir, "index-pack", "--index-version=2,64", "-o", "wide.idx", pack);
  expect(statSync(`${gitDir}/wide.idx`).size).toBeGreaterThan(statSync(index).size);
  renameSync(`${gitDir}/wide.idx`, index);
  await expectUsable(gitDir);
});

test("loose objects are read", async () => {
  const gitDir = mirror("--no-local");
  const input = readFileSync(packFiles(gitDir, ".pack")[0]);
  packFiles(gitDir, "").forEach((path) => rmSync(path));
  execFileSync("git", ["--git-dir", gitDir, "unpack-objects", "-q"], { input });
  await expectUsable(gitDir);
});

test("git gc and pack-refs on an open store prune nothing that the journal needs", async () => {
  const gitDir = newGitDir();
  await withStore(gitDir, async (store) => {
    const to = await append(store, "first", "refs/pending/a");
    await store.fold();
    await store.transact((draft) => draft.update("refs/pending/a", { from: to }));
    await append(store, "other", "refs/heads/deep/other");
    await store.fold();
    // To git, which cannot see the journal, this commit is now garbage.
    await store.transact((draft) => draft.update(MAIN, { to }));

    git(gitDir, "gc", "--prune=now");
    git(gitDir, "pack-refs", "--all");
    expect(await withStore(gitDir, logOf)).toBe("first");
    await append(store, " again", "refs/heads/deep/other");
  });
  expect(git(gitDir, "show", `deep/other:${LOG}`)).toBe("other again");
  expectSoundRepository(gitDir);
});
