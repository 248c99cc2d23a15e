import { existsSync, mkdirSync, renameSync, rmSync, symlinkSync, truncateSync } from "node:fs";
import { openReverie } from "../../src/index.ts";
import { git } from "../support/git.js";
import { failure, newWorld } from "../support/library.js";
import { edit, newProject, putFiles, read, shell, until, write } from "../tools/support.js";
import { conflictAt, FOLDER, promptsOf, treeOf, turnOf } from "./support.js";

const OVER_THE_LIMIT = (32 << 20) + 1;

async function newApp(files) {
  const project = await newProject(files);
  const { reverie, root } = project;
  return Object.assign(project, {
    tree: () => treeOf(root),
    put: (files) => putFiles(root, files),
    run: (...calls) => turnOf(reverie, project.session, calls),
    rewind: (options) => reverie.rewind(project.session, options),
    redo: (options) => reverie.redo(project.session, options),
  });
}

describe("what is not saved", () => {
  test.each([
    ["the home folder", ({ at }) => at(""), "too wide"],
    ["the root", () => "/", "too wide"],
    ["reverie's home", ({ home }) => home, "reverie's own"],
    ["the store", ({ gitDir }) => `${gitDir}/objects`, "reverie's own"],
  ])("%s is not scanned, as is said then and at a rewind", async (_, folderOf, words) => {
    const world = newWorld();
    const reverie = world.open();
    await reverie.sessions.create();
    const session = await reverie.sessions.create({ cwd: folderOf(world) });
    await turnOf(reverie, session, [shell("true")]);
    const told = world.takeWarnings();
    expect(told).toEqual([expect.stringContaining(words)]);
    expect((await reverie.rewind(session)).unprotected).toEqual(told);
    await world.close();
    expect(world.git("for-each-ref", "refs/workspaces")).toBe("");
  });

  test("a file tool is covered even in the home folder", async () => {
    const world = newWorld();
    const reverie = world.open("");
    const session = await reverie.sessions.create();
    await turnOf(reverie, session, [write("note")]);
    expect((await reverie.rewind(session)).deleted).toEqual(["note"]);
    expect(existsSync(world.at("note"))).toBe(false);
  });

  test("a store inside the workspace is neither taken in nor written to", async () => {
    const root = newWorld().folder("app");
    const reverie = openReverie({ home: `${root}/data/home`, cwd: root });
    const session = await reverie.sessions.create();
    await turnOf(reverie, session, [shell("touch a data/home/b"), write("data/home/c")]);
    expect(await reverie.rewind(session)).toMatchObject({ restored: [], deleted: ["a"] });
    expect(["b", "c"].filter((name) => existsSync(`${root}/data/home/${name}`))).toEqual(["b"]);
    await reverie.close();
  });

  test("a large file is named and left alone", async () => {
    const app = await newApp({ big: "" });
    truncateSync(app.at("big"), OVER_THE_LIMIT);
    await app.run(shell("echo more >> big; touch small"));
    const told = app.world.takeWarnings();
    expect(told).toEqual([expect.stringMatching(/changed files over 32 MiB.*: big/)]);
    expect(await app.rewind()).toMatchObject({ deleted: ["small"], unprotected: told });
    expect(existsSync(app.at("big"))).toBe(true);
  });

  test("a file that a command made too large comes back once it is moved away", async () => {
    const app = await newApp({ notes: "precious" });
    await app.run(shell(`echo junk > notes; truncate -s ${OVER_THE_LIMIT} notes`));
    app.world.takeWarnings();
    await expect(app.rewind({ force: true })).rejects.toEqual(failure("CONFLICT", "over 32 MiB"));
    rmSync(app.at("notes"));
    await app.rewind();
    expect(app.tree()).toEqual({ notes: "precious" });
  });

  test("a command's changes to ignored files are named, and those files stay", async () => {
    const app = await newApp({ ".gitignore": "*.log\n", "old.log": "old" });
    await app.run(shell("echo new > old.log; mkdir out; touch out/a out/a.log"));
    const told = app.world.takeWarnings();
    expect(told).toEqual([expect.stringMatching(/changed ignored.*old.log, out\/a.log/)]);
    expect(await app.rewind()).toMatchObject({ deleted: ["out/a"], unprotected: told });
    expect(app.tree()).toMatchObject({ "old.log": "new\n", "out/a.log": "" });
  });

  test("a command that changes the ignore rules makes no file look new or gone", async () => {
    const app = await newApp({ ".gitignore": "data\n.env\n", "data/x": "x", ".env": "e", a: "a" });
    const before = app.tree();
    const node = await app.run(shell("echo a > .gitignore; echo changed > a"));
    await app.run(shell("true"));
    app.world.takeWarnings();
    const report = await app.rewind({ node });
    expect(report).toMatchObject({ restored: [".gitignore", "a"], deleted: [] });
    expect(app.tree()).toEqual(before);
  });

  test("what a file tool writes is covered even if it is ignored", async () => {
    const app = await newApp({ ".gitignore": ".env\nout\n", ".env": "A=1" });
    const before = app.tree();
    await app.run(read(".env"), edit(".env", "1", "2"), write("out/deep/new"));
    expect(await app.rewind()).toMatchObject({ restored: [".env"], deleted: ["out/deep/new"] });
    expect(app.tree()).toEqual(before);
  });

  test("files in a nested repository go back, and no .git is touched", async () => {
    const app = await newApp({ "lib/a": "a", "lib/inner/b": "b" });
    for (const folder of ["lib", "lib/inner"]) git(app.at(folder), "init");
    const before = treeOf(app.root, { skip: [] });
    await app.run(shell("echo 2 > lib/a; rm lib/inner/b; touch lib/c"), write("lib/.git/x"));
    expect((await app.rewind()).restored).toEqual(["lib/a", "lib/inner/b"]);
    expect(treeOf(app.root, { skip: [] })).toEqual(before);
  });

  test("not even force removes a repository that stands where a file was", async () => {
    const app = await newApp({ a: "a" });
    await app.run(shell("rm a; mkdir -p a/b"));
    git(app.at("a/b"), "init");
    const before = app.tree();
    await expect(app.rewind({ force: true })).rejects.toEqual(failure("CONFLICT", "a/b/.git"));
    expect(app.tree()).toEqual(before);
  });
});

describe("links", () => {
  test("a folder that has become a link to elsewhere is not followed", async () => {
    const app = await newApp({ "d/old": "old" });
    await app.run(shell("echo same > d/old; echo same > d/new"));
    const outside = app.world.at("outside");
    renameSync(app.at("d"), outside);
    symlinkSync(outside, app.at("d"));

    await expect(app.rewind()).rejects.toMatchObject(conflictAt("d", "d/old"));
    await app.rewind({ force: true });
    expect(app.tree()).toEqual({ d: FOLDER, "d/old": "old" });
    await app.redo();
    expect(app.tree()).toEqual({ d: `link ${outside}` });
    expect(treeOf(outside)).toEqual({ old: "same\n", new: "same\n" });
  });

  test("nor is the workspace's own folder", async () => {
    const app = await newApp();
    await app.run(write("a"));
    const outside = app.world.folder("outside");
    putFiles(outside, { a: "new" });
    rmSync(app.root, { recursive: true });
    symlinkSync(outside, app.root);
    await expect(app.rewind({ force: true })).rejects.toEqual(failure("UNSAFE", "link"));
    expect(treeOf(outside)).toEqual({ a: "new" });
  });
});

describe("a person's edits", () => {
  test("from before the turn, or to other paths, are kept", async () => {
    const app = await newApp({ a: "1" });
    await app.run(shell("printf 2 > a"));
    app.put({ a: "mine" });
    await app.run(shell("printf 3 > a; mkdir d; touch d/x"));
    app.put({ b: "also mine", "d/y": "and this" });
    await app.rewind();
    expect(app.tree()).toEqual({ a: "mine", b: "also mine", d: FOLDER, "d/y": "and this" });
  });

  test("from after it stop everything, until force saves them for a redo", async () => {
    const app = await newApp({ a: "1" });
    await app.run(shell("printf 2 > a; printf 2 > b"));
    app.put({ a: "mine" });
    await expect(app.rewind()).rejects.toMatchObject(conflictAt("a"));
    expect([app.tree(), promptsOf(app.session)]).toEqual([{ a: "mine", b: "2" }, ["Go"]]);

    await app.rewind({ force: true });
    expect(app.tree()).toEqual({ a: "1" });
    await app.redo();
    expect(app.tree()).toEqual({ a: "mine", b: "2" });
    await expect(app.rewind()).rejects.toMatchObject(conflictAt("a"));
  });

  test("from between two of the session's are a conflict", async () => {
    const app = await newApp({ a: "1" });
    const node = await app.run(shell("printf 2 >> a"));
    app.put({ a: "12 mine" });
    await app.run(shell("printf 3 >> a"));
    await expect(app.rewind({ node })).rejects.toMatchObject(conflictAt("a"));
    await app.rewind();
    await expect(app.rewind({ node })).rejects.toMatchObject(conflictAt("a"));
  });

  test("to a file that has been rewound already are kept by a further rewind", async () => {
    const app = await newApp({ a: "1", b: "1" });
    const node = await app.run(write("c"));
    await app.run(shell("printf 2 > a; printf 2 > b"));
    await app.rewind();
    app.put({ a: "mine", b: "mine" });
    await app.run(shell("printf 3 > b"));
    await app.rewind({ node });
    expect(app.tree()).toEqual({ a: "mine", b: "mine" });
  });

  test("deep in a folder that must become a file again are conflicts", async () => {
    const app = await newApp({ a: "file" });
    const node = await app.run(shell("rm a; mkdir -p a/b"));
    app.put({ "a/b/mine": "mine", "a/edited": "mine" });
    await app.run(shell("echo more >> a/edited"));
    const before = app.tree();
    await expect(app.rewind({ node })).rejects.toMatchObject(conflictAt("a/b/mine", "a/edited"));
    await app.rewind({ node, force: true });
    expect(app.tree()).toEqual({ a: "file" });
    await app.redo();
    expect(app.tree()).toEqual(before);
  });

  test("that force overwrote can still be read after a new turn", async () => {
    const app = await newApp();
    await app.run(write("a"));
    app.put({ a: "mine" });
    await app.rewind({ force: true });
    await app.run();
    const [{ kind, changes }] = (await app.reverie.checkpoints(app.session.id)).items;
    expect([kind, String(app.reverie.contentOf(changes[0].before))]).toEqual(["rewind", "mine"]);
  });
});

describe("another session's edits", () => {
  /** Starts a command, and gives the function that has it do `last` and end. */
  async function startCommand({ reverie, world }, session, last = "true") {
    const gate = world.at(session.id);
    const waiting = `mkdir ${gate}; until [ -e ${gate}/go ]; do sleep 0.01; done; ${last}`;
    const turn = turnOf(reverie, session, [shell(waiting)]);
    await until(() => existsSync(gate));
    return () => {
      mkdirSync(`${gate}/go`);
      return turn;
    };
  }

  test("are kept, or are a conflict where both wrote", async () => {
    const app = await newApp();
    const other = await app.reverie.sessions.create();
    await app.run(write("ours"), write("both"));
    await turnOf(app.reverie, other, [shell("touch theirs; echo more >> both")]);
    await expect(app.rewind()).rejects.toMatchObject(conflictAt("both"));
    await app.rewind({ force: true });
    expect(app.tree()).toEqual({ theirs: "" });
  });

  test("by a file tool during a command are not put down to that command", async () => {
    const app = await newApp();
    const finish = await startCommand(app, app.session, "touch ours");
    await turnOf(app.reverie, await app.reverie.sessions.create(), [write("d/theirs")]);
    await finish();
    await app.rewind();
    expect(app.tree()).toEqual({ d: FOLDER, "d/theirs": "new" });
  });

  test("by a command during a command are conflicts for both, whichever ends first", async () => {
    const app = await newApp({ "d/x": "" });
    const other = await app.reverie.sessions.create();
    const finishOurs = await startCommand(app, app.session);
    const done = app.world.at("done");
    const theirs = turnOf(app.reverie, other, [
      shell(`rm -r d; touch d ${done}; while [ -e ${done} ]; do sleep 0.01; done`),
    ]);
    await until(() => existsSync(done));
    await finishOurs();
    rmSync(done);
    await theirs;
    await expect(app.rewind()).rejects.toMatchObject(conflictAt("d", "d/x"));
    await expect(app.reverie.rewind(other)).rejects.toMatchObject(conflictAt("d", "d/x"));
  });
});

test.each(["repository", "folder"])("a rewind follows a %s that was renamed", async (kind) => {
  const world = newWorld();
  putFiles(world[kind]("app"), { a: "1" });
  const first = world.open();
  const session = await first.sessions.create();
  await turnOf(first, session, [shell("echo 2 > a; touch b")]);
  await world.close();
  renameSync(world.at("app"), world.at("renamed"));

  const second = world.open("renamed");
  await second.rewind(await second.sessions.resume(session.id));
  expect(treeOf(world.at("renamed"))).toEqual({ a: "1" });
  expect(existsSync(world.at("app"))).toBe(false);
});

test("a workspace that a command removed comes back into an empty folder", async () => {
  const app = await newApp({ a: "1", "d/b": "2" });
  const before = app.tree();
  await app.run(shell(`rm -rf ${app.root}`));
  expect(app.world.takeWarnings()).toEqual([expect.stringContaining("git's own files")]);
  await expect(app.rewind()).rejects.toEqual(failure("UNSAFE", "is gone"));
  mkdirSync(app.root);
  await app.rewind();
  expect(app.tree()).toEqual(before);
});

test("in a worktree, tools and rewinds leave the main checkout alone", async () => {
  const { reverie, root, tree } = await newApp({ "src/a": "1" });
  git(root, "add", ".");
  git(root, "commit", "-m", "First");
  const before = tree();
  const session = await reverie.sessions.create({ cwd: `${root}/src`, worktree: true });
  await turnOf(reverie, session, [shell("echo 2 > a"), write("b")]);
  expect([treeOf(session.place.cwd), tree()]).toEqual([{ a: "2\n", b: "new" }, before]);

  expect(await reverie.rewind(session)).toMatchObject({ restored: ["src/a"], deleted: ["src/b"] });
  expect(git(session.place.cwd, "status", "--porcelain")).toBe("");
  expect(tree()).toEqual(before);
});
