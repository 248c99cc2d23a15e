import { execFileSync } from "node:child_process";
import { readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { IgnoreRules } from "../../src/workspace/ignore-rules.ts";
import { rawPath, shownPath } from "../../src/workspace/paths.ts";
import { git } from "../support/git.js";
import { scratchFolder } from "../support/scratch.js";
import { writeFiles } from "./scan-support.js";

function repository(files) {
  const root = scratchFolder("ignore");
  git(root, "init");
  return writeFiles(root, files);
}

const empty = (names) => Object.fromEntries(names.map((name) => [name, ""]));

function kept(root, rules = IgnoreRules.forRoot(root), prefix = "") {
  const entries = readdirSync(join(root, shownPath(prefix)), { withFileTypes: true });
  return entries
    .flatMap((entry) => {
      const path = prefix + rawPath(entry.name);
      if (entry.name === ".git" || rules.ignores(path, entry.isDirectory())) return [];
      return entry.isDirectory() ? kept(root, rules.enter(path), `${path}/`) : shownPath(path);
    })
    .sort();
}

function keptByGit(root) {
  const listing = git(root, "ls-files", "-z", "--others", "--exclude-standard");
  return listing.split("\0").filter(Boolean).sort();
}

const FILES = empty([
  ...["a.log", "A.LOG", "keep.log", "top", "#hash", "!bang", "space ", "é", "...", "new\nline"],
  ...["build/out", "build/keep.log", "doc/a/b/c.md", "doc/c.md", "x[1]/build/out"],
  ...["sub/top", "sub/a.log", "sub/build/out", "sub/build/a.log", "sub/deep/build", "sub/é"],
]);

test.each([
  ["negation and letter case", { ".gitignore": "*.log\n!keep.log\n" }],
  ["anchors and folders", { ".gitignore": "/top\nbuild/\ndoc/**/b\n" }],
  ["no way back into an ignored folder", { ".gitignore": "build\n!build/keep.log\n" }],
  ["a deeper file's last word", { ".gitignore": "*.log\n", "sub/.gitignore": "!/a.log\n/top\n" }],
  [
    "a folder that a deeper file lets back in",
    { ".gitignore": "build/\n*.log\n", "sub/.gitignore": "!build/", "x[1]/.gitignore": "!build" },
  ],
  ["a list of what to keep", { ".gitignore": "*\n!*/\n!*.md\n" }],
  ["escapes and odd names", { ".gitignore": "\\#hash\n\\!bang\nspace\\ \ntop  \n...\nnew*\n[\n" }],
  ["bytes rather than characters", { ".gitignore": "/??\n", "sub/.gitignore": "?\n" }],
  ["CRLF and a byte order mark", { ".gitignore": "\ufefftop\r\n*.log\r\né\r" }],
  ["info/exclude", { ".git/info/exclude": "*.log\ntop\n", ".gitignore": "!keep.log\n" }],
])("it agrees with git on %s", (_, rules) => {
  const root = repository({ ...FILES, ...rules });
  expect(kept(root)).toEqual(keptByGit(root));
  expect(kept(root)).not.toEqual(expect.arrayContaining(Object.keys(FILES)));
});

test("a linked worktree has its repository's excludes", () => {
  const main = repository({ ".git/info/exclude": "*.log\n" });
  const root = join(scratchFolder(), "é");
  git(main, "commit", "--allow-empty", "-m", "Start");
  git(main, "worktree", "add", root);
  writeFiles(root, empty(["a.log", "b"]));
  expect([kept(root), keptByGit(root)]).toEqual([["b"], ["b"]]);
});

test("a nested repository has its own rules and not its parent's", () => {
  const root = repository({ ".gitignore": "*.log\n", ...empty(["in/a.log", "in/b", "b"]) });
  git(join(root, "in"), "init");
  writeFiles(root, { "in/.git/info/exclude": "b\n" });
  expect(kept(root)).toEqual([".gitignore", "b", "in/a.log"]);
});

test("an ignore file that is a link, a pipe or huge is not read", () => {
  const huge = `a\n${"#".repeat(1 << 20)}`;
  const files = ["huge/a", "link/a", "pipe/a"];
  const root = repository({ rules: "a\n", "huge/.gitignore": huge, ...empty(files) });
  symlinkSync("../rules", join(root, "link/.gitignore"));
  execFileSync("mkfifo", [join(root, "pipe/.gitignore")]);
  expect(kept(root)).toEqual(expect.arrayContaining(files));
});

test("rules stay as they were read, and their fingerprint follows an outer file", () => {
  const root = repository({ ".gitignore": "a\n", "sub/a": "" });
  const read = () => IgnoreRules.forRoot(root).enter("sub");
  const before = read();
  expect(read().fingerprint).toBe(before.fingerprint);
  writeFileSync(join(root, ".gitignore"), "b\n");
  expect(read().fingerprint).not.toBe(before.fingerprint);
  expect([before.ignores("sub/a", false), read().ignores("sub/a", false)]).toEqual([true, false]);
});
