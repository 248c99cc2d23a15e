import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { ReverieError, unlessMissing } from "../../base/errors.ts";
import { layoutOf } from "../../store/layout.ts";
import type { Address } from "./address.ts";
import type { Connection, Reach } from "./connection.ts";
import { readRewrites, routesOf } from "./rewriting.ts";

const MAKE_ONE = "Make a repository for it with `git init --bare PATH`.";

/** Nothing is sent until a service is opened. `gitDir` is this home's store. */
export async function connect(address: Address, gitDir: string, reach: Reach): Promise<Connection> {
  const { fetch, push } = routesOf(address, await readRewrites(reach));
  const down = await connectTo(fetch, gitDir, reach);
  if (push === fetch) return down;
  const up = await connectTo(push, gitDir, reach);
  return {
    name: address.text,
    open: (service) => (service === "git-receive-pack" ? up : down).open(service),
    quoted: (text) => up.quoted(down.quoted(text)),
  };
}

async function connectTo(address: Address, gitDir: string, reach: Reach): Promise<Connection> {
  if (address.kind === "http")
    return new (await import("./http.ts")).HttpConnection(address.text, address.login, reach);
  if (address.kind === "local") checkBare(address.text, gitDir);
  return (await import("./pipes.ts")).pipedConnection(address, reach);
}

function checkBare(path: string, gitDir: string): void {
  const refusal = (what: string) =>
    new ReverieError("UNSAFE", `${path} is ${what}.`, { hint: MAKE_ONE });
  const real = unlessMissing(() => realpathSync(path));
  if (path === gitDir || (real && real === unlessMissing(() => realpathSync(gitDir))))
    throw refusal("this home's own store");
  // Git can neither see what a journal holds nor take its lock.
  if (existsSync(layoutOf(path).journal)) throw refusal("the working store of another home");
  const config = unlessMissing(() => readFileSync(join(path, "config"), "utf8")) ?? "";
  if (existsSync(join(path, ".git")) || /^\s*bare\s*=\s*false\s*$/im.test(config))
    throw refusal("a checkout, not a bare repository");
  if (!["HEAD", "objects"].every((name) => existsSync(join(path, name))))
    throw new ReverieError("NOT_FOUND", `There is no git repository at ${path}.`, {
      hint: MAKE_ONE,
    });
}
