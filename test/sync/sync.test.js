import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { git } from "../support/git.js";
import { failure, idleSession, idsOf, said } from "../support/library.js";
import { contentsOf, newHome, newRemote, script, serve } from "./support.js";

test.each(["local", "http", "ssh"])("history goes both ways over %s", async (kind) => {
  const [remote, one, two] = [await newRemote(kind), newHome(), newHome()];
  const id = await idleSession(one.reverie, {}, "first ".repeat(500));
  await one.reverie.memory.add("Deploy on Tuesdays");
  expect((await one.sync(remote)).pushed.branches).toContain(`sessions/${id}`);

  expect((await two.sync(remote)).fetched.branches).toContain(`sessions/${id}`);
  expect(idsOf(await two.reverie.sessions.list())).toEqual([id]);
  await two.say(id, "second");
  await two.sync(remote);
  const { fetched } = await one.sync(remote);
  expect(fetched.branches).toContain(`sessions/${id}`);
  expect(fetched.bytes).toBeLessThan(2500);

  expect(await one.branches()).toEqual(remote.branches());
  expect(await two.branches()).toEqual(remote.branches());
  expect(remote.git("for-each-ref", "--format=%(refname)")).not.toMatch(/refs\/(?!heads)/);
  expect(await one.sync(remote)).toMatchObject({ fetched: { bytes: 0 }, pushed: { bytes: 0 } });
  if (kind !== "ssh") return;
  expect(readFileSync(join(remote.root, "ssh-arguments"), "utf8")).toMatch(
    /^-i\nkey\nann@history.invalid\ngit-upload-pack '/,
  );
});

test("the first push asks once, and a dry run changes nothing", async () => {
  const [remote, home] = [await newRemote(), newHome()];
  await idleSession(home.reverie);
  await home.reverie.memory.add("I like tea", { type: "user" });
  const leaving = { sessions: 1, user_memory: true, projects: [{ name: "app" }] };
  expect(await home.sync(remote, { dryRun: true })).toMatchObject({ leaving });
  expect(await home.reverie.store.remotes()).toEqual([]);

  await expect(home.sync(remote, { confirm: undefined })).rejects.toMatchObject({
    code: "BLOCKED",
    details: { leaving },
  });
  expect(remote.branches()).toEqual({});
  expect(await home.reverie.store.remotes()).toEqual([]);
  await home.sync(remote);
  await idleSession(home.reverie);
  await home.sync({ env: remote.env }, { confirm: undefined });
  expect(await home.branches()).toEqual(remote.branches());

  await home.reverie.store.forgetRemote(remote.path);
  await expect(home.sync({})).rejects.toEqual(failure("USAGE", "No remote"));
});

test("a turn in progress stays here", async () => {
  const [remote, home] = [await newRemote(), newHome()];
  const session = await home.reverie.sessions.create();
  await session.record("settled", [said("yes")]);
  await session.submit("still-thinking");
  await home.sync(remote);
  expect(contentsOf(remote.path)).toContain("settled");
  expect(contentsOf(remote.path)).not.toContain("still-thinking");
});

test("a rewound or emptied remote costs nothing, and is filled again", async () => {
  const [remote, home] = [await newRemote(), newHome()];
  const id = await idleSession(home.reverie);
  await home.say(id, "more");
  await home.sync(remote);
  const branches = await home.branches();

  remote.git("update-ref", `refs/heads/sessions/${id}`, `sessions/${id}~1`);
  expect((await home.sync(remote)).pushed.branches).toEqual([`sessions/${id}`]);
  rmSync(remote.path, { recursive: true });
  git(remote.root, "init", "--bare", remote.path);
  await home.sync(remote);
  expect([await home.branches(), remote.branches()]).toEqual([branches, branches]);
});

test("a pusher that loses a race merges and tries again", async () => {
  const [remote, one, two] = [await newRemote("http"), newHome(), newHome()];
  await one.reverie.memory.add("from one");
  await two.reverie.memory.add("from two");
  remote.server.intercept = async ({ url, method }) => {
    if (method !== "POST" || !url.endsWith("receive-pack")) return;
    remote.server.intercept = () => false;
    await two.sync(remote);
  };
  await one.sync(remote);
  await two.sync(remote);
  expect(await one.branches()).toEqual(await two.branches());
  expect(await one.contents()).toContain("from two");
});

test("large pushes are split, by branch and within one, and a 413 splits them further", async () => {
  const [remote, home] = [await newRemote("http"), newHome()];
  const noise = () => randomBytes(35_000).toString("hex");
  const id = await idleSession(home.reverie);
  for (let turn = 0; turn < 5; turn++) await home.say(id, noise());
  await idleSession(home.reverie, {}, noise());
  const sizes = [];
  remote.server.intercept = (request, response) => {
    const size = Number(request.headers["content-length"] ?? 0);
    if (size) sizes.push(size);
    if (size > 100_000) request.resume().on("end", () => response.writeHead(413).end());
    return size > 100_000;
  };
  await home.sync(remote, { pushBytes: 200_000 });
  expect(Math.max(...sizes)).toBeLessThan(201_000);
  expect(Math.max(...sizes)).toBeGreaterThan(100_000);
  expect(await home.branches()).toEqual(remote.branches());

  await home.say(id, noise() + noise() + noise());
  await expect(home.sync(remote)).rejects.toEqual(failure("TOO_LARGE", "413"));
});

test("a hook's refusal is quoted, and moves no branch", async () => {
  const [remote, home] = [await newRemote(), newHome()];
  await idleSession(home.reverie);
  mkdirSync(join(remote.path, "hooks"));
  const hook = `case $1 in *sessions*) printf 'over \\033[2Jquota\\n'; exit 1; esac`;
  script(join(remote.path, "hooks/update"), hook);
  await expect(home.sync(remote)).rejects.toMatchObject({
    code: "REMOTE",
    message: expect.stringMatching(/^[ -~]*hook declined[ -~]*quota[ -~]*$/),
  });
  expect(remote.branches()).toEqual({});
});

test("one remote that fails does not stop the others", async () => {
  const [gone, sound, home] = [await newRemote(), await newRemote(), newHome()];
  for (const remote of [gone, sound]) await home.sync(remote);
  gone.isDamaged = true;
  rmSync(gone.path, { recursive: true });
  await idleSession(home.reverie);
  await expect(home.sync({ env: sound.env })).rejects.toMatchObject({
    code: "NOT_FOUND",
    details: { synced: [{ remote: sound.path }] },
  });
  expect(await home.branches()).toEqual(sound.branches());
});

test("a second sync waits for the first", async () => {
  const [remote, home] = [await newRemote(), newHome()];
  await idleSession(home.reverie);
  const reports = await Promise.all([home.sync(remote), home.sync(remote)]);
  expect(reports.map(({ pushed }) => pushed.bytes > 0).sort()).toEqual([false, true]);
  expect(reports.flatMap(({ fetched }) => fetched.branches)).toEqual([]);
});

test("a shared remote gets one project, and never a whole store", async () => {
  const [remote, ann, bob] = [await newRemote(), newHome(), newHome()];
  const id = await idleSession(ann.reverie);
  await ann.reverie.memory.add("private-taste", { type: "user" });
  await idleSession(ann.world.open("diary"), {}, "private-diary");
  await ann.sync(remote, { projects: ["app"] });
  await ann.sync(remote);
  await ann.sync({ env: remote.env });

  await bob.reverie.memory.add("private-habit", { type: "user" });
  await expect(bob.sync(remote)).rejects.toEqual(failure("UNSAFE", "share projects"));
  await bob.sync(remote, { projects: ["."] });
  expect(idsOf(await bob.reverie.sessions.list())).toEqual([id]);
  const wider = ann.sync(remote, { projects: ["app", "diary"], confirm: undefined });
  await expect(wider).rejects.toEqual(failure("BLOCKED"));
  await ann.sync({ env: remote.env });
  expect(contentsOf(remote.path)).not.toContain("private-");
});

test("git's insteadOf and pushInsteadOf apply, and the address is remembered as typed", async () => {
  const [remote, home, other] = [await newRemote(), newHome(), newHome()];
  const server = await serve(remote.root);
  const config = join(remote.root, "gitconfig");
  const rules = [
    `[url "${remote.root}/wrong/"]\ninsteadOf = ${server.url}/`,
    `[url "${server.url}/"]\ninsteadOf = ${server.url}/alias/`,
    `[url "${remote.root}/"]\npushInsteadOf = ${server.url}/alias/`,
  ];
  writeFileSync(config, rules.join("\n"));
  const address = `${server.url}/alias/history.git`;
  const alias = { address, env: { ...remote.env, GIT_CONFIG_GLOBAL: config } };
  const id = await idleSession(home.reverie);
  expect((await home.sync(alias)).remote).toBe(address);
  expect((await other.sync(alias)).merge.added).toContain(`sessions/${id}`);
  expect(JSON.stringify(server.requests)).not.toMatch(/receive-pack|alias/);
});

test("a sync that fails after merging still reports the merge, and private remotes go first", async () => {
  const [own, team, a, b] = [await newRemote(), await newRemote(), newHome(), newHome()];
  for (const home of [a, b]) await (await home.reverie.tasks()).add("one each");
  await a.sync(team, { projects: ["."] });
  await a.sync(own);
  const { details } = await b.sync(own, { confirm: () => false }).catch((error) => error);
  expect(details.synced[0].merge.renumbered_tasks).toMatchObject([{ from: 1, to: 2 }]);
  const reports = await a.reverie.store.sync({ env: own.env });
  expect(reports.map(({ remote }) => remote)).toEqual([own.address, team.address]);
});
