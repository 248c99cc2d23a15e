import { execFile } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { newWorld } from "../support/library.js";
import { contents, waiting } from "./support.js";

const LIBRARY = pathToFileURL(join(process.cwd(), "dist/index.js")).href;
const ROUNDS = 6;

/** Every round adds a note, dreams two and approves whatever waits. Odd rounds undo their dream. */
const WORKER = `
  import { demoModel, openReverie } from ${JSON.stringify(LIBRARY)};
  const [home, name] = process.argv.slice(1);
  const reverie = openReverie({ home });
  const { memory } = reverie;
  const session = await reverie.sessions.create();
  for (let round = 0; round < ${ROUNDS}; round++) {
    const word = name + round;
    await memory.add("added" + word, { type: round % 3 ? "project" : "user" });
    await session.record("Remember dreamt" + word + "\\nI prefer liked" + word, []);
    const { dream } = await reverie.dream({ model: demoModel, session: session.id });
    for (const { id } of memory.candidates.list({ limit: 0 }).items) {
      await memory.candidates.approve(id).catch((error) => {
        if (!/has been undone/.test(error.message)) throw error;
      });
    }
    if (round % 2) await memory.undoDream({ dream });
  }
  await reverie.close();
`;

test("processes that add, dream, approve and undo at once lose no note", async () => {
  const world = newWorld();
  const folders = { a: "app", b: "app", c: "app", d: "other" };
  await Promise.all(
    Object.entries(folders).map(([name, folder]) =>
      promisify(execFile)(
        process.execPath,
        ["--input-type=module", "-e", WORKER, world.home, name],
        { cwd: world.folder(folder) },
      ),
    ),
  );

  for (const folder of ["app", "other"]) {
    const expected = Object.entries(folders).flatMap(([name, own]) =>
      Array.from({ length: ROUNDS }, (_, round) => [
        (own === folder || round % 3 === 0) && `added${name}${round}`,
        round % 2 === 0 && own === folder && `dreamt${name}${round}`,
        round % 2 === 0 && `I prefer liked${name}${round}`,
      ]),
    );
    const { memory } = world.open(folder);
    expect(contents(memory)).toEqual(expected.flat().filter(Boolean).sort());
    expect(waiting(memory)).toEqual([]);
  }
  const { memory } = world.open();
  expect(memory.history({ kind: "approve", scope: "user", limit: 0 }).items).toHaveLength(
    4 * ROUNDS,
  );
});
