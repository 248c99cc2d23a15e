/** reverie, through its built library. `folder` is a reverie home, and `project` a checkout. */

import { join } from "node:path";
import { demoModel, openReverie } from "../../dist/index.js";
import { loadSessions, readTurns, sessionFiles } from "../data/files.js";
import { measureFolder, resetFolder } from "../harness/folders.js";
import { stopwatch } from "../harness/stopwatch.js";

function open(home, cwd) {
  // A fold that failed is only a warning, but a time without it would be false.
  const onWarning = ({ message }) => {
    console.error(`reverie warned: ${message}`);
    process.exit(1);
  };
  return openReverie({ home, cwd, onWarning });
}

/**
 * Records a data set a turn at a time, on top of a copy of the home `base` if there is one. With
 * `compaction`, each session ends with one. Returns the id of the last session.
 */
export async function build({ folder, base, data, project, compaction, notes = [] }) {
  const reverie = open(resetFolder(folder, base), project);
  await remember(reverie, notes);
  let session;
  for (const file of sessionFiles(data)) {
    session = await reverie.sessions.create();
    const seqs = [];
    for await (const [prompt, ...messages] of readTurns(file)) {
      const { events } = await session.record(prompt.content, messages);
      seqs.push(...events.filter(isMessage).map(({ seq }) => seq));
    }
    if (compaction) await session.compact(compaction.summary, seqs.at(-compaction.live));
    await session.close();
  }
  await reverie.close();
  return { session: session.id };
}

/** Adds notes to a copy of the home `base`. Returns a prompt that is made of their words. */
export async function addNotes({ folder, base, project, notes }) {
  const reverie = open(resetFolder(folder, base), project);
  await remember(reverie, notes);
  await reverie.close();
  return { prompt: notes.slice(0, 2).join(" ") };
}

async function remember({ memory }, notes) {
  for (const [number, note] of notes.entries()) {
    await memory.add(note, { type: number % 5 === 0 ? "user" : "project" });
  }
}

export async function append({ scratch, data, project }) {
  const conversations = await loadSessions(data);
  const reverie = open(resetFolder(scratch), project);
  const sessions = await Promise.all(conversations.map(() => reverie.sessions.create()));

  const elapsed = stopwatch();
  await Promise.all(sessions.map((session, number) => converse(session, conversations[number])));
  await reverie.close();
  const ms = elapsed();

  let count = 0;
  for (const { id } of sessions) {
    count += (await readAll({ folder: scratch, project, session: id })).count;
  }
  return { ms, count };
}

async function converse(session, turns) {
  for (const [prompt, ...messages] of turns) {
    const turn = await session.submit(prompt.content);
    for (const message of messages.slice(0, -1)) await turn.append(message);
    await turn.complete(messages.at(-1));
  }
}

export async function openContext({ folder, project, session }) {
  const elapsed = stopwatch();
  const reverie = open(folder, project);
  const context = (await reverie.sessions.resume(session)).read().context();
  const ms = elapsed();

  await reverie.close();
  // A context gathers the results of parallel calls into one message.
  const events = context.flatMap((message) =>
    message.role === "tool" ? message.content : message,
  );
  return { ms, count: events.length };
}

export async function fork({ folder, scratch, project, session }) {
  const store = join(resetFolder(scratch, folder), "store.git");
  const before = measureFolder(store).bytes;
  const reverie = open(scratch, project);

  const elapsed = stopwatch();
  const { id } = await reverie.sessions.fork(session);
  const ms = elapsed();

  await reverie.close();
  const addedBytes = measureFolder(store).bytes - before;
  const { count } = await readAll({ folder: scratch, project, session: id });
  return { ms, count, addedBytes };
}

export async function readAll({ folder, project, session }) {
  const elapsed = stopwatch();
  const reverie = open(folder, project);
  let count = 0;
  for (const event of (await reverie.sessions.read(session)).events()) {
    if (isMessage(event)) count++;
  }
  const ms = elapsed();

  await reverie.close();
  return { ms, count };
}

/** Has the demo dream `count` times, each over one new turn, and returns the candidates' ids. */
export async function dreamRepeatedly({ folder, project, count }) {
  const reverie = open(folder, project);
  const session = await reverie.sessions.create();
  const ids = [];
  for (let number = 0; number < count; number++) {
    await session.record(`Remember that release ${number} is frozen.`, []);
    const { candidates } = await reverie.dream({ model: demoModel, session: session.id });
    ids.push(candidates[0].id);
  }
  await reverie.close();
  return ids;
}

/** Times one approval or undo until it is durable. Call it in a fresh process, to time it cold. */
export async function review({ folder, project, candidate }) {
  const reverie = open(folder, project);
  const elapsed = stopwatch();
  await (candidate ? reverie.memory.candidates.approve(candidate) : reverie.memory.undoDream());
  const ms = elapsed();

  await reverie.close();
  return { ms };
}

export async function list({ folder, project }) {
  const elapsed = stopwatch();
  const reverie = open(folder, project);
  const { items } = await reverie.sessions.list({ limit: 0 });
  const ms = elapsed();

  await reverie.close();
  return { ms, count: items.length };
}

function isMessage(event) {
  return event.type === "message";
}
