import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const NODE_WARNING = /\(node:\d+\)/;

/** Prints whether the launcher would start from bytecode. It runs in the package's folder. */
const PROBE = `
  const { existsSync, readFileSync } = require("node:fs");
  const source = readFileSync("dist/cli/main.js");
  const saved = "dist/cli/main.js.bytecode";
  const cachedData = existsSync(saved)
    ? require("./dist/bytecode.cjs").unseal(source, readFileSync(saved))
    : undefined;
  new (require("node:vm").Script)(String(source), { cachedData }).cachedDataRejected === false`;

/** Someone with an empty home, who has reverie in `installed` and only `path` to find programs by. */
export class User {
  constructor(folder, path, installed) {
    this.folder = folder;
    this.installed = installed;
    this.env = { PATH: path, HOME: mkdtempSync(join(folder, "home-")) };
  }

  withNode(node) {
    return new User(this.folder, `${dirname(node)}:${this.env.PATH}`, this.installed);
  }

  /** What a program prints. It must succeed, and Node must have no warning for it. */
  run(program, args, options) {
    return this.#spawn(program, args, options).stdout;
  }

  async doEverything() {
    this.converse();
    this.importOnThreads();
    this.importFromSqlite();
    await this.browse();
    assert.deepEqual(this.#json("doctor").problems, []);
  }

  converse() {
    assert.match(this.#json("-s", "first", "run", "Hello from a package").text, /\[demo\]/);
    this.#json("--continue", "run", "And again");
    this.#json("sessions", "fork", "first", "--label", "second");
    assert.match(this.run("reverie", ["sessions", "export", "second"]), /a package.*And again/s);
    assert.match(this.run("reverie", ["--help"]), /^Usage: reverie/);
  }

  /** There is enough of it that both the import and a rebuild of the index start threads. */
  importOnThreads() {
    const logs = join(this.env.HOME, "logs");
    mkdirSync(logs);
    for (const word of ["aardvark", "zeppelin"]) {
      const messages = Array.from({ length: 1000 }, (_, at) => ({
        role: at % 2 ? "assistant" : "user",
        content: `${word} ${at}`,
      }));
      const padded = JSON.stringify(messages).padEnd(5 << 20);
      writeFileSync(join(logs, `${word}.json`), padded);
    }
    const onThread = (name, ...args) => {
      const env = { NODE_DEBUG: "worker" };
      const { stdout, stderr } = this.#spawn("reverie", [name, ...args], { env });
      assert.ok(availableParallelism() < 2 || stderr.includes(`threads/${name}.js`), name);
      return stdout;
    };
    onThread("import", logs);
    rmSync(join(this.env.HOME, ".reverie/index"), { recursive: true });
    assert.match(onThread("search", "zeppelins", "--all"), /zeppelin \d/);
  }

  /** SQLite's WebAssembly is not bundled. */
  importFromSqlite() {
    const { Database } = createRequire(join(this.installed, "package.json"))("node-sqlite3-wasm");
    const path = join(this.env.HOME, "agents.db");
    const database = new Database(path);
    database.exec(`
      CREATE TABLE agent_sessions (session_id, created_at, updated_at);
      CREATE TABLE agent_messages (id INTEGER PRIMARY KEY, session_id, message_data, created_at);
      INSERT INTO agent_sessions VALUES ('one', datetime(), datetime());
      INSERT INTO agent_messages VALUES (1, 'one', '{"role":"user","content":"Hi"}', datetime());`);
    database.close();
    assert.equal(this.#json("import", path).imported.length, 1);
  }

  /** Fetches the page, all that it and its styles name, and the sessions that it would show. */
  async browse() {
    const options = { cwd: this.folder, env: this.env };
    const server = spawn("reverie", ["serve"], options);
    const [ended, complaints] = [once(server, "close"), text(server.stderr)];
    try {
      const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
      const { url, token } = JSON.parse(
        (await lines.next()).value ?? assert.fail(await complaints),
      );
      const get = async (address) => {
        const response = await fetch(address, { headers: { authorization: `Bearer ${token}` } });
        assert.equal(response.status, 200, address);
        return response.text();
      };
      const addresses = new Set([`${url}/`]);
      for (const address of addresses) {
        const body = await get(address);
        if (!/(\/|\.css)$/.test(address)) continue;
        for (const [, link] of body.matchAll(/(?:src="|href="|url\("?)(?!data:|#)([^")]+)/g))
          addresses.add(new URL(link, address).href);
      }
      for (const kind of [".js", ".css", ".woff2"])
        assert.ok([...addresses].join().includes(kind), kind);
      assert.match(await get(`${url}/v1/sessions`), /"label":"second"/);
    } finally {
      server.kill();
      await ended;
    }
    assert.doesNotMatch(await complaints, NODE_WARNING);
  }

  /** `man` finds the pages from the command's place on PATH. It needs the system's programs too. */
  readManPages() {
    const pages = (folder) => readdirSync(folder).sort();
    assert.deepEqual(pages(join(this.folder, "share/man/man1")), pages("man"));
    const env = { PATH: `${this.env.PATH}:/usr/bin:/bin` };
    assert.match(this.run("man", ["reverie"], { env }), /version control/);
    assert.match(this.run("man", ["reverie-sessions"], { env }), /reverie sessions fork/);
  }

  expectBytecode(isUsed) {
    assert.equal(this.run("node", ["-p", PROBE], { cwd: this.installed }), `${isUsed}\n`);
  }

  #json(...args) {
    return JSON.parse(this.run("reverie", ["--json", ...args]));
  }

  #spawn(program, args, { cwd = this.folder, env } = {}) {
    const options = { cwd, env: { ...this.env, ...env }, encoding: "utf8", maxBuffer: 1 << 28 };
    const result = spawnSync(program, args, options);
    const { error = "", status, stdout, stderr } = result;
    assert.equal(status, 0, `${program} ${args.join(" ")}\n${error}${stdout}${stderr}`);
    assert.doesNotMatch(stderr, NODE_WARNING);
    return result;
  }
}
