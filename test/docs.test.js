import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expectSoundRepository } from "./support/git.js";
import { scratchFolder } from "./support/scratch.js";

const examples = [...readFileSync("docs/library.md", "utf8").matchAll(/```js\n([^]*?)```/g)];

test.each(examples.map(([, code], number) => [number + 1, code]))(
  "library example %i prints what its comment says, and nothing else",
  (_, code) => {
    const cwd = scratchFolder("example");
    mkdirSync(join(cwd, "node_modules"));
    symlinkSync(process.cwd(), join(cwd, "node_modules/reverie"));
    writeFileSync(join(cwd, "example.mjs"), code);

    const output = execFileSync(process.execPath, ["example.mjs"], {
      cwd,
      env: {},
      encoding: "utf8",
    });
    expect(output).toBe(`${/console\.log.* \/\/ (.*)/.exec(code)[1]}\n`);
    expectSoundRepository(join(cwd, "history/store.git"));
  },
);
