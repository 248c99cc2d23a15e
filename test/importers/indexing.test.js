import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FileImporter } from "../../src/importers/file-importer.ts";
import { Gauge } from "../../src/importers/gauge.ts";
import { Gatherer } from "../../src/indexes/search/gatherer.ts";
import { SearchIndex } from "../../src/indexes/search/search-index.ts";
import { Projects } from "../../src/projects/projects.ts";
import { Store } from "../../src/store/store.ts";
import { answer, call, jsonl, result, session, under, user, workbench } from "./support.js";

const edit = (input) => ({
  type: "message",
  message: {
    role: "assistant",
    content: [{ type: "toolCall", id: "c", name: "edit", arguments: input }],
    stopReason: "toolUse",
  },
});

/** Enough files for threads. */
function saveMany(cwd) {
  for (let number = 0; number < 530; number++) {
    const entries = [user(`pears ${"figs ".repeat(number % 7)} ${number}`), answer(`n${number}`)];
    save(cwd, `s${number}`, entries);
  }
}

function save(cwd, id, entries, header) {
  writeFileSync(join(cwd, id), jsonl(session(entries, { id, ...header })));
}

async function importWatched(reverie) {
  const totals = [];
  const onProgress = ({ phase, total }) => phase === "indexing" && totals.push(total);
  expect((await reverie.import(["."], { onProgress })).failed).toEqual([]);
  return totals;
}

test("threads index what they import, just as a rebuild would", async () => {
  const { reverie, cwd, home } = workbench();
  const begun = [user("plums"), answer("pears"), user("dates"), answer("figs")];
  save(cwd, "early", begun);
  await reverie.import(["."]);

  saveMany(cwd);
  save(cwd, "early", [...begun, user("quinces"), answer("pears")]);
  save(cwd, "pending", [user("limes"), answer("figs"), user("quinces"), call("1")]);
  save(cwd, "branched", [user("sloes"), ...begun.slice(1), under("e2", user("quinces"))]);
  const original = [user("kiwis"), edit({ path: "src/menu.ts", new: "plums" }), result("c", "ok")];
  save(cwd, "original", [...original, answer("pears")]);
  save(cwd, "copy", [...original, answer("quinces")], { parentSession: "original" });
  const large = result("1", `${"figs ".repeat(20_000)} medlars`);
  save(cwd, "large", [user("mangos"), call("1"), large, answer("done")]);
  // So much that is left to index would be a long update, which reports its progress.
  expect(await importWatched(reverie)).toEqual([]);

  const ask = async () => {
    const pages = [await reverie.search("", { all: true, file: "menu.ts" })];
    for (const query of ["figs pears", "quinces plums", "medlars kiwis sloes", "n529 january"])
      pages.push(await reverie.search(query, { all: true, limit: 20 }));
    return pages;
  };
  const gathered = await ask();
  expect(gathered.map(({ items }) => items.length > 0)).not.toContain(false);
  rmSync(join(home, "index/search"), { recursive: true });
  expect(await ask()).toEqual(gathered);
});

test("a search during an import counts no session twice", async () => {
  const { reverie, cwd, home, gitDir } = workbench();
  const store = new Store({ gitDir });
  const context = { store, projects: new Projects(store, {}), cwd, gatherer: new Gatherer() };
  const importer = new FileImporter(context, { dryRun: false, scratch: cwd }, new Gauge());
  save(cwd, "one", [user("plums"), answer("pears"), user("dates"), answer("figs")]);
  const files = [{ path: join(cwd, "one"), size: 1 }];
  const { gathered, files: results } = await importer.run({ files, isLast: true });

  const { id } = results[0].sessions[0];
  await reverie.sessions.fork(id);
  const before = await reverie.search("plums", { all: true });
  await new SearchIndex(store, join(home, "index")).adopt(gathered[0]);
  expect(before.items).toHaveLength(1);
  expect(await reverie.search("plums", { all: true })).toEqual(before);
  await store.close();
});
