import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, newMachine } from "../support/cli.js";

/** An editor that is a shell script, in which `$1` is the file and `reverie` is the command. */
function editor(machine, script) {
  const path = join(machine.root, "editor.sh");
  writeFileSync(path, `reverie() { '${process.execPath}' '${CLI}' "$@"; }\n${script}\n`);
  return { env: { EDITOR: `sh '${path}'`, TMPDIR: machine.root } };
}

test("`memory edit` merges with what changed while the editor was open", async () => {
  const machine = newMachine();
  const { id } = await machine.json(["memory", "add", "a\nb\nc"]);
  const script = `printf 'A\\nb\\nc' | reverie memory edit ${id} -; printf 'a\\nb\\nC' > "$1"`;
  expect((await machine.json(["memory", "edit", id], editor(machine, script))).content).toBe(
    "A\nb\nC",
  );
});

test("a conflicting edit is refused, and its text is kept", async () => {
  const machine = newMachine();
  const { id } = await machine.json(["memory", "add", "a"]);
  const script = `reverie memory edit ${id} theirs; echo mine > "$1"`;
  const { status, hint } = await machine.failure(["memory", "edit", id], editor(machine, script));
  expect(status).toBe(3);
  expect(readFileSync(/kept in (.*\.md)\./.exec(hint)[1], "utf8")).toBe("mine\n");
  expect((await machine.json(["memory", "show", id])).content).toBe("theirs");
  expect(await machine.failure(["memory", "edit", id])).toMatchObject({ status: 2 });
});

test("a change can be seen, blamed and reverted", async () => {
  const machine = newMachine();
  const { id } = await machine.json(["memory", "add", "keep\nold"]);
  await machine.json(["memory", "edit", id, "keep\nnew"]);
  const [edit, add] = (await machine.json(["memory", "history"])).map(({ revision }) =>
    revision.slice(0, 10),
  );
  const printed = async (...args) => (await machine.run(["memory", ...args])).stdout;

  expect(await printed("diff", add)).toBe(`${id} changed project\n keep\n-old\n+new\n`);
  expect(await printed("show", edit)).toContain("-old\n+new\n");
  expect(await printed("show", id, "--at", add)).toContain("\nkeep\nold\n");
  expect(await printed("blame", id)).toMatch(
    new RegExp(`^${add} add .*\\| keep\n${edit} edit .*\\| new\n$`),
  );
  await machine.json(["memory", "revert", edit]);
  expect(await machine.json(["memory", "search", "old"])).toMatchObject([{ id }]);
  expect(await machine.json(["memory", "history", "--kind", "revert"])).toHaveLength(1);
});

test("history draws a merge as git would", async () => {
  const machine = newMachine();
  const cwd = join(machine.root, "second");
  mkdirSync(cwd);
  await machine.json(["memory", "add", "first"]);
  await machine.json(["memory", "add", "second"], { cwd });
  await machine.json(["projects", "link", machine.project], { cwd });

  const { stdout } = await machine.run(["memory", "history"]);
  const graph = stdout
    .trimEnd()
    .split("\n")
    .map((line) => line.slice(0, 3));
  expect(graph).toEqual(["   ", "* \\", "| *", "*  "]);
});

test("an export holds every current note, in either format", async () => {
  const machine = newMachine();
  const notes = [
    await machine.json(["memory", "add", "```\n# x"]),
    await machine.json(["memory", "add", "mine", "--type", "user"]),
  ];
  await machine.json(["memory", "export", "--output", "all.json"]);
  const exported = JSON.parse(readFileSync(join(machine.project, "all.json"), "utf8"));
  expect(exported.notes).toEqual(notes.toReversed());
  expect(await machine.json(["memory", "export"])).toEqual(exported);
  expect((await machine.run(["memory", "export"])).stdout).toContain(
    "````markdown\n```\n# x\n````",
  );
  expect(await machine.json(["memory", "status"])).toMatchObject([
    { scope: "project", notes: 1, revision: exported.revisions.project },
    { scope: "user", notes: 1, branch: "memory/user" },
  ]);
});

test("processes that add and edit at once lose no note and no edit", async () => {
  const machine = newMachine();
  const lines = ["a", "-", "b", "-", "c", "-", "d"];
  const { id } = await machine.json(["memory", "add", lines.join("\n")]);
  await Promise.all(
    ["a", "b", "c", "d"].flatMap((line) => [
      machine.json(["memory", "add", `note ${line}`]),
      machine.json(["memory", "edit", id], { env: { EDITOR: `perl -pi -e s/^${line}/${line}!/` } }),
    ]),
  );
  expect(await machine.json(["memory", "list"])).toHaveLength(5);
  expect((await machine.json(["memory", "show", id])).content).toBe("a!\n-\nb!\n-\nc!\n-\nd!");
});
