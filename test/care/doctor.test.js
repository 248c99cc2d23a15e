import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runDoctor } from "../../src/care/doctor/doctor.ts";
import { doctor } from "../../src/index.ts";
import { nodeDisk } from "../../src/store/disk/node-disk.ts";
import { secondOpinion } from "../../src/store/salvage/second-reader.ts";
import { newMachine } from "../support/cli.js";
import { failure, idleSession, said } from "../support/library.js";
import { scratchFolder } from "../support/scratch.js";
import { fill, newWard, seeded, wardAt } from "./ward.js";

const CHUNK = "log/00/00/00.jsonl";
const ROUNDS = 4;
const flip =
  (at, bit = 0) =>
  (bytes) =>
    bytes.fill(bytes[at] ^ (1 << bit), at, at + 1);
const packOf = (ward) => ward.files().find((path) => path.endsWith(".pack"));
const contents = (ward) => ward.files(ward.home).map((path) => [path, readFileSync(path, "hex")]);
const eventsIn = (ward, id) =>
  ward.using(async ({ sessions }) => [...(await sessions.read(id)).events()]);

/** A store whose writer died, so that all of it is in the journal. */
async function unfolded() {
  const live = wardAt(scratchFolder("ward"));
  const made = await live.using(async (reverie) => {
    const made = await fill(reverie);
    const open = await reverie.sessions.open(made.other);
    await open.submit("still waiting");
    return { ...made, ward: live.copy() };
  });
  return { ...made, journal: (ward) => join(ward.gitDir, "reverie/journal") };
}

test("a sound store passes, read twice, and an absent one is not created", async () => {
  const { ward } = await newWard();
  const report = await ward.using((reverie) => reverie.store.doctor({ full: true, repair: true }));
  expect(report).toMatchObject({ ok: true, problems: [], repair: null, checked: { sessions: 3 } });
  expect(report.checked.read_twice).toBe(report.checked.objects);
  const home = join(scratchFolder("none"), "home");
  expect([(await doctor({ home, repair: true })).ok, existsSync(home)]).toEqual([true, false]);
});

test("isomorphic-git reads the pack's own bytes", async () => {
  const { ward, nodes } = await newWard();
  const path = packOf(ward).replace(/\.pack$/, "");
  expect(await secondOpinion(nodeDisk, path, nodes)).toBeUndefined();
  ward.change(packOf(ward), flip(100));
  expect(await secondOpinion(nodeDisk, path, nodes)).toMatch(/cannot read/);
});

test("a check names the sessions and seqs that are hurt, and changes nothing", async () => {
  const { ward, main, nodes } = await newWard();
  await ward.using(({ sessions }) => sessions.list());
  await ward.lose(`${nodes[2]}:${CHUNK}`);
  const before = contents(ward);
  expect(await doctor({ home: ward.home })).toMatchObject({
    ok: false,
    problems: [{ area: "session", session: { id: main, label: "main", seqs: [[11, 15]] } }],
  });
  expect(contents(ward)).toEqual(before);
});

test("a check beside a writer that folds raises no alarm", async () => {
  const { ward } = await newWard();
  let isDone = false;
  const writing = (async () => {
    for (let count = 0; count < 10 && !isDone; count++) await ward.using(idleSession);
  })();
  try {
    for (let round = 0; round < 3; round++)
      expect((await doctor({ home: ward.home })).problems).toEqual([]);
  } finally {
    isDone = true;
    await writing;
  }
});

test("objects in the middle of a history are rebuilt to the same ids", async () => {
  const { ward: sound, nodes } = await newWard();
  const memory = sound.refs().match(/refs\/heads\/memory\S+/)[0];
  for (const revisions of [
    [`${nodes[0]}:${CHUNK}`, `${nodes[1]}:${CHUNK}`, `${nodes[2]}:session.json`],
    [nodes[1], `${nodes[2]}^{tree}`, `${nodes[3]}:log/00`],
    [nodes[3], "meta", `${memory}~1^{tree}`],
  ]) {
    const ward = sound.copy();
    await ward.lose(...revisions);
    expect((await ward.repair()).problems).not.toEqual([]);
    expect(ward.refs()).toBe(sound.refs());
  }
});

test("what is lost for good leaves a marker, and the session goes on", async () => {
  const { ward, main, fork, nodes } = await newWard();
  const before = await eventsIn(ward, main);
  const payload = ward.git("ls-tree", "-r", "--object-only", nodes[1], "blobs");
  await ward.lose(`${nodes[3]}:${CHUNK}`, payload);
  const { repair } = await ward.repair();
  expect(repair.remedies).toContainEqual({
    ref: `refs/heads/sessions/${main}`,
    outcome: "rewritten",
    losses: ["a payload at seq 8", "seq 16 to 20"],
  });
  const after = await eventsIn(ward, main);
  expect(after.slice(0, 7)).toEqual(before.slice(0, 7));
  expect(after[7].content).toMatchObject([{ id: "c2", output: expect.stringContaining("Lost") }]);
  expect(after.slice(15)).toMatchObject([
    { seq: 16, kind: "damage" },
    { seq: 20, settlement: "interrupted" },
  ]);
  expect(await eventsIn(ward, fork)).toEqual(after.slice(0, 10));
  await ward.using(async ({ sessions }) =>
    (await sessions.open(main)).record("more", [said("yes")]),
  );
  expect((await doctor({ home: ward.home })).ok).toBe(true);
});

test("a session with no state left keeps its events", async () => {
  const { ward, other } = await newWard();
  const ref = `sessions/${other}`;
  await ward.lose(
    ...ward
      .git("rev-list", ref)
      .split("\n")
      .map((oid) => `${oid}:session.json`),
  );
  await ward.repair();
  expect(JSON.stringify(await eventsIn(ward, other))).toContain("a separate answer");
  await ward.using(async ({ sessions }) =>
    (await sessions.open(other)).record("more", [said("yes")]),
  );
});

test("a mirror or a bundle supplies what cannot be rebuilt", async () => {
  const { ward: sound, nodes } = await newWard();
  const bundle = join(sound.home, "all.bundle");
  sound.git("bundle", "create", bundle, "--all");
  for (const from of [sound.home, bundle]) {
    const ward = sound.copy();
    await ward.lose(`${nodes[3]}:${CHUNK}`);
    await expect(ward.repair({ from: [join(sound.home, "..")] })).rejects.toEqual(
      failure("INVALID_INPUT"),
    );
    await ward.repair({ from: [from] });
    expect(ward.refs()).toBe(sound.refs());
  }
});

test("files that say where things are come back as they were", async () => {
  const { ward: sound, main } = await newWard();
  const at = (ward, name) => join(ward.gitDir, name);
  for (const hurt of [
    (ward) => rmSync(packOf(ward).replace(/pack$/, "idx")),
    (ward) => ["HEAD", "config"].forEach((name) => rmSync(at(ward, name))),
    (ward) => writeFileSync(at(ward, `refs/heads/sessions/${main}`), ""),
    (ward) => ward.git("update-ref", "-d", `refs/heads/sessions/${main}`),
    (ward) => rmSync(at(ward, "packed-refs")),
    (ward) =>
      ward.change(at(ward, "packed-refs"), (bytes) =>
        bytes.toString().replace(`sessions/${main}`, "ses??"),
      ),
  ]) {
    const ward = sound.copy();
    ward.git("pack-refs", "--all");
    nodeDisk.stat(at(ward, "refs/heads/sessions")) ??
      nodeDisk.makeFolder(at(ward, "refs/heads/sessions"));
    hurt(ward);
    expect((await ward.repair()).problems).not.toEqual([]);
    expect(ward.refs()).toBe(sound.refs());
  }
});

test("a journal with a hole gives up the records after it", async () => {
  const { ward, main, other, journal } = await unfolded();
  ward.change(journal(ward), (bytes) => {
    const at = bytes.indexOf("question 3");
    return bytes.fill(7, 0, 20).fill(7, at, at + 8);
  });
  const damaged = readFileSync(journal(ward));
  expect(() => ward.open()).toThrow(
    expect.objectContaining({ hint: expect.stringContaining("reverie doctor") }),
  );
  const { repair } = await ward.repair();
  expect(repair.set_aside.map((path) => readFileSync(path))).toContainEqual(damaged);
  expect(JSON.stringify(await eventsIn(ward, main))).toContain("answer 4");
  expect(JSON.stringify(await eventsIn(ward, other))).toContain("still waiting");
});

describe.each([
  ["packed", newWard],
  ["journalled", unfolded],
])("seeded damage all over a %s store", (_, make) => {
  const victims = (ward) => ward.files().filter((path) => !/locks|claims/.test(path));
  const pick = (ward, random) => {
    const files = victims(ward).map((path) => [
      path,
      readFileSync(path).findLastIndex(Boolean) + 1,
    ]);
    // Half of the damage goes to the file that holds the objects.
    return random(2) ? files[random(files.length)] : files.sort((a, b) => b[1] - a[1])[0];
  };

  test("one flipped bit costs nothing", async () => {
    const { ward: sound, other } = await make();
    const reference = sound.copy();
    await reference.using((reverie) => reverie.memory.add("Folds the journal", { type: "user" }));
    // Reading `other` settles its turn in progress, if it has one, at a time of its own.
    const sessions = (ward) =>
      ward
        .refs()
        .match(/^refs\/heads\/(sessions|state|memory\/prj).*/gm)
        .filter((line) => !line.includes(other));
    const random = seeded(1);
    for (let round = 0; round < ROUNDS; round++) {
      const ward = sound.copy();
      const [path, size] = pick(ward, random);
      const [at, bit] = [random(size), random(8)];
      ward.change(path, flip(at, bit));
      const what = `${path} ${at} ${bit}`;
      await ward
        .repair()
        .catch((error) =>
          Promise.reject(Object.assign(error, { message: `${what}: ${error.message}` })),
        );
      await ward.using((reverie) => reverie.memory.add("Folds the journal", { type: "user" }));
      expect([what, sessions(ward)]).toEqual([what, sessions(reference)]);
    }
  });

  test("after a truncation or a run of garbage, the store is sound and stays as it is", async () => {
    const { ward: sound } = await make();
    const random = seeded(2);
    for (let round = 0; round < ROUNDS; round++) {
      const ward = sound.copy();
      const [path, size] = pick(ward, random);
      const [at, length] = [random(size), random(2) && 1 + random(600)];
      ward.change(path, (bytes) =>
        length ? bytes.fill(random(256), at, Math.min(size, at + length)) : bytes.subarray(0, at),
      );
      await ward
        .repair()
        .catch((error) =>
          Promise.reject(
            Object.assign(error, { message: `${path} ${at} ${length}: ${error.message}` }),
          ),
        );
      expect((await doctor({ home: ward.home, repair: true })).repair).toBeNull();
    }
  });
});

test("a repair that stops part of the way is finished by the next", async () => {
  const { ward: sound, main } = await newWard();
  const hurt = sound.copy();
  hurt.change(packOf(hurt), flip(400));
  hurt.change(
    hurt
      .files()
      .find(
        (path) => /refs/.test(path) && readFileSync(path, "latin1").concat(path).includes(main),
      ),
    (bytes) => bytes.subarray(0, -9),
  );
  for (let allowed = 0, isStopped = true; isStopped; allowed += 4) {
    const ward = hurt.copy();
    let left = allowed;
    const counted =
      (name) =>
      (...args) => {
        if (left <= 0) throw new Error("killed");
        nodeDisk[name](...args);
        left--;
      };
    const disk = { ...nodeDisk, rename: counted("rename"), remove: counted("remove") };
    isStopped = await runDoctor(ward.home, { repair: true }, disk).then(
      () => false,
      ({ message }) => message === "killed",
    );
    await ward.repair();
    expect(ward.refs()).toBe(sound.refs());
  }
});

test("one damaged session or note hides no other", async () => {
  const { ward, main, fork, other, nodes, notes } = await newWard();
  const memory = ward.refs().match(/refs\/heads\/memory\S+/)[0];
  const note = ward
    .git("ls-tree", "-r", "--name-only", memory)
    .split("\n")
    .find((path) => path.includes(notes[0]));
  await ward.lose(`${nodes[3]}:${CHUNK}`, `${memory}:${note}`);
  await ward.using(async (reverie) => {
    const { sessions, memory } = reverie;
    expect((await sessions.list()).items.map(({ id }) => id)).toEqual(
      expect.arrayContaining([fork, other]),
    );
    expect((await sessions.graph(fork)).turns).toHaveLength(2);
    expect(JSON.stringify(await reverie.search("separate"))).toContain(other);
    expect(memory.list().items).toHaveLength(2);
    expect((await memory.search("quick")).items).toMatchObject([{ id: notes[1] }]);
  });
  expect(ward.warnings.join()).toContain(`Session ${main} is left out`);
  expect(ward.warnings.splice(0).join()).toContain(`Note ${notes[0]} is left out`);
  await ward.repair();

  nodeDisk.stat(join(ward.gitDir, "refs/heads/sessions")) ??
    nodeDisk.makeFolder(join(ward.gitDir, "refs/heads/sessions"));
  writeFileSync(join(ward.gitDir, "refs/heads/sessions", other), "");
  expect((await ward.using(({ sessions }) => sessions.list())).items).toHaveLength(2);
  expect(ward.warnings.join()).toContain(`Session ${other} is left out`);
});

test("a damaged folder of notes hides no other", async () => {
  const { ward, notes } = await newWard();
  const branch = ward.git("for-each-ref", "--format=%(refname)", "refs/heads/memory");
  const paths = ward.git("ls-tree", "-r", "--name-only", branch).split("\n");
  const folder = paths[0].replace(/[^/]+$/, "");
  const left = paths.filter((path) => !path.startsWith(folder)).length;
  await ward.lose(`${branch}:${folder}`);
  await ward.using(async ({ memory }) => {
    expect(left).toBeLessThan(notes.length);
    expect(memory.list().items).toHaveLength(left);
    expect((await memory.search("tabs tests builds")).items).toHaveLength(left);
  });
  expect(ward.warnings[0]).toMatch(/^A folder of notes is left out/);
});

test("no gc or purge drops a session that has lost its ref", async () => {
  const { ward, other } = await newWard();
  const refs = ward.refs();
  ward.git("update-ref", "-d", `refs/heads/sessions/${other}`);
  await ward.using(async ({ store }) => {
    const refusal = { code: "DAMAGED", message: expect.stringContaining(other) };
    await expect(store.gc()).rejects.toMatchObject(refusal);
    const purging = store.purge({ text: "question 3" }, { confirm: () => true });
    await expect(purging).rejects.toMatchObject(refusal);
  });
  await ward.repair();
  expect(ward.refs()).toBe(refs);
});

test("the command exits 1 on damage, and 0 once it is mended", async () => {
  const machine = newMachine();
  await machine.run(["run", "hello", "--provider", "demo"]);
  writeFileSync(
    join(machine.gitDir, "reverie/journal"),
    "not a journal, and too long for a header",
  );
  expect(await machine.run(["doctor"])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("damaged: reverie/journal"),
  });
  const { status, stdout } = await machine.run(["doctor", "--repair", "--json"]);
  expect([status, JSON.parse(stdout).ok]).toEqual([0, true]);
});
