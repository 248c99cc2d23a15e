// The kinds of work. Each takes a worker's desk, and makes its claims as it goes: what must be
// whole before it starts a write, and what must last once that is acknowledged.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { demoModel } from "../../dist/index.js";
import { filesOf, travelsIn } from "./claims.js";

const said = (content) => ({ role: "assistant", content });
const text = (content) => ({ type: "text", text: content });
const at = (place, ...marks) => marks.map((mark) => [place, mark]);

/** Claims that `write` is all or nothing, and then that it has happened. */
async function atomically({ claim }, marks, write) {
  claim({ whole: marks });
  await write();
  claim({ has: marks });
}

/** Leaves an idle session of one turn. */
async function aside(reverie, prompt, answer = "Noted.") {
  const session = await reverie.sessions.create();
  await session.record(prompt, [said(answer)]);
  await session.close();
  return session.id;
}

async function turn({ session, mark, claim, random }) {
  const [prompt, call, answer] = [mark(), mark(), mark()];
  const open = await session.submit(prompt);
  claim({ has: at(session.id, prompt) });
  await open.append(said([text(call), { type: "tool_call", id: call, name: "read", input: {} }]));
  claim({ has: at(session.id, call) });
  // Some outputs are large enough to be stored apart from the log.
  const output = "a line of output\n".repeat(random.pick([1, 50, 5000]));
  await open.append({
    role: "tool",
    content: [{ type: "tool_result", id: call, output, is_error: false }],
  });
  await open.complete(said(answer));
  claim({ has: at(session.id, answer) });
}

async function record(desk) {
  const { session, mark } = desk;
  const marks = [mark(), mark()];
  await atomically(desk, at(session.id, ...marks), () =>
    session.record(marks[0], [said(marks[1])]),
  );
  return marks[0];
}

/** A turn that writes two files with the file tool, and one with a tool that runs between scans. */
async function edit({ reverie, session, site, seat, mark, claim }) {
  const [name, answer] = [mark(), mark()];
  const [a, b, c] = filesOf(name);
  const call = (tool, path) => ({
    type: "tool_call",
    id: path,
    name: tool,
    input: { path, content: path },
  });
  const answers = [[call("write_file", a), call("write_file", b), call("make", c)], [text(answer)]];
  const finish = { type: "finish", usage: { input_tokens: 1, output_tokens: 1 } };
  const model = {
    provider: "torture",
    name: "scripted",
    async *stream() {
      yield* [...answers.shift(), finish];
    },
  };
  const make = {
    name: "make",
    description: "Makes a file.",
    inputSchema: { type: "object" },
    run: ({ path }) => writeFileSync(join(site.checkout(seat), path), path),
  };
  claim({ session: session.id, seat, edit: name });
  const options = { model, workspaceTools: true, tools: [make], onPermission: () => "once" };
  await reverie.run(session, `Edit ${name}`, { ...options, contextWindow: 10_000_000 });
  claim({ has: at(session.id, name, answer) });
}

async function rewind(desk) {
  const { reverie, session, claim, random } = desk;
  await desk.preparing("edit", () => edit(desk));
  let travels = travelsIn([...session.read().events()]);
  await reverie.rewind(session).catch((error) => {
    // If a sweep comes between two scans, what changed counts as possibly someone else's.
    const conflicts = error.details?.conflicts ?? [];
    if (conflicts.length !== 1 || !conflicts[0].endsWith(".c")) throw error;
    return reverie.rewind(session, { force: true });
  });
  claim({ session: session.id, travels: ++travels });
  if (random.chance(0.5)) return;
  await reverie.redo(session);
  claim({ session: session.id, travels: travels + 1 });
}

/** Half the time the worker then leaves its session for a new one, which keeps sessions short. */
async function fork(desk) {
  const last = await desk.preparing("turn", () => record(desk));
  const { id } = await desk.reverie.sessions.fork(desk.session.id);
  desk.claim({ has: at(id, last) });
  if (desk.random.chance(0.5)) await desk.changeSession();
}

async function note(desk) {
  const mark = desk.mark();
  await atomically(desk, at("memory", mark), () => desk.reverie.memory.add(`A note on ${mark}`));
}

async function dream(desk) {
  const { reverie, mark } = desk;
  const marks = [mark(), mark()];
  const prompt = marks.map((one) => `Remember that ${one} matters.`).join(" ");
  const session = await desk.preparing("turn", () => aside(reverie, prompt));
  await atomically(desk, at("memory", ...marks), () =>
    reverie.dream({ model: demoModel, session, writeMode: "automatic" }),
  );
}

async function importFile(desk) {
  const { reverie, site, mark, claim } = desk;
  const conversations = [0, 1, 2].map(() => [mark(), mark(), mark(), mark()]);
  const lines = conversations.map((marks) => {
    const messages = marks.map((content, row) => ({
      role: row % 2 ? "assistant" : "user",
      content,
    }));
    return `${JSON.stringify({ messages })}\n`;
  });
  const path = join(site.root, `${mark()}.jsonl`);
  writeFileSync(path, lines.join(""));
  for (const marks of conversations) claim({ whole: at("imports", ...marks) });
  assert.deepEqual((await reverie.import([path])).failed, []);
  claim({ has: at("imports", ...conversations.flat()) });
}

/** A third are the second machine's, so that the others have something to fetch and merge. */
async function sync(desk) {
  const { site, seat, random } = desk;
  const peer = random.chance(1 / 3) && site.open({ home: site.peer, seat });
  const reverie = peer || desk.reverie;
  const mark = desk.mark();
  const env = { PATH: process.env.PATH };
  try {
    await desk.preparing("turn", () => aside(reverie, mark));
    const agreed = { approve: true, publishPurge: true, confirmPurge: () => true };
    await reverie.store.sync({ remote: site.remote, env, ...agreed });
    desk.claim({ has: at("remote", mark) });
  } finally {
    if (peer) await peer.close();
  }
}

async function purge(desk) {
  const { reverie, claim } = desk;
  const secret = desk.mark();
  const id = await desk.preparing("turn", () => aside(reverie, secret));
  await desk.preparing("note", () => reverie.memory.add(`The password is ${secret}`));
  const marks = [...at(id, secret), ...at("memory", secret)];
  claim({ whole: marks });
  await reverie.store.purge({ text: secret }, { confirm: () => true });
  claim({ lacks: marks });
}

/** The indexes must know of a write as soon as it is acknowledged. */
async function search(desk) {
  const { reverie, session } = desk;
  const mark = await desk.preparing("turn", () => record(desk));
  const hits = (await reverie.search(mark)).items.map((hit) => hit.session);
  assert.deepEqual(hits, [session.id], `A search for ${mark} is wrong`);
  const listed = (await reverie.sessions.list({ limit: 0 })).items.find(
    ({ id }) => id === session.id,
  );
  assert.equal(listed?.turns, session.summary().turns, `The list is wrong about ${session.id}`);
}

/** Closing folds the journal, and repacks if there are enough packs. */
async function fold(desk) {
  await desk.preparing("turn", () => record(desk));
  await desk.reopen();
}

/** `steps` is about how many changes to the disk one makes, and `share` how often it is chosen. */
export const OPERATIONS = {
  turn: { run: turn, steps: 12, share: 5 },
  record: { run: record, steps: 3, share: 1 },
  edit: { run: edit, steps: 40, share: 4 },
  rewind: { run: rewind, steps: 24, share: 5 },
  fork: { run: fork, steps: 6, share: 3 },
  note: { run: note, steps: 3, share: 2 },
  dream: { run: dream, steps: 6, share: 3 },
  import: { run: importFile, steps: 24, share: 3 },
  sync: { run: sync, steps: 30, share: 3 },
  search: { run: search, steps: 4, share: 1 },
  fold: { run: fold, steps: 30, share: 3 },
  repack: { run: fold, steps: 16, share: 3 },
  gc: { run: ({ reverie }) => reverie.store.gc(), steps: 60, share: 0.4 },
  purge: { run: purge, steps: 80, share: 0.4 },
};
