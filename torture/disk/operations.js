// The operations that are cut short and failed. To add one, add an entry:
//
//   prepare({ reverie, world })   runs undisturbed, after the starting history. Its process is then
//                                 killed, so what it wrote is still in the journal
//   run({ reverie, world, acknowledge })
//                                 is acknowledged when it resolves, or else at each `acknowledge()`.
//                                 Between two of those, all of its change shows or none
//   shows                         text that the picture of the home has only afterwards. Without it
//                                 or `hides`, the picture must not change
//   hides                         text that it has only before
//   isRepeatable                  it is run again even if it had taken effect
//   includesClose                 the calls of closing the store are failed too. They are always cut
//   checkPart(context)            judges a state in between, for an operation that may leave one
//   checkEffect({ disk, world })  must hold after an undisturbed run
//   checkDone(context)            must hold once it is acknowledged
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { doctor } from "../../dist/index.js";
import { git } from "../../test/support/git.js";
import { threadOf } from "./picture.js";
import {
  approve,
  changeFiles,
  checkAllButSessions,
  checkErased,
  checkRewindable,
  dream,
  driving,
  elsewhere,
  firstNote,
  main,
  onSession,
  openMain,
  overwrite,
  packsOf,
  Reported,
  said,
  scripted,
  SECRET,
} from "./steps.js";

const CALL = said([{ type: "tool_call", id: "1", name: "shell", input: {} }]);
const RESULT = {
  role: "tool",
  content: [{ type: "tool_result", id: "1", output: "long ".repeat(1000), is_error: false }],
};

const sync = (reverie, world) =>
  reverie.store.sync({ remote: world.at("remote"), approve: true, env: { ...process.env } });

export const OPERATIONS = {
  "first write": {
    isFirst: true,
    run: ({ reverie, acknowledge }) =>
      driving(reverie, async (session) => {
        acknowledge();
        await session.record("The very first", [said("Hello.")]).then(acknowledge);
      }),
    shows: "The very first",
  },
  turn: {
    run: ({ reverie, acknowledge }) =>
      driving(reverie, async (session) => {
        const turn = await session.submit("Look around.");
        acknowledge();
        await turn.append(CALL).then(acknowledge);
        await turn.append(RESULT).then(acknowledge);
        await turn.complete(said("All is well.")).then(acknowledge);
      }),
    shows: "All is well.",
    includesClose: true,
  },
  "tool turn": { run: onSession(changeFiles), shows: "Changed.", checkPart: checkRewindable },
  "settle after a crash": {
    async prepare({ reverie }) {
      const session = await openMain(reverie);
      await (await session.submit("Never answered")).append(CALL);
    },
    run: ({ reverie }) => driving(reverie, () => {}),
  },
  fork: {
    run: ({ reverie }) => reverie.sessions.fork(main(reverie), { label: "twin" }),
    shows: "twin",
  },
  rename: {
    run: ({ reverie }) => reverie.sessions.rename(main(reverie), "renamed"),
    shows: "renamed",
  },
  remove: { run: ({ reverie }) => reverie.sessions.remove(main(reverie)), shows: '"removed":true' },
  rewind: {
    prepare: ({ reverie }) => driving(reverie, (session) => changeFiles(reverie, session)),
    run: onSession((reverie, session) => reverie.rewind(session)),
    hides: "scribbled",
  },
  redo: {
    prepare: ({ reverie }) =>
      driving(reverie, async (session) => {
        await changeFiles(reverie, session);
        await reverie.rewind(session);
      }),
    run: onSession((reverie, session) => reverie.redo(session)),
    shows: "scribbled",
  },
  compaction: {
    prepare: ({ reverie }) =>
      driving(reverie, async (session) => {
        for (const word of ["one ", "two ", "three "])
          await session.record(word.repeat(700), [said(word.repeat(700))]);
      }),
    run: onSession((reverie, session) => {
      const model = scripted(...Array(9).fill([{ type: "text", text: "They counted to three." }]));
      return reverie.compact(session, { model, contextWindow: 8000 });
    }),
    shows: '"compaction"',
  },
  "note add": { run: ({ reverie }) => reverie.memory.add("Tabs are out"), shows: "Tabs are out" },
  "note edit": {
    run: ({ reverie }) => reverie.memory.edit(firstNote(reverie), "Deploys go direct"),
    shows: "go direct",
  },
  "note forget": {
    run: ({ reverie }) => reverie.memory.forget(firstNote(reverie).id),
    hides: "staging",
  },
  "note revert": {
    run: ({ reverie: { memory } }) => memory.revert(memory.history().items[0].revision),
    hides: "staging",
  },
  dream: { run: ({ reverie }) => dream(reverie), hides: '"candidates":0' },
  approve: {
    prepare: ({ reverie }) => dream(reverie),
    run: ({ reverie }) => approve(reverie),
    shows: '"approve"',
  },
  "undo-dream": {
    prepare: ({ reverie }) => dream(reverie).then(() => approve(reverie)),
    run: ({ reverie }) => reverie.memory.undoDream(),
    shows: '"undo-dream"',
  },
  task: { run: async ({ reverie }) => (await reverie.tasks()).add("Ship it"), shows: "Ship it" },
  message: {
    run: async ({ reverie }) => (await reverie.messages()).send(main(reverie), "Lunch?"),
    shows: "Lunch?",
  },
  loop: { run: ({ reverie }) => reverie.loops.create("5m", "Check CI"), shows: "Check CI" },
  "project link": {
    prepare: ({ world, disk }) =>
      world.with(disk, ({ memory }) => memory.add("The other's note"), { folder: "other" }),
    run: ({ reverie, world }) => reverie.projects.link(world.at("other")),
    shows: '"project":"other"',
  },
  import: {
    prepare({ world }) {
      const messages = [{ role: "user", content: "From another tool" }, said("Welcome.")];
      writeFileSync(world.at("chat.json"), JSON.stringify(messages));
    },
    async run({ reverie, world }) {
      const { failed, skipped } = await reverie.import([world.at("chat.json")]);
      for (const { reason } of [...failed, ...skipped]) throw new Reported(reason);
    },
    shows: "Welcome.",
    isRepeatable: true,
  },
  "adapter write": {
    run: ({ reverie }) => threadOf(reverie).addItems([{ role: "user", content: "Will it rain?" }]),
    shows: "Will it rain?",
  },
  sync: {
    async prepare({ world }) {
      git(world.at(""), "init", "--bare", "--template=", "remote");
      await elsewhere(world, (reverie) => sync(reverie, world));
    },
    run: ({ reverie, world }) => sync(reverie, world),
    shows: "From another machine",
    checkPart: checkAllButSessions,
    isRepeatable: true,
  },
  restore: {
    prepare: ({ world }) => elsewhere(world, ({ store }) => store.backup(world.at("backup"))),
    run: ({ reverie, world }) => reverie.store.restore(world.at("backup")),
    shows: "From another machine",
    checkPart: checkAllButSessions,
    isRepeatable: true,
  },
  purge: {
    prepare({ disk, world }) {
      // As a repair leaves it.
      disk.makeFolder(`${world.gitDir}/reverie/damaged`);
      overwrite(disk, `${world.gitDir}/reverie/damaged/journal`, SECRET);
      for (const folder of ["reverie", "reverie/damaged"])
        disk.syncFolder(`${world.gitDir}/${folder}`);
    },
    run: ({ reverie }) => reverie.store.purge({ text: SECRET }, { confirm: () => true }),
    hides: SECRET,
    isRepeatable: true,
    checkDone: checkErased,
  },
  gc: {
    async prepare({ reverie }) {
      const session = await openMain(reverie);
      await (await session.submit("This leaves a chain that nothing needs.")).complete(said("So."));
      await session.close();
    },
    run: ({ reverie }) => reverie.store.gc(),
  },
  repair: {
    /** It is given no open store, and comes before any look at the home. */
    isRepair: true,
    async prepare({ reverie, world, disk }) {
      await reverie.close();
      const paths = [...disk.filesBelow(world.gitDir).keys()];
      for (const path of [paths.find((name) => name.endsWith(".idx")), "HEAD"])
        overwrite(disk, `${world.gitDir}/${path}`, "garbled");
    },
    async run({ world, disk }) {
      const { ok, repair } = await doctor({ home: world.home, disk, repair: true });
      if (!ok) throw new Error(`The repair leaves ${JSON.stringify(repair.remaining)}`);
    },
  },
  fold: {
    prepare: ({ reverie }) => reverie.sessions.fork(main(reverie), { label: "twin" }),
    run: ({ reverie }) => reverie.footing.store.fold(),
  },
  repack: {
    async prepare({ reverie }) {
      for (let packs = 1; packs <= 10; packs++) {
        await reverie.memory.add(`Note number ${packs}`);
        if (packs < 10) await reverie.footing.store.fold();
      }
    },
    run: ({ reverie }) => reverie.footing.store.fold(),
    checkEffect: ({ disk, world }) =>
      assert(packsOf(disk, world).whole.length <= 10, "no packs were merged"),
  },
};
