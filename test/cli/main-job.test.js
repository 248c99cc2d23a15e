import { readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { newMachine } from "../support/cli.js";
import { git } from "../support/git.js";

const MARKER = "Turn interrupted; no completed answer was committed.";
const samples = process.env.REVERIE_SAMPLES;

describe.each(["openai", "anthropic"])("with %s", (provider) => {
  test("a person talks, is killed, resumes, forks, exports and remembers", async () => {
    const machine = newMachine();
    const { server, flags } = await machine.serve(provider);
    server.script({ text: "Tabs." }, { text: "Half an ans", hang: true }, { text: "Still tabs." });

    const first = await machine.json([...flags, "run", "Tabs or spaces?"]);
    expect(first).toMatchObject({ text: "Tabs.", reused: false, response_outcome: "text" });
    expect(first.input_tokens).toBeGreaterThan(0);

    const doomed = machine.start(["--continue", "run", "Why?"]);
    await doomed.shows("Half an ans");
    doomed.child.kill("SIGKILL");
    await doomed.done;

    await machine.json(["memory", "add", "The linter is strict"]);
    const resumed = await machine.run(["--resume", first.session, "run", "Sure?"]);
    expect(resumed).toMatchObject({ status: 0, stdout: "Still tabs.\n" });
    const request = JSON.stringify(server.requests.at(-1).body);
    for (const text of ["Tabs.", "Why?", "The linter is strict"]) expect(request).toContain(text);
    expect(request).not.toContain("interrupted");

    const log = await machine.json(["sessions", "log", first.session]);
    expect(log.map(({ prompt, settlement }) => [prompt, settlement])).toEqual([
      ["Sure?", "completed"],
      ["Why?", "interrupted"],
      ["Tabs or spaces?", "completed"],
    ]);
    const exported = await machine.run(["sessions", "export", first.session]);
    expect(exported.stdout).toContain(MARKER);

    const fork = await machine.json(["sessions", "fork", first.session, first.node_id.slice(0, 8)]);
    expect(fork).toMatchObject({ turns: 1, head_node_id: first.node_id });
    await machine.json(["--resume", fork.handle, "run", "And in Go?"]);
    expect(JSON.stringify(server.requests.at(-1).body)).not.toContain("Why?");

    const [revision] = await machine.json(["memory", "history"]);
    const subjects = (ref) => git(machine.gitDir, "log", "--format=%s", ref).split("\n");
    expect(subjects(`sessions/${first.session}`).slice(0, 3)).toEqual(
      log.map(({ prompt }) => prompt),
    );
    expect(
      git(machine.gitDir, "merge-base", `sessions/${first.session}`, `sessions/${fork.id}`),
    ).toBe(first.node_id);
    expect(git(machine.gitDir, "show", revision.revision)).toContain("+The linter is strict");
    expect(git(machine.gitDir, "cat-file", "--batch-all-objects", "--batch")).not.toContain(
      "sk-test",
    );
  });

  (samples ? test : test.skip)("a real pi session is imported and carried on", async () => {
    const machine = newMachine();
    const { server, flags } = await machine.serve(provider);
    const source = join(samples, "pi/pimono-before-compaction.jsonl");
    const { imported } = await machine.json(["import", source]);
    expect(imported).toHaveLength(1);

    const result = await machine.run([...flags, "--resume", imported[0], "run", "Where were we?"]);
    expect(result).toMatchObject({ status: 0, stdout: "ok\n" });
    expect(result.stderr).toContain(`is gone, so it carries on in ${machine.project}`);
    const { summary } = readFileSync(source, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
      .findLast(({ type }) => type === "compaction");
    expect(JSON.stringify(server.requests[0].body)).toContain(JSON.stringify(summary).slice(1, -1));
    expect((await machine.json(["--continue", "run", "Go on"])).session).toBe(imported[0]);
  });
});

test("the product works after git gc, and on a mirror", async () => {
  const machine = newMachine();
  const { session } = await machine.json(["run", "one"]);
  const note = await machine.json(["memory", "add", "Kept"]);
  git(machine.gitDir, "gc", "--prune=now");
  await machine.json(["--continue", "run", "two"]);

  const original = join(machine.root, "original.git");
  renameSync(machine.gitDir, original);
  git(machine.root, "clone", "--mirror", "--no-local", original, machine.gitDir);
  expect((await machine.json(["--continue", "run", "three"])).session).toBe(session);
  expect(await machine.json(["sessions"])).toMatchObject([{ id: session, turns: 3 }]);
  expect(await machine.json(["memory", "list"])).toEqual([note]);
  expect(git(machine.gitDir, "config", "extensions.preciousObjects")).toBe("true");
});

test("listing an empty home creates nothing, and a new home is private", async () => {
  const machine = newMachine();
  for (const command of [["sessions"], ["memory", "history"], ["projects"]]) {
    expect(await machine.json(command)).toEqual([]);
  }
  expect(readdirSync(machine.env.HOME)).toEqual([]);

  await machine.json(["run", "hi"]);
  expect(statSync(machine.home).mode & 0o777).toBe(0o700);
  expect(readdirSync(machine.project)).toEqual([]);
});

test("lists come from LevelDB, and are the same without it", async () => {
  const machine = newMachine();
  for (const prompt of ["one", "two"]) await machine.json(["run", prompt]);
  const listed = await machine.json(["sessions"]);
  expect(readdirSync(join(machine.home, "index/catalog"))).toContain("CURRENT");
  rmSync(join(machine.home, "index"), { recursive: true });
  expect(await machine.json(["sessions"])).toEqual(listed);
});

test("history follows a renamed folder, and `projects link` brings two folders together", async () => {
  const machine = newMachine();
  const { session } = await machine.json(["run", "one"]);
  await machine.json(["memory", "add", "From the first"]);
  const cwd = join(machine.root, "renamed");
  renameSync(machine.project, cwd);
  const resumed = await machine.run(["--continue", "run", "two"], { cwd });
  expect(resumed.stderr).toContain(`carries on in ${cwd}`);

  const other = { cwd: machine.env.HOME };
  await machine.json(["run", "elsewhere"], other);
  await machine.json(["memory", "add", "From the second"], other);
  expect(await machine.json(["sessions"], { cwd })).toMatchObject([{ id: session }]);
  await machine.json(["projects", "link", cwd], other);
  expect(await machine.json(["sessions"], { cwd })).toHaveLength(2);
  expect(await machine.json(["-C", cwd, "memory", "list"], other)).toHaveLength(2);
});
