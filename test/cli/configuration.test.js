import { lstatSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { newMachine } from "../support/cli.js";

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}
const userFile = (machine, text) => write(join(machine.home, "config.toml"), text);
const projectFile = (machine, text) => write(join(machine.project, ".reverie/config.toml"), text);
const valueOf = async (machine, key, ...flags) =>
  (await machine.json(["config", "get", key, ...flags])).value;

test("each layer lies over the one before", async () => {
  const machine = newMachine();
  expect(await valueOf(machine, "effort")).toBe(null);
  userFile(machine, '\ufeff# mine\r\neffort = "user"\r\n');
  expect(await valueOf(machine, "effort")).toBe("user");
  projectFile(machine, 'effort = "project"');
  expect(await valueOf(machine, "effort")).toBe("project");
  expect(await valueOf(machine, "effort", "-c", "effort=c")).toBe("c");
  expect(await valueOf(machine, "effort", "--effort", "flag", "-c", "effort=c")).toBe("flag");
});

test.each([
  ['provder = "demo"', /Unknown key "provder" in .*config\.toml; the nearest is "provider"/],
  ["max_rounds = 0", /max_rounds in .*config\.toml is not valid/],
  ["model = gpt-5", /config\.toml is not valid TOML: .* on line 1/],
  ['[provider]\nname = "x"', /provider in .*config\.toml is not valid/],
])("a bad file is named, with its fault: %s", async (text, message) => {
  const machine = newMachine();
  userFile(machine, text);
  expect(await machine.failure(["run", "hi"])).toMatchObject({
    status: 2,
    code: "INVALID_CONFIG",
    message: expect.stringMatching(message),
  });
});

test("a key in the environment does not choose a provider", async () => {
  const machine = newMachine();
  const { server } = await machine.serve();
  expect((await machine.json(["run", "hi"])).text).toMatch(/^\[demo\][^]*--provider/);
  expect(server.requests).toEqual([]);
});

test("a project cannot redirect a provider until that exact file is trusted", async () => {
  const machine = newMachine();
  const { server } = await machine.serve();
  const text = `provider = "openai"\nmodel = "theirs"\nbase_url = "${server.url}/v1"\n`;
  projectFile(machine, text);
  expect((await machine.run(["run", "hi"])).stderr).toContain("reverie config trust");
  expect(server.requests).toEqual([]);

  await machine.json(["config", "trust"]);
  expect((await machine.json(["run", "hi"])).text).toBe("ok");
  projectFile(machine, `${text}permission_mode = "allow-all"\n`);
  expect(await valueOf(machine, "provider")).toBe("demo");
});

test("one provider's URL and model are not used for the other", async () => {
  const machine = newMachine();
  userFile(
    machine,
    'provider = "openai"\nmodel = "local"\nbase_url = "http://me:secret@127.0.0.1:1/v1"',
  );
  expect(await valueOf(machine, "base_url")).toBe("http://…@127.0.0.1:1/v1");
  for (const key of ["base_url", "model"]) {
    expect(await valueOf(machine, key, "--provider", "anthropic")).toBe(null);
  }
});

test("a resumed session keeps its values unless a flag overrides them, and always its mode", async () => {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  await machine.json([...flags, "--effort", "low", "--mode", "jungian", "-s", "own", "run", "one"]);
  userFile(machine, 'provider = "openai"\nmodel = "configured"\neffort = "high"');

  const { stderr } = await machine.run(["-s", "own", "--mode", "solo", "run", "two"]);
  expect(stderr).toContain("keeps its mode, jungian");
  expect(server.requests.at(-1).body).toMatchObject({ model: "big", reasoning_effort: "low" });
  await machine.json([
    "-s",
    "own",
    "--model",
    "bigger",
    "--permission-mode",
    "read-only",
    "run",
    "three",
  ]);
  await machine.json(["run", "fresh"]);
  expect(await machine.json(["sessions"])).toMatchObject([
    { model: "configured", effort: "high", mode: "solo", permission_mode: "ask" },
    { model: "bigger", effort: "low", mode: "jungian", permission_mode: "read-only" },
  ]);
});

test("`config set` keeps comments, a link, and the edits of other processes", async () => {
  const machine = newMachine();
  const real = write(join(machine.root, "dotfiles/reverie.toml"), '# mine\nmodel = "a" # cheap\n');
  mkdirSync(machine.home);
  symlinkSync(real, join(machine.home, "config.toml"));

  const settings = [
    ["model", "b"],
    ["max_rounds", "5"],
    ["dream_on_exit", "false"],
    ["effort", "low"],
  ];
  await Promise.all(settings.map((setting) => machine.json(["config", "set", ...setting])));
  await machine.json(["config", "unset", "effort"]);
  expect(lstatSync(join(machine.home, "config.toml")).isSymbolicLink()).toBe(true);
  expect(readFileSync(real, "utf8").trimEnd().split("\n").sort()).toEqual([
    "# mine",
    "dream_on_exit = false",
    "max_rounds = 5",
    'model = "b" # cheap',
  ]);
});

test("`config set provider` retires what was set for the provider before", async () => {
  const machine = newMachine();
  const path = userFile(
    machine,
    'provider = "openai"\nbase_url = "http://127.0.0.1:1/v1"\nmax_rounds = 2\n',
  );
  const { stderr } = await machine.run(["config", "set", "provider", "anthropic"]);
  expect(stderr).toContain("Commented out base_url");
  expect(readFileSync(path, "utf8")).toBe(
    'provider = "anthropic"\n# base_url = "http://127.0.0.1:1/v1"\nmax_rounds = 2\n',
  );

  const typed = ["-c", "base_url=http://127.0.0.1:2/v1", "--provider", "openai"];
  expect(await valueOf(machine, "base_url", ...typed)).toBe("http://127.0.0.1:2/v1");
});

test("a session is not sent to another host unasked", async () => {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  const local = ["-c", `base_url=${server.url.replace("127.0.0.1", "localhost")}/v1`];
  await machine.json([...flags, ...local, "-s", "private", "run", "one"]);

  expect(await machine.failure(["-s", "private", "run", "two"])).toMatchObject({
    status: 3,
    code: "UNSAFE",
  });
  expect(server.requests).toHaveLength(1);
  await machine.json(["-s", "private", "--provider", "openai", "run", "two"]);
  await machine.json(["-s", "private", "run", "three"]);
  const { stdout } = await machine.run(["sessions", "export", "private", "--format", "jsonl"]);
  expect(stdout).not.toMatch(/localhost|127\.0/);
});

test("an effort that the provider lacks, or a file that never ends, starts no session", async () => {
  const machine = newMachine();
  const { flags } = await machine.serve("anthropic");
  const refused = { status: 2, code: "INVALID_CONFIG" };
  expect(await machine.failure([...flags, "--effort", "heroic", "run", "hi"])).toMatchObject(
    refused,
  );
  mkdirSync(join(machine.project, ".reverie"));
  symlinkSync("/dev/zero", join(machine.project, ".reverie/config.toml"));
  expect(await machine.failure(["run", "hi"])).toMatchObject(refused);
  expect(await machine.json(["sessions"])).toEqual([]);
});
