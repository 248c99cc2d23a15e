import { execFile, execFileSync } from "node:child_process";
import fs, { chmodSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Projects } from "../../src/projects/projects.ts";
import { commitFiles } from "../../src/store/branch.ts";
import { writeJson } from "../../src/store/objects/json.ts";
import { Store } from "../../src/store/store.ts";
import { expectSoundRepository, git } from "../support/git.js";
import { scratchFolder } from "../support/scratch.js";

const APP = "https://example.com/team/app.git";
const OTHER = "https://example.com/team/other.git";
const REGISTRY = "refs/local/projects";

let base, store, projects, warnings;

beforeEach(() => {
  base = scratchFolder("projects");
  warnings = [];
  store = new Store({ gitDir: at("store.git"), onWarning: (warning) => warnings.push(warning) });
  projects = new Projects(store, { userHome: at("home") });
});

afterEach(async () => {
  const { exists } = store;
  await store.close();
  if (exists) expectSoundRepository(store.gitDir);
  // A test that expects a notice takes it.
  expect(warnings).toEqual([]);
});

const at = (name) => join(base, name);
const failure = (code, text = "") =>
  expect.objectContaining({ code, message: expect.stringContaining(text) });
const setRemote = (name, url) => git(at(name), "config", "remote.origin.url", url);
const move = (from, to) => renameSync(at(from), at(to));
const copy = (flag, from, to) => execFileSync("cp", [flag, at(from), at(to)]);
const remove = (name) => rmSync(at(name), { recursive: true });
/** File times advance in ticks of up to 10 ms. */
const nextTick = () => sleep(20);

function folder(name) {
  mkdirSync(at(name), { recursive: true });
  return name;
}

function repository(name, remote) {
  git(at(folder(name)), "init");
  git(at(name), "commit", "--allow-empty", "-m", "start");
  if (remote) setRemote(name, remote);
  return name;
}

function clone(source, name) {
  git(base, "clone", source, name);
  return name;
}

function worktree(main, name) {
  git(at(main), "worktree", "add", "--detach", at(name));
  return name;
}

/** Registers a folder, checking that `locate` agrees before and after, and that once is enough. */
async function visit(name) {
  const foreseen = projects.locate(at(name));
  const workplace = await projects.register(at(name));
  const head = store.ref(REGISTRY);
  expect([foreseen, await projects.register(at(name))]).toEqual([workplace, workplace]);
  expect(store.ref(REGISTRY)).toBe(head);
  return workplace;
}

const projectAt = async (name) => (await visit(name)).project;

function takeNotice(project) {
  const hint = expect.stringContaining(`reverie projects link ${project}`);
  expect(warnings.splice(0)).toEqual([expect.objectContaining({ hint })]);
}

describe("roots", () => {
  test("subfolders and symbolic links lead to the repository, and looking writes nothing", () => {
    const root = projects.locate(at(repository("app")));
    symlinkSync(at(folder("app/src/deep")), at("shortcut"));
    const deep = { ...root, cwd: at("app/src/deep"), subfolder: "src/deep" };
    expect(projects.locate(at("shortcut"))).toEqual(deep);
    expect(root).toMatchObject({ root: at("app"), subfolder: "", name: "app" });
    expect(root.project).toMatch(/^[a-z0-9_]+$/);
    expect(fs.existsSync(store.gitDir)).toBe(false);
  });

  test("a known folder without git takes in its subfolders, but not its repositories", async () => {
    const notes = await projectAt(folder("notes"));
    expect(await projectAt(folder("notes/2024"))).toBe(notes);
    expect(await projectAt(repository("notes/tool"))).not.toBe(notes);
    expect(fs.readdirSync(at("notes"))).toEqual(["2024", "tool"]);
  });

  test("a home, even under git, and a shared temp folder take in nothing", async () => {
    chmodSync(at(folder("temp")), 0o1777);
    for (const parent of [repository("home"), "temp"]) {
      const own = await projectAt(parent);
      expect(await projectAt(folder(`${parent}/idea`))).not.toBe(own);
    }
  });

  test("a known folder keeps its history inside a repository that appears around it", async () => {
    const notes = await projectAt(folder("app/notes"));
    repository("app");
    expect(await projectAt("app/notes")).toBe(notes);
  });

  test("a submodule is its own repository, and its worktrees are its", async () => {
    repository("library");
    const app = at(repository("app"));
    git(app, "-c", "protocol.file.allow=always", "submodule", "add", at("library"), "lib");
    git(at("app/lib"), "remote", "remove", "origin");
    const inner = await visit("app/lib");
    expect(inner.root).toBe(at("app/lib"));
    expect(inner.project).not.toBe(await projectAt("app"));
    expect(await projectAt(worktree("app/lib", "side"))).toBe(inner.project);
  });

  test("a missing folder, or a file, is a clear error", async () => {
    writeFileSync(at("file"), "");
    for (const path of [at("gone"), at("file"), at("file/below")]) {
      expect(() => projects.locate(path)).toThrow(failure("NOT_FOUND", path));
      await expect(projects.register(path)).rejects.toEqual(failure("NOT_FOUND", path));
    }
  });

  test("odd names and broken git files do no harm", async () => {
    const name = folder('git~1 "é"\n\u001b[0m');
    writeFileSync(join(at(name), ".git"), "not a pointer\0");
    expect(await visit(name)).toMatchObject({ root: at(name), name: 'git~1 "é"' });
  });
});

describe("moves", () => {
  test.each([folder, repository])("history follows a renamed %p, not its path", async (make) => {
    const { project, checkout } = await visit(make("old"));
    move("old", "new");
    expect(await projectAt(make("old"))).not.toBe(project);
    takeNotice(project);
    expect(await visit(folder("new/sub"))).toMatchObject({ project, checkout, name: "new" });
    expect(projects.resolve(project).folders).toEqual([at("new")]);
  });

  test("a folder made after another was deleted is new, whatever inode it gets", async () => {
    const first = await projectAt(folder("first"));
    remove("first");
    await nextTick();
    expect(await projectAt(folder("second"))).not.toBe(first);
  });

  test("a repository is followed through copying and deleting, as between disks", async () => {
    const { project, checkout } = await visit(repository("a"));
    for (const [from, to] of ["ab", "bc"]) {
      await nextTick();
      copy("-a", from, to);
      remove(from);
      expect(await visit(to)).toMatchObject({ project, checkout });
    }
  });

  test("an original that turns up takes its history back from a copy", async () => {
    const project = await projectAt(repository("app"));
    await nextTick();
    copy("-a", "app", "twin");
    move("app", "renamed");
    await visit("twin");
    expect(await projectAt("renamed")).toBe(project);
    expect(await projectAt("twin")).not.toBe(project);
  });

  test.each([
    ["is zero", () => 0n],
    ["is really the change time", (stats) => stats.ctimeNs],
  ])("the path is trusted where the birth time %s", async (_, birthtimeOf) => {
    const { statSync } = fs;
    const spy = jest.spyOn(fs, "statSync").mockImplementation((...args) => {
      const stats = statSync(...args);
      return stats && Object.assign(stats, { birthtimeNs: birthtimeOf(stats) });
    });
    try {
      const project = await projectAt(folder("notes"));
      await nextTick();
      expect(await projectAt(folder("notes/sub"))).toBe(project);
      move("notes", "renamed");
      expect(await projectAt("renamed")).not.toBe(project);
    } finally {
      spy.mockRestore();
    }
  });
});

describe("worktrees and clones", () => {
  test("clones of a remote share a project, whose id any machine would choose", async () => {
    const one = await visit(repository("one", "https://me:hunter2@example.com/team/app?t=hunter2"));
    const two = await visit(repository("two", "git@example.com:team/app.git"));
    expect(two).toMatchObject({ project: one.project, name: "app" });
    expect(two.checkout).not.toBe(one.checkout);

    const elsewhere = new Store({ gitDir: at("elsewhere.git") });
    expect(new Projects(elsewhere).locate(at("two")).project).toBe(one.project);
    await elsewhere.close();
    await store.fold();
    const history = git(store.gitDir, "log", "-p", REGISTRY);
    expect(history).toContain("example.com/team/app");
    expect(history).not.toContain("hunter2");
  });

  test("origin counts, else the first remote, however the file is written", async () => {
    const project = await projectAt(repository("app", APP));
    const configs = [
      `[remote "up"]\nurl = ${OTHER}\n[remote "origin"]\r\n\tURL = "${APP}" ; why\r\nurl = x`,
      `[Remote "b"] url=https://example.com/\\\nteam/app # why\n[remote "a"]\nurl = ${OTHER}`,
    ];
    for (const [index, config] of configs.entries()) {
      writeFileSync(at(`${repository(`copy${index}`)}/.git/config`), config);
      expect(await projectAt(`copy${index}`)).toBe(project);
    }
  });

  test("worktrees share their main checkout's project, wherever either has moved", async () => {
    const { project, checkout } = await visit(worktree(repository("main"), "side"));
    worktree("main", "unseen");
    move("side", "aside");
    move("main", "moved");
    expect(await visit("aside")).toMatchObject({ project, checkout });
    expect([await projectAt("moved"), await projectAt("unseen")]).toEqual([project, project]);
    expect(projects.resolve(project).folders).toEqual(["aside", "moved", "unseen"].map(at));
  });

  test("worktrees of a bare repository share a project", async () => {
    git(base, "clone", "--bare", repository("seed"), "bare.git");
    git(at("bare.git"), "remote", "remove", "origin");
    const project = await projectAt(worktree("bare.git", "one"));
    expect(await projectAt(worktree("bare.git", "two"))).toBe(project);
  });

  test("clones of a local checkout share its project, also after it moves", async () => {
    const project = await projectAt(clone(clone(repository("app"), "child"), "grandchild"));
    clone("app", "unseen");
    move("app", "moved");
    for (const name of ["moved", "child", "unseen"]) expect(await projectAt(name)).toBe(project);
  });

  test("checkouts that are each other's remote share a project", async () => {
    setRemote(repository("a"), at(clone("a", "b")));
    expect(await projectAt("a")).toBe(await projectAt("b"));
  });

  test("repositories made from one template share nothing", async () => {
    const ids = [await projectAt(repository("template"))];
    await nextTick();
    copy("-r", "template", "copied");
    copy("-a", "template", "archived");
    setRemote(clone("template", "repointed"), APP);
    git(at(clone("template", "detached")), "remote", "remove", "origin");
    for (const name of ["copied", "archived", "repointed", "detached"]) {
      ids.push(await projectAt(name));
    }
    remove("archived");
    copy("-a", "template", "again");
    ids.push(await projectAt("again"));
    expect(new Set(ids).size).toBe(6);
  });
});

describe("changing remotes", () => {
  test("git init and a first remote keep history, and a clone seen first shares it", async () => {
    const project = await projectAt(folder("app"));
    repository("app", APP);
    expect(await projectAt(repository("clone", APP))).toBe(project);
    expect(await projectAt("app")).toBe(project);
    expect(projects.list()).toMatchObject([{ id: project, remote: "example.com/team/app" }]);
  });

  test("so does a clone of the local bare repository that it was pushed to", async () => {
    const project = await projectAt(repository("app"));
    git(base, "clone", "--bare", "app", "hub.git");
    setRemote("app", "../hub.git");
    expect(await projectAt(clone("hub.git", "clone"))).toBe(project);
  });

  test("a first remote that is another project's keeps history and offers to join", async () => {
    const known = await projectAt(repository("known", APP));
    const own = await projectAt(repository("app"));
    setRemote("app", APP);
    expect(await projectAt("app")).toBe(own);
    takeNotice(known);
    expect((await projects.link(at("app"), known)).merged).toBe(own);
  });

  test("an only checkout carries its project and worktrees to a new remote", async () => {
    const project = await projectAt(worktree(repository("app", APP), "side"));
    setRemote("app", OTHER);
    expect([await projectAt("side"), await projectAt("app")]).toEqual([project, project]);
    expect(await projectAt(repository("new", OTHER))).toBe(project);
    expect(await projectAt(repository("old", APP))).not.toBe(project);
  });

  test("one of several becomes a new project with a notice, and can change back", async () => {
    const project = await projectAt(repository("one", APP));
    await visit(repository("two", APP));
    git(at("two"), "remote", "remove", "origin");
    const apart = await projectAt("two");
    expect(apart).not.toBe(project);
    takeNotice(project);
    setRemote("two", APP);
    expect(await projectAt("two")).toBe(project);
    takeNotice(apart);
  });

  test("a used template pointed at a known remote says where its history is", async () => {
    const known = await projectAt(repository("known", APP));
    const used = await projectAt(repository("app", OTHER));
    setRemote("app", APP);
    expect(await projectAt("app")).toBe(known);
    takeNotice(used);
    expect((await projects.link(at("app"), known)).merged).toBe(used);
    expect(projects.family(await projectAt(repository("fresh", OTHER)))).not.toContain(used);
  });
});

describe("recorded folders", () => {
  test("a folder that appears at a recorded path adopts its project, once", async () => {
    const { project, checkout } = await projects.registerRecorded(at("gone"));
    expect(await projects.registerRecorded(at("gone/src"))).toMatchObject({ project });
    expect(await visit(repository("gone", APP))).toMatchObject({ project, checkout });
    move("gone", "moved");
    expect(await projectAt("moved")).toBe(project);
    expect(await projects.registerRecorded(at("gone/"))).toMatchObject({ project });
    expect(await projectAt(folder("gone"))).not.toBe(project);
  });

  test("it does so even below a folder that has become known since", async () => {
    const { project } = await projects.registerRecorded(at("code/gone"));
    await visit(folder("code"));
    expect(await projectAt(folder("code/gone"))).toBe(project);
  });

  test("a deleted subfolder belongs to the repository that it was in", async () => {
    const { project } = projects.locate(at(repository("app")));
    const recorded = await projects.registerRecorded(at("app/old/src"));
    expect(recorded).toMatchObject({ project, root: at("app"), subfolder: "old/src" });
  });

  test("Windows paths work, and another machine's home takes in nothing", async () => {
    const home = await projects.registerRecorded("C:\\Users\\me");
    const app = await projects.registerRecorded("c:/Users/me/app/");
    expect(app).toMatchObject({ root: "C:\\Users\\me\\app", name: "app" });
    expect(app.project).not.toBe(home.project);
    const deep = await projects.registerRecorded("C:\\Users\\me\\app\\src\\ui");
    expect(deep).toMatchObject({ project: app.project, subfolder: "src/ui" });
  });

  test.each(["", ".", "src", "/a\0b"])("%j is refused", async (path) => {
    await expect(projects.registerRecorded(path)).rejects.toEqual(failure("INVALID_INPUT"));
  });
});

describe("linking", () => {
  test("merges a project left with no checkout, and linking back undoes it", async () => {
    const [a, b, c] = [
      await projectAt(folder("a")),
      await projectAt(folder("b")),
      await projectAt(folder("c")),
    ];
    expect(projects.wouldMerge(at("a"), b)).toBe(a);
    const linked = await projects.link(at("a"), b);
    expect(linked).toEqual({ merged: a, workplace: await visit("a") });
    expect((await projects.link(at("a"), c)).merged).toBeUndefined();
    expect((await projects.link(at("b"), c)).merged).toBe(b);
    expect([projects.current(a), projects.family(a)]).toEqual([c, [c, b, a]]);
    expect(projects.list()).toMatchObject([{ id: c, includes: [b, a] }]);
    expect(projects.resolve(a).name).toBe("a");

    expect((await projects.link(at("a"), a)).merged).toBeUndefined();
    expect([projects.family(a), projects.family(b)]).toEqual([[a], [c, b]]);
  });

  test("a deleted clone does not hold a merge up, and later clones follow it", async () => {
    const target = await projectAt(folder("target"));
    const app = await projectAt(repository("deleted", APP));
    await visit(repository("app", APP));
    remove("deleted");
    expect((await projects.link(at("app"), target)).merged).toBe(app);
    expect(await projectAt(repository("clone", APP))).toBe(target);
  });

  test("the choice beats every later guess, and worktrees follow it", async () => {
    const shared = await projectAt(repository("one", APP));
    await visit(repository("other", OTHER));
    await visit(worktree(repository("two", APP), "side"));
    const { project } = (await projects.link(at("two"), null)).workplace;
    setRemote("two", OTHER);
    move("two", "moved");
    expect([await projectAt("moved"), await projectAt("side")]).toEqual([project, project]);
    expect(await projectAt("one")).toBe(shared);
    expect(project).not.toBe(shared);
  });

  test("a new project starts empty, and frees a subfolder from a folder without git", async () => {
    const code = await projectAt(folder("code"));
    const { workplace } = await projects.link(at(folder("code/idea")), null);
    expect(await visit("code/idea")).toEqual({ ...workplace, root: at("code/idea") });
    expect(await projectAt("code")).toBe(code);
    expect((await projects.link(at("code"), null)).merged).toBeUndefined();
    takeNotice(code);
  });

  test("the caller's own changes commit with it or not at all", async () => {
    const [a, b] = [await projectAt(folder("a")), await projectAt(folder("b"))];
    const refuse = () => {
      throw new Error("no");
    };
    await expect(projects.link(at("a"), b, refuse)).rejects.toThrow("no");
    await expect(projects.link(at("a"), "prj_0")).rejects.toEqual(failure("NOT_FOUND"));
    expect(await projectAt("a")).toBe(a);
    await projects.link(at("a"), b, (draft, merged) => {
      const files = [["merged", writeJson(draft, merged)]];
      commitFiles(draft, "refs/heads/mine", files, { subject: "Merge", time: 0 });
    });
    await store.fold();
    expect(git(store.gitDir, "show", "mine:merged")).toBe(`"${a}"`);
  });
});

test("a project is found by id, prefix, name or folder", async () => {
  const [one, two] = [await projectAt(folder("x/app")), await projectAt(folder("y/app"))];
  const notes = await projectAt(folder("notes"));
  remove("y");
  const selectors = [one, one.slice(0, 14), at(folder("x/app/src")), at("y/app"), "notes"];
  expect(selectors.map((text) => projects.resolve(text).id)).toEqual([one, one, one, two, notes]);
  for (const id of [one, two])
    expect(() => projects.resolve("app")).toThrow(failure("AMBIGUOUS", id));
  for (const selector of ["", "nothing", "\0", at(folder("unknown"))]) {
    expect(() => projects.resolve(selector)).toThrow(failure("NOT_FOUND"));
  }
});

test("30 processes that register at once agree, and none is lost", async () => {
  const contents = `
    import { Projects } from "./src/projects/projects.ts";
    import { Store } from "./src/store/store.ts";
    const store = new Store({ gitDir: process.argv[2] });
    new Projects(store).register(process.argv[3])
      .then(({ project }) => process.stdout.write(project))
      .then(() => store.close());`;
  const root = join(__dirname, "../..");
  const flags = [
    "--bundle",
    "--platform=node",
    "--packages=external",
    `--outfile=${at("run.cjs")}`,
  ];
  execFileSync(join(root, "node_modules/.bin/esbuild"), flags, {
    cwd: root,
    input: contents,
    stdio: "pipe",
  });
  symlinkSync(join(root, "node_modules"), at("node_modules"));

  const names = Array.from({ length: 15 }, (_, index) => repository(`clone${index}`, APP));
  const run = (name) =>
    promisify(execFile)(process.execPath, [at("run.cjs"), store.gitDir, at(name)]);
  const results = await Promise.all([...names, ...names].map(run));
  const [{ id, folders }, ...others] = projects.list();
  expect(results.map(({ stdout }) => stdout)).toEqual(Array(30).fill(id));
  expect({ folders, others }).toEqual({ folders: names.map(at).sort(), others: [] });
});
