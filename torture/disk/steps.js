// What the operations are made of.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { demoModel } from "../../dist/index.js";
import { sessionIds } from "./picture.js";

export const SECRET = "the vault opens with marzipan";
export const said = (content) => ({ role: "assistant", content });

/** A failure that a call gave in its result, rather than threw. */
export class Reported extends Error {}

/** The id of the session that every home starts with, and of no other until the operation ends. */
export const main = (reverie) => sessionIds(reverie)[0];

export function openMain(reverie) {
  const id = main(reverie);
  return id ? reverie.sessions.resume(id) : reverie.sessions.create({ label: "main" });
}

export async function driving(reverie, work) {
  const session = await openMain(reverie);
  try {
    return await work(session);
  } finally {
    await session.close();
  }
}

/** An operation that is one call on the driven session. */
export const onSession =
  (call) =>
  ({ reverie, acknowledge }) =>
    driving(reverie, (session) => call(reverie, session).then(acknowledge));

export async function startingHistory(reverie, world) {
  writeFileSync(world.at("app/kept.txt"), "the user's own");
  await driving(reverie, async (session) => {
    await session.record("Always run the linter.", [said("I will.")]);
    await session.record(`Know that ${SECRET}.`, [said("Noted.")]);
  });
  await reverie.memory.add("Deploys go through staging");
}

export const firstNote = ({ memory }) => memory.list().items[0];
export const dream = (reverie) => reverie.dream({ model: demoModel });

export function approve({ memory: { candidates } }) {
  return candidates.approve(candidates.list().items[0].id);
}

/** A model that gives each list of blocks in turn. */
export function scripted(...answers) {
  const finish = { type: "finish", usage: { input_tokens: 1, output_tokens: 1 } };
  return {
    provider: "test",
    name: "scripted",
    async *stream() {
      yield* [...answers.shift(), finish];
    },
  };
}

/** A turn in which one tool changes a file and another makes one, each with its checkpoint. */
export async function changeFiles(reverie, session) {
  const scribble = {
    name: "scribble",
    description: "Changes a file.",
    inputSchema: { type: "object" },
    run: (_, { cwd }) => writeFileSync(`${cwd}/kept.txt`, "scribbled"),
  };
  const call = (name, input) => [{ type: "tool_call", id: name, name, input }];
  const model = scripted(
    call("scribble", {}),
    call("write_file", { path: "new.txt", content: "written" }),
    [{ type: "text", text: "Changed." }],
  );
  const tools = { tools: [scribble], workspaceTools: true, permissionMode: "allow-all" };
  const from = session.nextSeq - 1;
  await reverie.run(session, "Change the files.", { model, ...tools });
  const blocks = [...session.read().events({ after: from })].flatMap((one) => one.content ?? []);
  const failed = blocks.find(({ is_error }) => is_error);
  if (failed) throw new Reported(failed.output);
  const { items } = await reverie.checkpoints(session.id);
  for (const why of items[0]?.unprotected ?? []) throw new Reported(why);
}

/** Whatever a turn that was cut short did to files, a rewind takes it back or says that it cannot. */
export async function checkRewindable({ reverie, world, before }) {
  const report = await driving(reverie, async (session) => {
    // Forced, since anyone may have made the changes of a tool whose end nobody saw.
    if (session.turns > 2) return reverie.rewind(session, { force: true });
  });
  if (report?.unprotected.some((why) => why.includes("could not be scanned"))) return;
  const files = [...world.files("app")].map(([path, bytes]) => [path, `${bytes}`]);
  assert.deepEqual(Object.fromEntries(files), before.files, "a rewind leaves files changed");
}

/** Leaves another home with a session and a note that this one lacks, and gives it to `share`. */
export function elsewhere(world, share) {
  const work = async (reverie) => {
    const session = await reverie.sessions.open("elsewhere");
    await session.record("From another machine", [said("Hello.")]);
    await reverie.memory.add("Another machine's note");
    await session.close();
    await share(reverie);
  };
  return world.with(undefined, work, { home: `${world.base}/elsewhere` });
}

/** A merge is two transactions: the sessions, and before them all else. */
export function checkAllButSessions({ found, before, after }) {
  assert.deepEqual(found, { ...after, sessions: before.sessions });
}

export async function checkErased({ reverie, disk, world }) {
  for await (const { oid, object } of reverie.footing.store.everyObject())
    assert(!object.data.includes(SECRET), `object ${oid} holds what was purged`);
  for (const [path, bytes] of disk.filesBelow(world.gitDir))
    assert(!bytes?.includes(SECRET), `${path} holds what was purged`);
}

/** Durably puts `text` at the start of a file on the simulated disk. */
export function overwrite(disk, path, text) {
  const file = disk.open(path, "ensure");
  file.write(0, Buffer.from(text));
  file.sync();
  file.close();
}

/** A fault can leave `halves`: a pack or its index without the other. */
export function packsOf(disk, world) {
  const names = [...disk.filesBelow(`${world.gitDir}/objects/pack`).keys()];
  const isPaired = (name) =>
    ["pack", "idx"].every((ending) => names.includes(name.replace(/\w+$/, ending)));
  return {
    whole: names.filter((name) => name.endsWith(".pack") && isPaired(name)),
    halves: names.filter((name) => !isPaired(name)),
  };
}
