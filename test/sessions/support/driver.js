// A process that drives the session called "shared" until it is killed.
import { demoModel, ModelError, openReverie } from "../../../src/index.ts";

const [home, cwd, job] = process.argv.slice(2);
const reverie = openReverie({ home, cwd });
const say = (line) => process.stdout.write(`${line}\n`);

const jobs = {
  idle() {},
  async midTool(session) {
    const turn = await session.submit("work", { turnId: "job" });
    const input = { script: "x".repeat(100_000) };
    const content = [{ type: "tool_call", id: "c", name: "shell", input }];
    await turn.append({ role: "assistant", content });
  },
  refused: (session) =>
    new Promise((waiting) => {
      async function* stream() {
        yield { type: "retry", reason: "Busy.", delayMs: 60_000 };
        await new Promise(() => waiting());
      }
      const model = { provider: "test", name: "busy", stream };
      void reverie.run(session, "work", { model, turnId: "job" });
    }),
  /** Meets every kind of trouble that is not thrown, with nobody listening for warnings. */
  async troubled(session) {
    const stream = () => {
      throw new ModelError("PROVIDER", "No.", { hint: "None.", dispatched: false });
    };
    const broken = { provider: "test", name: "broken", stream };
    const model = demoModel;
    await reverie.memory.add("long ".repeat(1000));
    await reverie.run(session, "hello", { model, smallModel: broken, contextWindow: 300 });
    await reverie.run(session, "again", { model: broken }).catch(() => {});
    for (let turn = 0; turn < 12; turn++) await reverie.run(session, "more", { model });
    await reverie.sessions.list();
    await reverie.close();
  },
};

try {
  await jobs[job](await reverie.sessions.open("shared"));
  if (job !== "troubled") {
    say("driving");
    process.stdin.resume();
  }
} catch (error) {
  say(error.code ?? error.stack);
}
