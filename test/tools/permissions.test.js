import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { allowsCommand, deniesCommand, patternFor } from "../../src/agent/permissions/commands.ts";
import { failure } from "../support/library.js";
import { glob, grep, newProject, read, refused, shell, write } from "./support.js";

/** Gives `answers` in order, and then denies. */
function asking(...answers) {
  const asked = [];
  const onPermission = (request) => (asked.push(request), answers.shift() ?? "deny");
  return { asked, options: { permissionMode: "ask", onPermission } };
}
const wentAhead = (results) => results.map((result) => !result.startsWith("ERROR"));

test.each([
  ["ask", [true, false, false], 2],
  ["read-only", [true, false, false], 0],
  ["accept-edits", [true, true, false], 1],
  ["allow-all", [true, true, true], 0],
])("the session's mode %s decides what goes ahead unasked", async (mode, expected, questions) => {
  const { asked, options } = asking();
  const project = await newProject({ f: "x" }, { ...options, permissionMode: undefined });
  await project.session.configure({ permission_mode: mode });
  const results = await project.turn([read("f"), write("g"), shell("touch h")]);
  expect(wentAhead(results)).toEqual(expected);
  expect(["f", "g", "h"].map((name) => existsSync(project.at(name)))).toEqual(expected);
  expect(asked).toHaveLength(questions);
});

test("with nobody to ask, both the model and the caller are told of the refusal", async () => {
  const project = await newProject({}, { permissionMode: undefined });
  expect(await project.turn([shell("touch f")])).toEqual([refused("nobody to ask")]);
  expect(project.world.takeWarnings()).toEqual([expect.stringContaining("touch f")]);
});

test("an answer lasts for a call, for the open session, or until it is revoked", async () => {
  const project = await newProject({}, asking("once", "session", "always").options);
  const calls = [shell("echo once"), shell("echo session"), shell("echo always")];
  expect(wentAhead(await project.turn(calls))).toEqual([true, true, true]);
  expect(wentAhead(await project.turn(calls))).toEqual([false, true, true]);
  await project.reopen();
  expect(wentAhead(await project.turn(calls))).toEqual([false, false, true]);
  expect(project.world.open("other").configuration().grants()).toEqual([]);
  await project.reverie.configuration().revoke(["shell(echo always)"]);
  expect(wentAhead(await project.turn(calls.slice(2)))).toEqual([false]);
});

test("deny beats allow and allow-all, and hides files from every reading tool", async () => {
  const rules = { allow: ["shell", "write"], deny: ["read(.env)", "write(lock/)", "shell(rm)"] };
  const project = await newProject({ "a/.env": "hidden", "a/open": "hid" }, rules);
  symlinkSync("a/.env", project.at("alias"));
  const denied = [read("a/.env"), read("alias"), write("lock/x"), shell("true && rm a/open")];
  denied.push(grep("hid", { path: "a/.env" }));
  expect(await project.turn(denied)).toEqual(denied.map(() => refused("by the rule")));
  expect(await project.turn([grep("hid"), glob("a/*")])).toEqual(["a/open:1:hid", "a/open"]);
});

test("an allow rule covers its own paths, not a link's target, and nothing when read-only", async () => {
  const project = await newProject(
    { "src/f": "" },
    { ...asking().options, allow: ["write(src/**)"] },
  );
  symlinkSync("../elsewhere", project.at("src/link"));
  const results = await project.turn([write("src/a"), write("b"), write("src/link")]);
  expect(wentAhead(results)).toEqual([true, false, false]);
  const readOnly = { permissionMode: "read-only" };
  expect(await project.turn([write("src/c")], readOnly)).toEqual([refused("read-only")]);
});

test("accepting edits does not extend to configuration, by any name", async () => {
  const { asked, options } = asking("always");
  const project = await newProject({}, { ...options, permissionMode: "accept-edits" });
  symlinkSync("settings", project.at(".reverie"));
  const calls = [write(".reverie/x"), write(".reverie/config.toml"), write("settings/config.toml")];
  expect(wentAhead(await project.turn(calls, { allow: ["write"] }))).toEqual([true, false, false]);
  expect(asked.map(({ rule }) => rule)).toEqual([undefined, undefined, undefined]);
});

test("an edit made while the question is open is not overwritten", async () => {
  const project = await newProject({ f: "old" }, { permissionMode: "ask" });
  const onPermission = () => (writeFileSync(project.at("f"), "mine"), "once");
  const [, result] = await project.turn([read("f"), write("f")], { onPermission });
  expect([result, project.textOf("f")]).toEqual([refused("changed meanwhile"), "mine"]);
});

test("an interruption ends a question that is never answered", async () => {
  const controller = new AbortController();
  const onPermission = () => new Promise(() => controller.abort());
  const project = await newProject({}, { permissionMode: "ask", onPermission });
  const turn = project.turn([write("f")], { signal: controller.signal });
  await expect(turn).rejects.toEqual(failure("INTERRUPTED"));
  expect(project.results()).toEqual([refused("interrupted")]);
});

test("a mistyped rule or tool is refused before the turn starts", async () => {
  const project = await newProject();
  for (const deny of [["shel(rm)"], ["read(~/.ssh)"], "shell"])
    await expect(project.turn([], { deny })).rejects.toEqual(failure("INVALID_CONFIG", "deny"));
  const tools = [{ name: "shell", inputSchema: { type: "object" }, run() {} }];
  await expect(project.turn([], { tools })).rejects.toEqual(failure("INVALID_INPUT", "shell"));
  expect(project.session.turns).toBe(0);
});

describe("a caller's own tool", () => {
  const tool = (name, run, more) => ({ name, inputSchema: { type: "object" }, run, ...more });

  test("is asked for and checkpointed, unless it only reads", async () => {
    const { asked, options } = asking("once");
    const project = await newProject({ f: "old" }, { ...options, workspaceTools: false });
    const tools = [
      tool("spoil", ({ to }) => writeFileSync(project.at("f"), to)),
      tool("look", () => ({ sum: 3 }), { readOnly: true }),
      tool("fail", () => Promise.reject(new Error("no luck")), { readOnly: true }),
    ];
    const calls = tools.map(({ name }) => [name, { to: "new" }]);
    expect(await project.turn(calls, { tools })).toEqual([
      "Done.",
      '{"sum":3}',
      refused("no luck"),
    ]);
    expect(asked).toEqual([
      { kind: "tool", tool: "spoil", input: { to: "new" }, rule: "tool(spoil)" },
    ]);
    await project.reverie.rewind(project.session);
    expect(project.textOf("f")).toBe("old");
  });

  test("cannot hold up an interruption by ignoring its signal", async () => {
    const controller = new AbortController();
    const tools = [tool("hang", () => new Promise(() => controller.abort()))];
    const turn = (await newProject()).turn([["hang", {}]], { tools, signal: controller.signal });
    await expect(turn).rejects.toEqual(failure("INTERRUPTED"));
  });
});

describe("a rule for a command", () => {
  test("allows that command, with more arguments only if it ends in *", () => {
    const allowed = ["git log", " git  log -3", `git log --grep='a; $(b)' "c d"`];
    expect(allowed.filter((command) => !allowsCommand("git log *", command))).toEqual([]);
    expect(allowsCommand("git log", "git log -3")).toBe(false);
    expect(allowsCommand("git log *", "git logs")).toBe(false);
    expect(allowsCommand("npm run test:*", "npm run test:unit -- a")).toBe(true);
  });

  test("never allows a chain, a substitution or a redirection that starts with it", () => {
    const tails = ["; b", "&& b", "|| b", "| b", "& b", "\nb", "\rb", "$(b)", "`b`", '"$(b)"'];
    tails.push("> f", "< f", "<(b)", "${x:=b}", "\\'; b \\'", "$'\\''; b #'", "#'\nb\n'", "'");
    expect(tails.filter((tail) => allowsCommand("git log *", `git log ${tail}`))).toEqual([]);
  });

  test("that was granted allows exactly what was shown", () => {
    for (const command of ["ls *", "a && b", "=x"])
      expect(allowsCommand(patternFor(command), command)).toBe(true);
    expect(allowsCommand(patternFor("rm *"), "rm -r other")).toBe(false);
    expect(allowsCommand(patternFor("a && b"), "a && b && c")).toBe(false);
  });

  test("denies it wherever it runs, but not where it is only mentioned", () => {
    const forms = ["a; %", "a|%", "a\n%", 'echo "$(%)"', "`%`", "(%)", "{ %; }", "X='a b' %"];
    forms.push("sudo -u me %", "sh -c '%'", "/usr/bin/% -f", "if %; then a; fi", "2>&1 %>f", "\\%");
    const commands = [...forms.map((form) => form.replace("%", "git push")), "git -C a 'push'"];
    expect(commands.filter((command) => !deniesCommand("git push *", command))).toEqual([]);
    expect(deniesCommand("git push", "echo git push; git status")).toBe(false);
  });
});
