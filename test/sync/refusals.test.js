import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseAddress } from "../../src/sync/wire/address.ts";
import { git } from "../support/git.js";
import { failure, idleSession } from "../support/library.js";
import { ENV, newHome, newRemote, PASSWORD, script, serve } from "./support.js";

test.each([
  "--upload-pack=x",
  "ext::sh -c x",
  "ssh://-oProxyCommand=x/repo",
  "host.invalid:--help",
  "a;b@host.invalid:repo",
  "git://host.invalid/repo",
  "https://host.invalid/repo?token=s3cret",
  "https://ann:s3cret/x@host.invalid/repo",
  "https://ann:12/s3cret@host.invalid/repo",
  "https:/ann:s3cret@host.invalid/repo",
  "ssh://ann:s3cret@host.invalid/repo",
  "ann:s3cret@host.invalid:repo",
  "one\ntwo",
  "",
])("%j is no remote, and is not repeated", (typed) => {
  expect(() => parseAddress(typed, "/")).toThrow(failure("INVALID_INPUT"));
  expect(() => parseAddress(typed, "/")).not.toThrow(/s3cret/);
});

test.each([
  ["https://ann:pw@Host.invalid/a.git/", { text: "https://host.invalid/a.git" }],
  ["ssh://git@[::1]:2222/~/a.git", { host: "git@::1", port: "2222", path: "~/a.git" }],
  ["file:///a%20b.git", { kind: "local", text: "/a b.git" }],
  ["./a:b", { kind: "local", text: "/work/a:b" }],
])("%s is understood", (typed, address) => {
  expect(parseAddress(typed, "/work")).toMatchObject(address);
});

test("nothing but an empty repository or a store is used", async () => {
  const [remote, home, other] = [await newRemote(), newHome(), newHome()];
  for (const { reverie } of [home, other]) await idleSession(reverie);
  const refuses = (address, code, words) =>
    expect(home.sync({ ...remote, address })).rejects.toEqual(failure(code, words));
  const code = home.world.at("app");
  await refuses(home.world.gitDir, "UNSAFE", "own store");
  await refuses(other.world.gitDir, "UNSAFE", "another home");
  await refuses(code, "UNSAFE", "checkout");
  await refuses(join(code, ".git"), "UNSAFE", "checkout");
  await refuses(join(remote.root, "nothing"), "NOT_FOUND", "no git repository");

  const publish = (...refs) => {
    git(code, "add", ".");
    git(code, "commit", "--allow-empty", "-m", "code");
    git(code, "push", remote.path, ...refs);
  };
  publish("HEAD:refs/heads/main");
  await refuses(remote.path, "UNSAFE", '"main" and no meta');
  publish("HEAD:refs/heads/meta");
  await refuses(remote.path, "UNSAFE", '"main"');
  publish(":refs/heads/main");
  await refuses(remote.path, "UNSAFE", "no format");
  writeFileSync(join(code, "format.json"), '{"format":2,"store":"reverie"}\n');
  publish("HEAD:refs/heads/meta");
  await refuses(remote.path, "STORE_TOO_NEW", remote.path);

  expect(Object.keys(remote.branches())).toEqual(["meta"]);
  expect(await home.reverie.store.remotes()).toEqual([]);
  expect(await home.contents()).not.toContain('"format":2');
});

test("a login comes from the URL, the environment or git's helper, and is kept nowhere", async () => {
  const [remote, home] = [await newRemote("http"), newHome()];
  await idleSession(home.reverie);
  const elsewhere = { REVERIE_GIT_CREDENTIALS: "http://ann:other@127.0.0.1:1", PATH: remote.root };
  await expect(home.sync(remote, { env: elsewhere })).rejects.toEqual(
    failure("REMOTE", "needs credentials"),
  );
  expect(remote.server.requests).toMatchObject([{ authorization: undefined }]);
  const wrong = { address: remote.address.replace("//", "//ann:wrong@") };
  await expect(home.sync(wrong)).rejects.toEqual(failure("REMOTE", "refused the credentials"));

  const report = await home.sync({ address: remote.withLogin });
  const calls = join(remote.root, "calls");
  const body = `touch ${calls}-$1; printf 'username=ann\\npassword=${PASSWORD}\\n'`;
  const helper = script(join(remote.root, "helper"), body);
  git(remote.root, "config", "--file", ".gitconfig", "credential.helper", helper);
  await home.sync({ env: { ...ENV, HOME: remote.root } });
  expect(["get", "store"].map((verb) => existsSync(`${calls}-${verb}`))).toEqual([true, false]);
  expect(JSON.stringify(report) + (await home.contents())).not.toMatch(/plum|ann:/);

  remote.server.intercept = ({ headers }, response) =>
    response
      .writeHead(500, { "content-type": "text/plain" })
      .end(`bad ${PASSWORD} in ${headers.authorization}`);
  await expect(home.sync({ address: remote.withLogin })).rejects.toEqual(
    failure("REMOTE", "HTTP 500: bad *** in Basic ***"),
  );
});

test("a redirect is followed only within the origin", async () => {
  const [remote, home] = [await newRemote("http"), newHome()];
  await idleSession(home.reverie);
  const other = await serve(remote.root);
  const redirectTo = (base) => {
    remote.server.intercept = ({ url }, response) =>
      url.startsWith("/old/") && response.writeHead(301, { location: base + url.slice(4) }).end();
    return home.sync({ address: remote.withLogin.replace("history.git", "old") });
  };
  await expect(redirectTo(`${other.url}/history.git`)).rejects.toEqual(
    failure("REMOTE", `another origin, ${other.url}/history.git`),
  );
  expect(other.requests).toEqual([]);
  await expect(redirectTo("/old")).rejects.toEqual(failure("REMOTE", "keeps redirecting"));
  await expect(redirectTo("/none")).rejects.toEqual(failure("NOT_FOUND", "404"));
  await redirectTo("/history.git");
  expect(await home.branches()).toEqual(remote.branches());
});

test("a fetch that is dropped, stalls, is garbled or is stopped leaves nothing, and is run again", async () => {
  const [remote, one, two] = [await newRemote("http"), newHome(), newHome()];
  await idleSession(one.reverie, {}, "the-only-copy");
  await one.sync(remote);
  const stop = new AbortController();
  const mishaps = [
    ["REMOTE", "dropped", (response, start) => response.write(start, () => response.destroy())],
    ["REMOTE", "ended early", (response, start) => response.end(start)],
    ["REMOTE", "stopped answering", (response, start) => response.write(start)],
    ["REMOTE", "stopped answering", () => {}],
    ["DAMAGED", "What came from", (response, start) => response.end(`${start}0000`)],
    ["REMOTE", "protocol", (response) => response.end("<html>")],
    ["INTERRUPTED", "stopped", (response, start) => response.write(start, () => stop.abort())],
  ];
  for (const [code, words, mishap] of mishaps) {
    remote.server.intercept = ({ method }, response) =>
      method === "POST" && (mishap(response, "0008NAK\n0009\u0001PACK"), true);
    const patienceMs = words === "stopped answering" ? 700 : undefined;
    await expect(two.sync(remote, { patienceMs, signal: stop.signal })).rejects.toEqual(
      failure(code, words),
    );
    const scratch = join(two.world.gitDir, "reverie/tmp");
    const files = readdirSync(scratch, { recursive: true, withFileTypes: true });
    expect(files.filter((entry) => entry.isFile())).toEqual([]);
  }
  remote.server.intercept = () => false;
  await two.sync(remote);
  expect(await two.contents()).toContain("the-only-copy");
});

test("what goes wrong with ssh is explained", async () => {
  const [remote, home] = [await newRemote("ssh"), newHome()];
  const fails = (env, words, options) =>
    expect(home.sync(remote, { env: { ...ENV, ...env }, ...options })).rejects.toEqual(
      failure("REMOTE", words),
    );
  const ssh = (body) => ({ GIT_SSH: script(join(remote.root, "ssh"), body) });
  await fails(ssh("echo denied at https://a:b@x >&2; exit 255"), "denied at https://x");
  await fails(ssh("echo Welcome; exec cat >/dev/null"), "protocol");
  await fails(ssh("exec sleep 5"), "stopped answering", { patienceMs: 200 });
  await fails({ GIT_SSH: join(remote.root, "absent") }, "not found");
});
