import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { importBundle } from "../../src/config/bundle/import.ts";
import { openReverie } from "../../src/index.ts";
import { newMachine, openTerminal } from "../support/cli.js";
import { putFiles } from "../tools/support.js";

const configOf = ({ home }) => readFileSync(join(home, "config.toml"), "utf8");

async function exported(config, ...notes) {
  const from = newMachine();
  from.env.OPENAI_API_KEY = "a-secret-0123456789";
  putFiles(from.home, { "config.toml": config });
  for (const note of notes) await from.json(["memory", "add", note]);
  const file = join(from.root, "bundle.json");
  await from.json(["config", "export", file]);
  return { file, to: newMachine() };
}

test("dotted names edit tables in place, and comments stay", async () => {
  const machine = newMachine();
  putFiles(machine.home, {
    "config.toml":
      '# top\n\n[prices."gpt-4.1"]\ninput = 2 # list\noutput = 8\n\n[[hooks.Stop]]\ncommand = "true"\n',
  });
  await machine.json(["config", "set", "effort", "low"]);
  await machine.json(["config", "set", "prices.gpt-4.1.input", "2.5"]);
  await machine.json(["config", "unset", "hooks.Stop"]);
  await machine.json(["config", "set", "keys.newline", "ctrl+j"]);
  expect(configOf(machine)).toBe(
    'effort = "low"\n# top\n\n[prices."gpt-4.1"]\ninput = 2.5 # list\noutput = 8\n\n[keys]\nnewline = "ctrl+j"\n',
  );
  expect((await machine.json(["config", "get", "prices.gpt-4.1.input"])).value).toBe(2.5);
  expect((await machine.failure(["config", "set", "prices.new.input", "1"])).message).toContain(
    "prices.new.output",
  );
});

test("a bundle holds no key, and brings hooks only with consent", async () => {
  const config = 'base_url = "http://me:pw@127.0.0.1:1/v1?k=q"\n[[hooks.Stop]]\ncommand = "true"\n';
  const { file, to } = await exported(config, "Use tabs", "It is a-secret-0123456789");
  expect(readFileSync(file, "utf8")).not.toMatch(/pw@|k=q|a-secret/);
  expect((await to.json(["config", "import", file, "--dry-run"])).needs_consent).toHaveLength(2);
  expect((await to.failure(["config", "import", file])).status).toBe(3);
  expect(existsSync(to.home)).toBe(false);

  putFiles(to.home, { "config.toml": "# mine\n" });
  const { backup, notes } = await to.json(["config", "import", file, "--yes"]);
  // The second note lost its key when it was stored, so it may travel.
  expect([readFileSync(backup, "utf8"), notes.added.length]).toEqual(["# mine\n", 2]);
  expect(configOf(to)).toMatch(/^# mine\nbase_url[^]*hooks\.Stop/);
  expect(await to.json(["config", "import", file])).toMatchObject({
    settings: [],
    notes: { added: [] },
    backup: null,
  });
});

test("importing again neither undoes a change made here nor brings back what was forgotten", async () => {
  const { file, to } = await exported("", "One", "Two");
  const [changed, forgotten] = (await to.json(["config", "import", file])).notes.added;
  await to.json(["memory", "pin", changed]);
  await to.json(["memory", "forget", forgotten]);
  writeFileSync(file, readFileSync(file, "utf8").replace(/"(One|Two)"/g, '"$1 more"'));
  const { notes } = await to.json(["config", "import", file]);
  expect([notes.added, notes.updated, notes.kept.length]).toEqual([[], [], 2]);
});

test("at a terminal, the hook is shown before consent is asked", async () => {
  const { file, to } = await exported('[[hooks.Stop]]\r\ncommand = """\r\na\r\nb"""\r\n');
  const terminal = openTerminal(to, ["config", "import", file]);
  await terminal.shows('hook on Stop: "a\\nb"');
  await terminal.shows("Import the bundle?");
  terminal.child.kill("SIGKILL");
  await terminal.done;
  expect(existsSync(to.home)).toBe(false);
});

test("if the store fails, the configuration file is put back", async () => {
  const { file, to } = await exported('effort = "low"\n', "One");
  await to.json(["memory", "add", "Mine"]);
  putFiles(to.home, { "config.toml": "# mine\n" });
  const reverie = openReverie({ home: to.home, cwd: to.project });
  const { site } = reverie.memory;
  site.register = async () => site.project();
  site.store.transact = () => Promise.reject(new Error("No room"));
  await expect(importBundle(site, join(to.home, "config.toml"), file, {})).rejects.toThrow(
    "No room",
  );
  await reverie.close();
  expect([configOf(to), readdirSync(to.home).join()]).toEqual([
    "# mine\n",
    expect.not.stringContaining(".bak"),
  ]);
});

test("one bad note keeps all of a bundle out", async () => {
  const { file, to } = await exported('effort = "low"\n', "One");
  writeFileSync(file, readFileSync(file, "utf8").replace("note_", "../"));
  expect(await to.failure(["config", "import", file])).toMatchObject({
    status: 2,
    message: expect.stringContaining("notes.0.id"),
  });
  expect(existsSync(to.home)).toBe(false);
});

test("a bundle whose key bindings clash with yours changes nothing", async () => {
  const { file, to } = await exported('keys.undo = "ctrl+g"\n', "One");
  putFiles(to.home, { "config.toml": 'keys.yank = "ctrl+g"\n' });
  expect((await to.failure(["config", "import", file, "--yes"])).code).toBe("INVALID_CONFIG");
  expect([configOf(to), await to.json(["memory", "list"])]).toEqual(['keys.yank = "ctrl+g"\n', []]);
});

test("rules, grants and enabled skills each need consent", async () => {
  const { file, to } = await exported('allow = ["shell(ls)"]\n', "One");
  const bundle = JSON.parse(readFileSync(file, "utf8"));
  const notes = [{ ...bundle.notes[0], type: "skill", name: "deploy", enabled: true }];
  const nothing = { ...bundle, settings: {}, notes: [] };
  for (const part of [{ settings: bundle.settings }, { grants: ["shell(ls)"] }, { notes }]) {
    writeFileSync(file, JSON.stringify({ ...nothing, ...part }));
    expect((await to.failure(["config", "import", file])).status).toBe(3);
  }
  expect(existsSync(to.home)).toBe(false);
});
