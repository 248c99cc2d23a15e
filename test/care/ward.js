// A small store with some of everything, and ways to hurt copies of it.
import {
  chmodSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { doctor, openReverie } from "../../src/index.ts";
import { nodeDisk } from "../../src/store/disk/node-disk.ts";
import { compress } from "../../src/store/packs/compress.ts";
import { ObjectFiles } from "../../src/store/packs/object-files.ts";
import { writePack } from "../../src/store/packs/pack-writer.ts";
import { expectSoundRepository, git } from "../support/git.js";
import { call, result, returned, said } from "../support/library.js";
import { scratchFolder } from "../support/scratch.js";

export function seeded(seed) {
  return (below) =>
    ((((seed = (Math.imul(seed, 1103515245) + 12345) >>> 0) % 2 ** 31) / 2 ** 31) * below) | 0;
}

export function wardAt(base) {
  const [home, cwd] = [join(base, "home"), join(base, "app")];
  mkdirSync(cwd, { recursive: true });
  const gitDir = join(home, "store.git");
  const ward = {
    home,
    gitDir,
    warnings: [],
    open: () =>
      openReverie({
        home,
        cwd,
        userHome: base,
        onWarning: ({ message }) => ward.warnings.push(message),
      }),
    async using(work) {
      const reverie = ward.open();
      try {
        return await work(reverie);
      } finally {
        await reverie.close();
      }
    },
    git: (...args) => git(gitDir, ...args),
    refs: () => ward.git("for-each-ref", "--format=%(refname) %(objectname)"),
    files: (folder = gitDir) =>
      readdirSync(folder, { recursive: true })
        .sort()
        .map((name) => join(folder, name))
        .filter((path) => statSync(path).isFile()),
    change(path, edit) {
      chmodSync(path, 0o600);
      writeFileSync(path, edit(readFileSync(path)));
    },
    copy() {
      const other = scratchFolder("ward");
      cpSync(home, join(other, "home"), { recursive: true });
      return wardAt(other);
    },
    /** Packs the store again without the objects that these revisions name. */
    async lose(...revisions) {
      const lost = ward.git("rev-parse", ...revisions).split("\n");
      const all = ward
        .git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
        .split("\n");
      const files = new ObjectFiles(nodeDisk, join(gitDir, "objects"));
      const kept = all
        .filter((oid) => !lost.includes(oid))
        .map((oid) => ({ oid, ...files.read(oid) }));
      files.close();
      for (const path of ward.files(files.packFolder)) nodeDisk.remove(path);
      writePack(nodeDisk, files.packFolder, "repack", await compress(kept));
    },
    /** Repairs it, and checks all that a repair promises. */
    async repair(options) {
      const report = await doctor({ home, repair: true, ...options });
      expect(report.repair?.remaining ?? []).toEqual([]);
      expectSoundRepository(gitDir);
      await ward.using(async ({ sessions, memory }) => {
        for (const { id } of (await sessions.list({ all: true })).items) {
          const context = (await sessions.read(id)).context().flatMap(({ content }) => content);
          const idsOf = (type) => context.flatMap((block) => (block.type === type ? block.id : []));
          expect(idsOf("tool_result")).toEqual(idsOf("tool_call"));
          expect([...(await sessions.export(id, "jsonl"))].join("")).toContain(id);
        }
        memory.list();
      });
      expect(ward.warnings).toEqual([]);
      return report;
    },
  };
  return ward;
}

/** `main` has four turns of five events, and a fork after its second. `other` has one. */
export async function fill(reverie) {
  const session = await reverie.sessions.create({ label: "main" });
  const nodes = [];
  for (const turn of [1, 2, 3, 4]) {
    const output = turn === 2 ? "long output ".repeat(7000) : `output ${turn}`;
    const messages = [
      said([call(`c${turn}`)]),
      returned(result(`c${turn}`, output)),
      said(`answer ${turn}`),
    ];
    nodes.push((await session.record(`question ${turn}`, messages)).node_id);
  }
  await session.close();
  const fork = await reverie.sessions.fork(session.id, { node: nodes[1] });
  const other = await reverie.sessions.create({ label: "other" });
  await other.record("a separate question", [said("a separate answer")]);
  await other.close();
  await reverie.sessions.rename(other.id, "renamed");
  const notes = [];
  for (const text of ["Tabs are wide", "Tests are quick", "Builds are small"])
    notes.push((await reverie.memory.add(text)).id);
  return { main: session.id, fork: fork.id, other: other.id, nodes, notes };
}

export async function newWard() {
  const ward = wardAt(scratchFolder("ward"));
  return { ward, ...(await ward.using(fill)) };
}
