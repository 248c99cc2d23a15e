/** Makes a repository's files hold what a repair has worked out. */

import { hash } from "node:crypto";
import { basename, dirname, join } from "node:path";
import type { Disk } from "../disk/disk.ts";
import { ensureFolder, listFolder, readFile, removeFile, replaceFile } from "../disk/files.ts";
import { META_REF } from "../format.ts";
import { Journal } from "../journal/journal.ts";
import { layoutOf, prepareRepository, type Layout } from "../layout.ts";
import type { Oid } from "../objects/object.ts";
import { linksOf } from "../objects/reachable.ts";
import { compress, type PackCandidate } from "../packs/compress.ts";
import { writePack } from "../packs/pack-writer.ts";
import { PackedRefs } from "../refs/packed-refs.ts";
import { RefFiles } from "../refs/ref-files.ts";
import { updateRoll } from "../refs/roll.ts";
import type { Remains } from "./remains.ts";
import type { Stock } from "./stock.ts";

const BATCH_BYTES = 64 << 20;
const PACK_ENDINGS = ["idx", "pack", "keep", "rev", "bitmap", "mtimes"];
const CONFIG_LINE = /^\s*(\[[\w.-]+( ".*")?\]|[a-z][a-z\d-]*(\s*=.*)?)?\s*([#;].*)?$/i;

/** What is wrong with `HEAD` and `config`, without which stock git sees no repository. */
export function frameFaults(disk: Disk, { gitDir }: Layout): Map<string, string> {
  const [head, config] = ["HEAD", "config"].map((name) =>
    readFile(disk, join(gitDir, name))?.toString(),
  );
  const faults = new Map<string, string>();
  if (head?.trimEnd() !== `ref: ${META_REF}`)
    faults.set("HEAD", head === undefined ? "it is missing" : "it does not name the meta branch");
  const needed = [/^\[core\]$/m, /^\s*repositoryformatversion = [01]$/m, /^\s*bare = true$/m];
  if (config === undefined) faults.set("config", "it is missing");
  else if (
    !needed.every((line) => line.test(config)) ||
    !config.split("\n").every((line) => CONFIG_LINE.test(line)) ||
    /preciousObjects(?!\s*=\s*(true|false)$)/im.test(config)
  )
    faults.set("config", "it is garbled");
  return faults;
}

/**
 * Call it with all writers locked out. It copies what is damaged, packs the objects, moves all refs
 * at once by a new journal, and only then removes anything. So if it is killed, nothing is lost
 * and the next run finds what is left to do. It returns the paths of the copies.
 */
export async function reinstate(
  disk: Disk,
  layout: Layout,
  stock: Stock,
  remains: Remains,
  salvagedUnindexed: readonly string[],
): Promise<string[]> {
  const { gitDir, objects } = layout;
  const badPacks = [...stock.packs.values()].flatMap(({ path, fault }) => (fault ? [path] : []));
  const retired = [...badPacks, ...salvagedUnindexed];
  const frame = [...frameFaults(disk, layout).keys()].map((name) => join(gitDir, name));
  const kept = [
    ...retired.flatMap((path) => [`${path}.pack`, `${path}.idx`]),
    ...stock.badLoose,
    ...frame,
    ...[...remains.refFiles.faults.keys()].map((name) => join(gitDir, name)),
    ...(remains.journal?.faults.length || remains.journal?.torn ? [layout.journal] : []),
  ].flatMap((path) => setAside(disk, layout, basename(path), readFile(disk, path)));

  const moved = new Map<string, Oid | null>();
  for (const name of new Set([
    ...remains.found.keys(),
    ...remains.vanished,
    ...remains.refs.keys(),
    ...remains.refFiles.garbled.keys(),
    ...(remains.journal?.refs.keys() ?? []),
  ])) {
    const oid = remains.refs.get(name);
    if (
      !oid ||
      oid !== remains.refFiles.values.get(name) ||
      remains.refFiles.faults.has(name) ||
      remains.journal?.refs.has(name)
    )
      moved.set(name, oid ?? null);
  }
  const former = [...remains.found].filter(([name, oid]) => remains.refs.get(name) !== oid);
  if (former.length > 0) {
    const lines = former.map(([name, oid]) => `${oid} ${name}\n`).join("");
    kept.push(...setAside(disk, layout, "former-refs", Buffer.from(lines)));
  }

  const folder = join(objects, "pack");
  ensureFolder(disk, folder);
  const written = new Set<string>();
  for (const batch of batchesOf(remains, unpacked(stock, remains)))
    written.add(writePack(disk, folder, "repack", await compress(batch)));
  disk.syncFolder(folder);

  Journal.start(disk, layout.journal, { objects: new Map(), refs: moved });
  replaceFile(disk, join(gitDir, "packed-refs"), new PackedRefs().edit(remains.refs));
  const loose = new RefFiles(disk, gitDir)
    .looseNames("refs/")
    .filter((name) => remains.found.has(name) || moved.has(name));
  removeDurably(
    disk,
    loose.map((name) => join(gitDir, name)),
  );
  updateRoll(disk, layout.roll, moved);
  Journal.start(disk, layout.journal);

  // Git's own caches would go on naming what is no longer there.
  const caches = [folder, join(objects, "info"), join(objects, "info", "commit-graphs")].flatMap(
    (place) =>
      listFolder(disk, place).flatMap(({ name, isFolder }) =>
        !isFolder && /^(multi-pack-index|commit-graph|graph-)/.test(name)
          ? [join(place, name)]
          : [],
      ),
  );
  // A pack that was restored in full has its old name again.
  const gone = retired
    .filter((path) => !written.has(path))
    .flatMap((path) => PACK_ENDINGS.map((ending) => `${path}.${ending}`));
  removeDurably(disk, [
    ...caches,
    ...gone,
    ...retired.map((path) => `${path}.keep`),
    ...stock.badLoose,
    ...frame,
  ]);
  prepareRepository(disk, layout);
  return kept;
}

/** Named by its content, so that a second run makes no second copy. */
function setAside(
  disk: Disk,
  { gitDir }: Layout,
  name: string,
  bytes: Buffer | undefined,
): string[] {
  if (!bytes) return [];
  const path = join(layoutOf(gitDir).setAside, `${hash("sha1", bytes).slice(0, 8)}-${name}`);
  ensureFolder(disk, dirname(path));
  replaceFile(disk, path, bytes);
  return [path];
}

/** What no sound file holds: all of a faulty pack, and whatever else the refs reach. */
function unpacked(stock: Stock, remains: Remains): Set<Oid> {
  const filed = new Set(stock.loose.keys());
  for (const { objects } of stock.packs.values()) for (const oid of objects.keys()) filed.add(oid);
  const wanted = new Set(remains.refs.values());
  for (const oid of wanted) {
    const type = remains.typeOf(oid);
    if (type && type !== "blob") for (const link of linksOf(remains.read(oid))) wanted.add(link);
  }
  // A writer may be about to point a ref at something that it packed.
  for (const { salvaged } of stock.packs.values())
    for (const oid of salvaged?.offsets.keys() ?? []) wanted.add(oid);
  return new Set([...wanted].filter((oid) => !filed.has(oid) && remains.typeOf(oid)));
}

function* batchesOf(remains: Remains, oids: Iterable<Oid>): Generator<PackCandidate[]> {
  let [batch, bytes] = [[] as PackCandidate[], 0];
  for (const oid of oids) {
    const { type, data } = remains.read(oid);
    batch.push({ oid, type, data });
    if ((bytes += data.length) < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

function removeDurably(disk: Disk, paths: string[]): void {
  for (const path of paths) removeFile(disk, path);
  for (const folder of new Set(paths.map((path) => dirname(path)))) disk.syncFolder(folder);
}
