/** The library's entry points, on one open store. Those of `store` are timed as commands. */

import { demoModel as model, openReverie } from "../../dist/index.js";
import { Timings } from "./timings.js";

/** It runs in a process of its own, and returns the entries of its timings. */
export async function callEach({ folder, project, names, rounds }) {
  const timings = new Timings();
  const time = (work, act) => timings.of(work, process.pid, act);
  /** `object`, with each call of a method timed, and so made asynchronous. */
  const timed = (name, object) =>
    new Proxy(
      {},
      {
        get:
          (_, method) =>
          (...args) =>
            time(`${name}.${method}`, () => object[method](...args)),
      },
    );
  for (let round = 0; round < rounds; round++) {
    const reverie = await time("openReverie", () => openReverie({ home: folder, cwd: project }));
    for (const part of [reading, turns, notes, work]) await part(reverie, timed, names, round);
    await timed("reverie", reverie).close();
  }
  return [...timings];
}

async function reading(real, timed, { LONG, SHORT, WORDS }) {
  const [reverie, sessions] = [timed("reverie", real), timed("sessions", real.sessions)];
  await sessions.list();
  await sessions.latest();
  await sessions.named("none");
  await sessions.resolve((await sessions.get(LONG)).handle);
  await sessions.graph(LONG);
  await sessions.diff(LONG, SHORT);
  await sessions.worktree(LONG);
  const transcript = timed("transcript", await sessions.read(LONG));
  await transcript.context();
  await transcript.turn((await transcript.turns()).items.at(-1).turn_id);
  for (const method of ["events", "rewindTargets", "checkpoints", "goal"])
    await reverie[method](LONG);
  for (const method of ["activity", "agents", "recover"]) await reverie[method]();
  await reverie.search(WORDS);
  const projects = timed("projects", real.projects);
  await projects.list();
  await projects.get((await projects.here()).project);
  await timed("store", real.store).remotes();
}

async function turns(real, timed, { LONG }, round) {
  const [reverie, sessions] = [timed("reverie", real), timed("sessions", real.sessions)];
  await (await sessions.create()).close();
  await (await sessions.open(`Library ${round}`)).close();
  const { id } = await sessions.fork(LONG);
  await sessions.rename(id, `Library fork ${round}`);
  await sessions.remove(id);
  await sessions.restore(id);

  const driven = await sessions.resume(id);
  const session = timed("session", driven);
  const answer = { role: "assistant", content: "Hi." };
  const turn = timed("turn", await session.submit("Hello"));
  await turn.append(answer);
  await turn.complete(answer);
  await timed("turn", await session.submit("Hello")).interrupt();
  await session.record("Hello", [answer]);
  await session.configure({ effort: "low" });
  await session.summary();
  await reverie.run(driven, "Hello", { model });
  await reverie.rewind(driven);
  await reverie.redo(driven);
  await reverie.focus(driven, null);
  await reverie.changeGoal(driven, { type: "set", objective: "Finish" });
  await reverie.pursueGoal(driven, { model });
  await reverie.compact(driven, { model });
  await session.close();
}

async function notes(real, timed, { WORDS }, round) {
  const memory = timed("memory", real.memory);
  for (const method of ["list", "status", "skills", "export"]) await memory[method]();
  await memory.search(WORDS);
  const { id } = await memory.add(`Library note ${round}`);
  await memory.edit(await memory.get(id), `Library note ${round}, reworded`);
  for (const method of ["pin", "blame", "forget"]) await memory[method](id);
  const { revision } = (await memory.history()).items[0];
  for (const method of ["revision", "diff", "revert"]) await memory[method](revision);

  const session = await real.sessions.create();
  await session.record(`Always run job ${round}. Never use disk ${round}.`, []);
  const dream = await timed("reverie", real).dream({ model, session: session.id });
  const candidates = timed("candidates", real.memory.candidates);
  await candidates.list();
  await candidates.get(dream.candidates[0].id);
  await candidates.approve(dream.candidates[0].id);
  await candidates.reject(dream.candidates[1].id);
  await memory.undoDream();
  await memory.retract(session.id);
}

async function work(real, timed, { LONG }) {
  const tasks = timed("tasks", await real.tasks());
  const { id } = await tasks.add("Write");
  await tasks.update(id, { title: "Read" });
  await tasks.list();
  await tasks.get(id);
  await tasks.delete(id);

  const messages = timed("messages", await real.messages());
  await messages.send(LONG, "Hello");
  await messages.waiting(LONG);
  await messages.discard(LONG);

  const loops = timed("loops", real.loops);
  const job = await loops.create("@every 5h", "Check");
  await loops.list();
  await loops.claimDue();
  await loops.delete(job.id);
}
