import { join } from "node:path";
import { ReverieError, unlessMissing } from "../../base/errors.ts";
import type { Disk } from "../../store/disk/disk.ts";
import { readFile } from "../../store/disk/files.ts";
import { layoutOf } from "../../store/layout.ts";
import { damaged, type ObjectReader } from "../../store/objects/object.ts";
import { ObjectFiles } from "../../store/packs/object-files.ts";
import { SalvagedPack } from "../../store/salvage/pack.ts";

/** The objects in a bare repository, a home or a backup file. Each is checked against its id. */
export function openDonor(disk: Disk, path: string): ObjectReader & { close(): void } {
  const gitDir = [path, join(path, "store.git")].find((folder) =>
    isThere(disk, layoutOf(folder).objects),
  );
  if (gitDir) return new ObjectFiles(disk, layoutOf(gitDir).objects);

  const file = isThere(disk, `${path}/.`) ? undefined : readFile(disk, path);
  const start = file?.indexOf("PACK\0\0\0\x02") ?? -1;
  if (!file || start < 0) {
    throw new ReverieError("INVALID_INPUT", `${path} is neither a store nor a backup.`, {
      hint: "Name a backup file, another home, or a copy made by `git clone --mirror`.",
    });
  }
  const pack = new SalvagedPack(file.subarray(start), undefined);
  return {
    read(oid) {
      const object = pack.read(oid);
      if (!object) throw damaged(`object ${oid} is missing`);
      return object;
    },
    close() {},
  };
}

function isThere(disk: Disk, path: string): boolean {
  return unlessMissing(() => disk.stat(path)) !== undefined;
}
