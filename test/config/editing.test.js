import { readdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { editConfigFile, withConfigLock } from "../../src/config/editing.ts";
import { replaceConfigText } from "../../src/config/replacing.ts";
import { failure } from "../support/library.js";
import { scratchFolder } from "../support/scratch.js";

const BEFORE = 'effort = "low"\n';

function newFile() {
  const file = join(scratchFolder(), "config.toml");
  writeFileSync(file, BEFORE);
  return file;
}

test("a process that lost its lease does not overwrite the edit of the next", async () => {
  const paused = withConfigLock(newFile(), async (file) => {
    rmdirSync(`${file}.lock`);
    writeFileSync(file, 'effort = "high"\n');
    await replaceConfigText(file, BEFORE, `${BEFORE}max_rounds = 3\n`).finally(() => {
      expect(readFileSync(file, "utf8")).toBe('effort = "high"\n');
    });
  });
  await expect(paused).rejects.toEqual(failure("CONFLICT"));
});

test("of writers with no lock, none that succeeds is overwritten", async () => {
  for (let round = 0; round < 20; round++) {
    const file = newFile();
    const texts = ["# a\n", "# b\n", "# c\n"];
    const ends = await Promise.allSettled(texts.map((one) => replaceConfigText(file, BEFORE, one)));
    const written = texts.filter((_, at) => ends[at].status === "fulfilled");
    expect(readFileSync(file, "utf8")).toBe(written.join("") || BEFORE);
    for (const { reason } of ends) if (reason) expect(reason).toEqual(failure("CONFLICT"));
    expect(readdirSync(dirname(file))).toEqual(["config.toml"]);
  }
});

test("an edit takes away what a paused or killed one was about to rename", async () => {
  const file = newFile();
  writeFileSync(join(dirname(file), ".config.toml.reverie-0123456789ab.tmp"), "# late\n");
  await editConfigFile(file, ["effort"], "high");
  expect(readdirSync(dirname(file))).toEqual(["config.toml"]);
  expect(readFileSync(file, "utf8")).toBe('effort = "high"\n');
});
