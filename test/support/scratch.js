import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A new empty folder. The test runner removes it with the rest of its temporary files. */
export function scratchFolder(name = "scratch") {
  return realpathSync(mkdtempSync(join(tmpdir(), `${name}-`)));
}
