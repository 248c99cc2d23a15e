// Installs the package outside the checkout, with no compiler on PATH, and uses it as a user would.
//
//   npm run test:package -- [--quick] [--only PART,…] [--node PATH]…
//
// It packs what was last built. The git installs take the last commit, and --quick leaves them out,
// with the adapters' frameworks. Each --node also runs the command that this Node installed.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync } from "node:fs";
import { readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { User } from "./user.js";

const {
  quick,
  only,
  node: otherNodes = [],
} = parseArgs({
  options: {
    quick: { type: "boolean" },
    only: { type: "string" },
    node: { type: "string", multiple: true },
  },
}).values;
const checkout = process.cwd();
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "reverie-package-")));
const MOST_UNPACKED_BYTES = 16 << 20;

function folder(name) {
  mkdirSync(join(scratch, name));
  return join(scratch, name);
}

const tools = folder("tools");
symlinkSync(process.execPath, join(tools, "node"));
// The last three are for git's own scripts.
for (const name of ["npm", "git", "sh", "sed", "basename", "uname"]) {
  const path = execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" });
  symlinkSync(path.trim(), join(tools, name));
}

/** npm keeps the caller's environment and home, which say where the registry is. */
function npm(cwd, ...args) {
  const { status, stdout, stderr } = spawnSync("npm", [...args, "--prefer-offline"], {
    cwd,
    env: { ...process.env, PATH: tools },
    encoding: "utf8",
  });
  assert.equal(status, 0, `npm ${args.join(" ")}\n${stdout}${stderr}`);
  return stdout;
}

function installInProject(name, ...args) {
  const project = folder(name);
  writeFileSync(join(project, "package.json"), '{"type":"module"}');
  npm(project, "install", ...args);
  const modules = join(project, "node_modules");
  return new User(project, `${modules}/.bin:${tools}`, join(modules, "reverie"));
}

function installGlobally(name, ...args) {
  const prefix = folder(name);
  npm(prefix, "install", "--global", "--prefix", prefix, ...args);
  return new User(prefix, `${prefix}/bin:${tools}`, join(prefix, "lib/node_modules/reverie"));
}

function pack() {
  const [{ filename, files, size, unpackedSize }] = JSON.parse(
    npm(checkout, "pack", "--json", "--ignore-scripts", "--pack-destination", scratch),
  );
  const paths = files.map(({ path }) => path);
  assert.ok(paths.includes("dist/licenses.txt"));
  assert.deepEqual(
    paths.filter((path) => /^(src|test|fixtures|bench|torture)\/|\.bytecode$/.test(path)),
    [],
  );
  assert.ok(unpackedSize < MOST_UNPACKED_BYTES, `It unpacks to ${unpackedSize} bytes`);
  console.log(`${paths.length} files, ${size} bytes packed, ${unpackedSize} unpacked`);
  return join(scratch, filename);
}

/** Compiles one of the programs in consumer/ against the installed types, and runs it. */
function compileAndRun(user, name, resolution) {
  cpSync(`test/package/consumer/${name}.ts`, join(user.folder, `${name}.ts`));
  const compilerOptions = {
    strict: true,
    // The frameworks' own types fail under this.
    exactOptionalPropertyTypes: name !== "adapters",
    skipLibCheck: false,
    skipDefaultLibCheck: true,
    target: "es2023",
    module: resolution === "bundler" ? "preserve" : resolution,
    moduleResolution: resolution,
    typeRoots: [join(checkout, "node_modules/@types")],
    types: ["node"],
  };
  const config = { compilerOptions, files: [`${name}.ts`] };
  writeFileSync(join(user.folder, "tsconfig.json"), JSON.stringify(config));
  user.run("node", [join(checkout, "node_modules/typescript/bin/tsc")]);
  assert.equal(user.run("node", [`${name}.js`]), "ok\n");
}

function lockedPeers() {
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  return Object.keys(packages[""].peerDependencies).map(
    (name) => `${name}@${packages[`node_modules/${name}`].version}`,
  );
}

let packed;
const tarball = () => (packed ??= pack());
const commit = () => execFileSync("git", ["rev-parse", "HEAD"], { encoding: "utf8" }).trim();
const gitUrl = () => `git+${pathToFileURL(checkout)}#${commit()}`;

async function useAsCommand(user) {
  user.expectBytecode(true);
  user.readManPages();
  await user.doEverything();
}

const PARTS = {
  async global() {
    const user = installGlobally("global", tarball());
    await useAsCommand(user);
    for (const other of otherNodes.map((node) => user.withNode(node))) {
      other.expectBytecode(false);
      await other.doEverything();
    }
  },
  async "no-scripts"() {
    const user = installInProject("no-scripts", tarball(), "--ignore-scripts");
    user.expectBytecode(false);
    compileAndRun(user, "library", "nodenext");
    if (quick) return user.converse();
    await user.doEverything();
    compileAndRun(user, "library", "bundler");
    npm(user.folder, "rebuild", "reverie");
    user.expectBytecode(true);
  },
  adapters() {
    const user = installInProject("adapters", tarball(), ...lockedPeers());
    for (const resolution of ["nodenext", "bundler"]) compileAndRun(user, "adapters", resolution);
  },
  async git() {
    const user = installInProject("git", gitUrl());
    user.expectBytecode(true);
    await user.doEverything();
    compileAndRun(user, "library", "nodenext");
  },
  async "git-global"() {
    assert.throws(() => installGlobally("refused", gitUrl()), /Run `npm pack GIT_URL`/);
    const packs = folder("packs");
    npm(packs, "pack", gitUrl());
    await useAsCommand(installGlobally("git-global", join(packs, readdirSync(packs)[0])));
  },
};

try {
  for (const name of only?.split(",") ?? (quick ? ["global", "no-scripts"] : Object.keys(PARTS))) {
    assert.ok(Object.hasOwn(PARTS, name), `The parts are ${Object.keys(PARTS).join(", ")}`);
    const start = performance.now();
    await PARTS[name]();
    console.log(`ok ${name} (${((performance.now() - start) / 1000).toFixed(1)} s)`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
