import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openReverie } from "../../src/index.ts";
import { answering, call, FINISH, modelOf, text } from "../support/library.js";
import { edit, glob, grep, newProject, putFiles, read, refused, write } from "./support.js";

const UNCHANGED = expect.stringContaining("is unchanged since");

test("files are created, read and edited, and a rewind takes that back", async () => {
  const project = await newProject();
  const calls = [write("a/b.txt", "one two"), edit("a/b.txt", "two", "$& $1"), read("a/b.txt")];
  expect((await project.turn(calls)).at(-1)).toBe("one $& $1");
  await project.reverie.rewind(project.session);
  expect(existsSync(project.at("a"))).toBe(false);
});

test("an edit keeps every other byte, and the file's line ends", async () => {
  const bytes = (middle) => Buffer.from(`\xef\xbb\xbfcaf\xe9\r\n${middle}\r\nend`, "latin1");
  const project = await newProject({ f: bytes("a\r\nb") });
  await project.turn([read("f"), edit("f", "a\nb", "x\ny"), edit("f", "y", "é\nz")]);
  expect(readFileSync(project.at("f"))).toEqual(bytes("x\r\n\xc3\xa9\r\nz"));
});

test("an edit needs exactly one match, unless it is told to replace all", async () => {
  const project = await newProject({ f: "aaa b b" });
  const [, ...results] = await project.turn([
    read("f"),
    edit("f", "aa", "x"),
    edit("f", "c", "x"),
    edit("f", "", "x"),
    edit("f", "b", "x", { replace_all: true }),
  ]);
  expect(results.slice(0, 3)).toEqual(["more than once", "not found", "empty"].map(refused));
  expect(project.textOf("f")).toBe("aaa x x");
});

test("no path or link leads a file tool out of the workspace, or a write into .git", async () => {
  const project = await newProject({ real: "inside" });
  const outside = project.world.folder("app-outside");
  putFiles(outside, { secret: "hidden" });
  symlinkSync(outside, project.at("door"));
  symlinkSync(join(outside, "absent"), project.at("dangling"));
  symlinkSync(".git", project.at("repository"));
  symlinkSync("real", project.at("alias"));

  const escapes = [
    read("../app-outside/secret"),
    read(join(outside, "secret")),
    read("door/secret"),
  ];
  escapes.push(
    write("door/new/file"),
    write("dangling"),
    glob("../*"),
    grep("h", { path: "door" }),
  );
  expect(await project.turn(escapes)).toEqual(escapes.map(() => refused("outside the workspace")));
  const intoGit = [write(".git/hooks/x"), write("repository/x"), write("sub/.GIT/config")];
  expect(await project.turn(intoGit)).toEqual(intoGit.map(() => refused("git's own")));
  expect(await project.turn([grep("hidden")])).toEqual(["No matches."]);

  await project.turn([read("alias"), write("alias", "through")]);
  expect([project.textOf("real"), readlinkSync(project.at("alias"))]).toEqual(["through", "real"]);
});

test("reverie's home is out of reach, even inside the workspace", async () => {
  const { root, world } = await newProject({ "state/config.toml": "# hidden" });
  const reverie = openReverie({ home: join(root, "state"), cwd: root, userHome: world.at(".") });
  const calls = [read("state/config.toml"), write("state/x"), grep("hidden"), glob("**")];
  const model = modelOf(async function* ({ messages }) {
    const made = calls.map(([name, input], at) => call(`c${at}`, input, name));
    yield* [...(messages.length === 1 ? made : [text("Done.")]), FINISH];
  });
  const options = { model, workspaceTools: true, permissionMode: "allow-all" };
  await reverie.run(await reverie.sessions.create(), "Go", options);
  await reverie.close();
  const outputs = model.requests[1].messages.at(-1).content.map(({ output }) => output);
  const ours = expect.stringContaining("reverie's own");
  expect(outputs).toEqual([ours, ours, "No matches.", "No matches."]);
});

test("what cannot be read or written is an error for the model, and the turn goes on", async () => {
  const project = await newProject({ "folder/f": "" });
  execFileSync("mkfifo", [project.at("pipe")]);
  symlinkSync("loop", project.at("loop"));
  const calls = [read("folder"), read("pipe"), read("loop"), read("absent"), read("a\0b")];
  calls.push(write("folder"), write("folder/f/g"), write("x".repeat(300)), read("."));
  expect(await project.turn(calls)).toEqual(calls.map(() => refused("")));
});

test("a long file comes in pieces, and is replaced only once all are read", async () => {
  const project = await newProject({ f: "1\n2\n3\n", wide: "x".repeat(200_000) });
  const results = await project.turn([
    read("f", { limit: 2 }),
    write("f"),
    read("f", { offset: 3 }),
    write("f"),
    read("wide"),
  ]);
  expect(results.slice(0, 4)).toEqual([
    "1\n2\n[Lines 1-2 of 3. Read on with offset 3.]",
    refused("only part"),
    "3\n[Lines 3-3 of 3.]",
    'Replaced "f", 3 bytes.',
  ]);
  expect(results[4].length).toBeLessThan(50_000);
});

test("a file must be read before it is changed, and again once someone else has", async () => {
  const project = await newProject({ f: "old" });
  expect(await project.turn([write("f"), edit("f", "old", "x"), read("f")])).toEqual([
    refused("not read it"),
    refused("not read it"),
    "old",
  ]);
  writeFileSync(project.at("f"), "odd");
  expect(await project.turn([write("f"), read("f")])).toEqual([refused("has changed"), "odd"]);
});

test.each([
  ["a new handle", (project) => project.reopen()],
  ["a rewind", ({ reverie, session }) => reverie.rewind(session)],
  ["a compaction", ({ session }) => session.compact("Summary", 1)],
  [
    "a fork",
    async (project) => {
      project.session = await project.reverie.sessions.resume((await project.session.fork()).id);
    },
  ],
])("reads are remembered from turn to turn, until %s", async (_, forget) => {
  const project = await newProject({ f: "old" });
  await project.turn([read("f")]);
  expect(await project.turn([read("f")])).toEqual([UNCHANGED]);
  await forget(project);
  expect(await project.turn([write("f"), read("f")])).toEqual([refused("not read it"), "old"]);
});

test("a read is repeated in full if the first was partial, and not because the window is small", async () => {
  const project = await newProject({ f: "1\n2\n" }, { contextWindow: 4096 });
  const results = await project.turn([read("f", { limit: 1 }), read("f"), read("f")]);
  expect(results.slice(1)).toEqual(["1\n2\n", UNCHANGED]);
});

test("a Latin-1 file is shown, searched, edited and replaced in its own encoding", async () => {
  const project = await newProject({ f: Buffer.from("café\n", "latin1") });
  const calls = [read("f"), grep("é"), edit("f", "café", "thé"), edit("f", "th", "茶")];
  expect(await project.turn(calls)).toEqual([
    "café\n",
    "f:1:café",
    expect.stringContaining("Edited"),
    refused("not UTF-8"),
  ]);
  expect(readFileSync(project.at("f"), "latin1")).toBe("thé\n");
  await project.turn([write("f", "crème")]);
  expect(readFileSync(project.at("f"), "latin1")).toBe("crème");
});

test("a key in a file is not shown, and what was not shown is not written over", async () => {
  const shellEnvironment = { OPENAI_API_KEY: "sk-test-0123456789" };
  const files = { ".env": "K=sk-test-0123456789", mixed: Buffer.from("c3a9ff", "hex") };
  const project = await newProject(files, { shellEnvironment });
  const shown = await project.turn([read(".env"), grep("K="), read("mixed")]);
  expect(shown).toEqual([
    "K=[redacted:known-secret]",
    ".env:1:K=[redacted:known-secret]",
    "é\ufffd",
  ]);
  const writes = [write(".env", `${shown[0]}\nL=1`), write("mixed", `${shown[2]}!`)];
  expect(await project.turn(writes)).toEqual(writes.map(() => refused("would be lost")));
});

describe("the project's instructions", () => {
  const instructionsOf = async (project, options) => {
    await project.turn([], options);
    return project.model.requests[0].instructions;
  };

  test("are AGENTS.md or else CLAUDE.md, from the root down to the working directory", async () => {
    const files = {
      "AGENTS.md": "Use tabs",
      "CLAUDE.md": "Use spaces",
      "sub/CLAUDE.md": "Be brief",
    };
    const project = await newProject(files, {}, { folder: "app/sub" });
    const instructions = await instructionsOf(project);
    expect(instructions).toMatch(/working directory is \S+app\/sub[^]*Use tabs[^]*Be brief/);
    expect(instructions).not.toContain("Use spaces");
  });

  test.each([
    ["Latin-1", Buffer.from("Évitez ça\r\n", "latin1")],
    ["UTF-16", Buffer.from("\ufeffÉvitez ça\r\n", "utf16le")],
  ])("may be saved as %s", async (_, bytes) => {
    expect(await instructionsOf(await newProject({ "AGENTS.md": bytes }))).toMatch(/\nÉvitez ça$/);
  });

  test("are cut to size, and never come from outside the workspace", async () => {
    const project = await newProject({ "CLAUDE.md": "rule ".repeat(100_000), "../key": "hidden" });
    symlinkSync("../key", project.at("AGENTS.md"));
    const instructions = await instructionsOf(project);
    expect(instructions).not.toContain("hidden");
    expect(instructions.length).toBeLessThan(34_000);
    expect(project.world.takeWarnings()).toEqual([
      expect.stringContaining("outside the workspace"),
      expect.stringContaining("only the first"),
    ]);
  });

  test("and the tools are given only to a caller who asks", async () => {
    const { reverie, session } = await newProject({ "AGENTS.md": "Use tabs" });
    const model = answering("Hi");
    await reverie.run(session, "Go", { model });
    expect(model.requests[0].instructions).not.toContain("Use tabs");
    expect(model.requests[0].tools.map(({ name }) => name)).toEqual(["remember"]);
  });
});
