import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { commitFiles } from "../../src/store/branch.ts";
import { withFile } from "../../src/store/disk/files.ts";
import { nodeDisk } from "../../src/store/disk/node-disk.ts";
import { META_REF } from "../../src/store/format.ts";
import { writeJson } from "../../src/store/objects/json.ts";
import { ObjectFiles } from "../../src/store/packs/object-files.ts";
import { expectSoundRepository, git } from "../support/git.js";
import { scratchFolder } from "../support/scratch.js";
import { SimulatedDisk } from "../support/simulated-disk.js";
import {
  append,
  failure,
  filesBelow,
  logOf,
  newGitDir,
  openStore,
  packFiles,
  withStore,
} from "./support/stores.js";

function flipBit(path, position, bit = position % 8) {
  withFile(nodeDisk, path, "update", (file) =>
    file.write(position, Buffer.of(file.read(position, 1)[0] ^ (1 << bit))),
  );
}

function expectRefusedUntouched(gitDir, code) {
  const before = filesBelow(gitDir);
  expect(() => openStore(gitDir)).toThrow(failure(code));
  expect(filesBelow(gitDir)).toEqual(before);
}

describe("a journal of three records", () => {
  let gitDir, journal, bytes;
  beforeEach(async () => {
    const disk = new SimulatedDisk();
    const store = openStore("/store.git", disk);
    for (const text of ["first,", "second,", "third,"]) await append(store, text);
    disk.copyOut("/store.git", (gitDir = newGitDir()));
    await store.close();
    journal = join(gitDir, "reverie/journal");
    bytes = readFileSync(journal);
  });

  const tears = [
    ["cut short", (at) => bytes.subarray(0, at)],
    ["half zeros", (at) => bytes.fill(0, at)],
    ["holed", (at) => bytes.fill(0, at, at + 1)],
  ];

  test.each(tears)("reports an acknowledged last record that is %s", (_, tear) => {
    writeFileSync(journal, tear(bytes.indexOf("third,") + 3));
    expectRefusedUntouched(gitDir, "DAMAGED");
  });

  test("reports that whole records are cut off, or that it is gone", () => {
    writeFileSync(journal, bytes.subarray(0, bytes.lastIndexOf(bytes.subarray(8, 16))));
    expectRefusedUntouched(gitDir, "DAMAGED");
    rmSync(journal);
    expectRefusedUntouched(gitDir, "DAMAGED");
  });

  test.each(tears)("sets an unmarked last record that is %s aside", async (_, tear) => {
    rmSync(`${journal}.end`);
    writeFileSync(journal, tear(bytes.indexOf("third,") + 3));
    await withStore(gitDir, async (store) => {
      expect(logOf(store)).toBe("first,second,");
      await append(store, "fourth");
      expect(await withStore(gitDir, logOf)).toBe("first,second,fourth");
    });
    const copies = readdirSync(join(gitDir, "reverie")).filter((name) => name.includes("torn"));
    expect(copies.map((name) => readFileSync(join(gitDir, "reverie", name), "latin1"))).toEqual([
      expect.stringContaining("thi"),
    ]);
    expectSoundRepository(gitDir);
  });

  test("reports a flipped bit anywhere before the last record, and changes nothing", () => {
    const lastRecord = bytes.lastIndexOf(bytes.subarray(8, 16));
    for (let position = 0; position < lastRecord; position++) {
      flipBit(journal, position);
      expect(() => openStore(gitDir)).toThrow(failure("DAMAGED"));
      flipBit(journal, position);
    }
    expect(readFileSync(journal).equals(bytes)).toBe(true);
  });

  test("reports a record in the middle that became zeros", () => {
    const generation = bytes.subarray(8, 16);
    const second = bytes.lastIndexOf(generation, bytes.indexOf("second,"));
    writeFileSync(journal, bytes.fill(0, second, bytes.lastIndexOf(generation)));
    expectRefusedUntouched(gitDir, "DAMAGED");
  });

  test("is refused untouched if its format is newer", () => {
    bytes.writeUInt32BE(2, 4);
    bytes.writeUInt32BE(crc32(bytes.subarray(0, 16)), 16);
    writeFileSync(journal, bytes);
    expectRefusedUntouched(gitDir, "STORE_TOO_NEW");
  });
});

test("a newer store is refused untouched, also by a handle that was open before", async () => {
  const store = openStore();
  await store.transact((draft) => {
    const files = [["format.json", writeJson(draft, { format: 2 })]];
    commitFiles(draft, META_REF, files, { time: 0, subject: "Upgrade" });
  });
  const before = filesBelow(store.gitDir);
  await expect(append(store, "late")).rejects.toEqual(failure("STORE_TOO_NEW"));
  expect(filesBelow(store.gitDir)).toEqual(before);
  await store.close();
  expectRefusedUntouched(store.gitDir, "STORE_TOO_NEW");
});

test.each(["main", "meta"])("someone else's repository, with a branch %s, is refused", (branch) => {
  const folder = scratchFolder("foreign");
  git(folder, "init", `--initial-branch=${branch}`);
  git(folder, "commit", "--allow-empty", "--message=Theirs");
  const code = branch === "meta" ? "DAMAGED" : "UNSAFE";
  expectRefusedUntouched(join(folder, ".git"), code);
  git(folder, "pack-refs", "--all");
  expectRefusedUntouched(join(folder, ".git"), code);
});

describe("a pack", () => {
  let gitDir;
  beforeEach(async () => {
    gitDir = newGitDir();
    await withStore(gitDir, (store) => append(store, "a line of the log\n".repeat(9)));
  });

  test.each([".pack", ".idx"])("with a bit flipped in its %s never reads wrong", async (ending) => {
    await withStore(gitDir, (store) => Promise.all([append(store, "x"), append(store, "y")]));
    const oids = git(gitDir, "rev-list", "--all", "--objects").match(/^\w+/gm);
    const readAll = () => {
      const objects = new ObjectFiles(nodeDisk, join(gitDir, "objects"));
      const read = oids.map((oid) => {
        try {
          const { type, data } = objects.read(oid);
          return `${type} ${data.toString("hex")}`;
        } catch (error) {
          return error.code ?? error.stack;
        }
      });
      objects.close();
      return read;
    };

    const sound = readAll();
    const wrong = new Set();
    const [path] = packFiles(gitDir, ending).sort((a, b) => sizeOf(b) - sizeOf(a));
    for (let position = 0; position < sizeOf(path); position++) {
      // The top bit of a byte is the one that changes how the following ones are read.
      for (const bit of new Set([position % 8, 7])) {
        flipBit(path, position, bit);
        readAll().forEach((found, n) => found === sound[n] || wrong.add(found));
        flipBit(path, position, bit);
      }
    }
    expect([...wrong]).toEqual(["DAMAGED"]);
  });

  test("that is damaged does not make a fold drop the sound copy of an object", async () => {
    await withStore(gitDir, (store) => append(store, "precious", "refs/heads/one"));
    const blob = git(gitDir, "rev-parse", "one:log/00.txt");
    damageObject(gitDir, blob);

    await withStore(gitDir, async (store) => {
      expect(() => store.read(blob)).toThrow(failure("DAMAGED"));
      await append(store, "precious", "refs/heads/two");
    });
    expect(await withStore(gitDir, (store) => logOf(store, "refs/heads/two"))).toBe("precious");
  });

  test("that is damaged is reported once and kept, and the others still get merged", async () => {
    await withStore(gitDir, (store) => append(store, "1", "refs/heads/one"));
    const pack = damageObject(gitDir, git(gitDir, "rev-parse", "one"));
    const warnings = [];
    for (let round = 0; round < 14; round++) {
      const store = openStore(gitDir);
      await append(store, `${round}`);
      await store.close();
      warnings.push(...store.warnings);
    }
    expect(warnings).toEqual([expect.stringContaining("The store is damaged")]);
    expect(packFiles(gitDir, ".pack")).toContain(pack);
    expect(packFiles(gitDir, ".pack").length).toBeLessThan(10);
  });
});

const sizeOf = (path) => nodeDisk.stat(path).size;

/** Flips a bit in the packed bytes of `oid`, and returns the path of its pack. */
function damageObject(gitDir, oid) {
  for (const pack of packFiles(gitDir, ".pack")) {
    const row = new RegExp(`^${oid} .*`, "m").exec(git(gitDir, "verify-pack", "-v", pack));
    if (!row) continue;
    flipBit(pack, Number(row[0].split(/ +/)[4]) + 6);
    return pack;
  }
}
