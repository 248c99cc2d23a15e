import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { intactSeal, writeSeal } from "../../src/indexes/seal.ts";
import { scratchFolder } from "../support/scratch.js";

function sealedFolder(files) {
  const folder = scratchFolder("seal");
  const write = (name, content) => writeFileSync(join(folder, name), content);
  for (const [name, content] of Object.entries(files)) write(name, content);
  writeSeal(folder, undefined);
  return { folder, write };
}

test("a seal holds when a new table takes the number of an abandoned one", () => {
  const { folder, write } = sealedFolder({ "000007.log": "", "000008.ldb": "abandoned" });
  const before = intactSeal(folder);
  write("000008.ldb", "new");
  writeSeal(folder, before);
  expect(intactSeal(folder)).toBeDefined();
});

test("a seal is broken by a change at the end of a large table, even while it is open", () => {
  const table = "x".repeat(200_000);
  const { folder, write } = sealedFolder({ "000005.ldb": `${table}a`, "000007.log": "" });
  const before = intactSeal(folder);
  expect(before).toBeDefined();
  write("000005.ldb", `${table}b`);
  writeSeal(folder, before);
  expect(intactSeal(folder)).toBeUndefined();
});
