import { openReverie } from "../../src/index.ts";
import { CLI, newMachine, onLinux } from "../support/cli.js";
import { chat, SUMMARY } from "./support.js";

const SMALL = ["-c", "context_window=8000"];

/** A machine whose latest session has `turns` long turns. */
async function machineWith(turns) {
  const machine = newMachine();
  const reverie = openReverie({ home: machine.home, cwd: machine.project });
  await chat(await reverie.sessions.create(), turns, 16_000);
  await reverie.close();
  return machine;
}

test("run refuses a costly compaction and names compact, which says its cost and goes ahead", async () => {
  const machine = await machineWith(8);
  const { server, flags } = await machine.serve("anthropic");
  const chosen = [...flags, ...SMALL, "--continue"];
  expect(await machine.failure([...chosen, "run", "Go on"])).toMatchObject({
    status: 3,
    hint: expect.stringContaining("reverie compact"),
  });
  expect(server.requests).toEqual([]);

  server.answerWith(() => ({ text: SUMMARY }));
  const { status, stdout, stderr } = await machine.run([...chosen, "compact", "Keep", "names"]);
  expect([status, stdout]).toEqual([0, expect.stringContaining("Compacted the context")]);
  expect(stderr).toContain(`takes ${server.requests.length} model calls`);
  expect(JSON.stringify(server.requests[0].body)).toContain("Keep names");

  await machine.json([...chosen, "run", "Go on"]);
  expect(JSON.stringify(server.requests.at(-1).body)).toMatch(/^(?!.*prompt 0).*HANDOVER/);
});

test("the demo compacts offline, and a second time says that there is nothing to do", async () => {
  const machine = await machineWith(3);
  expect(await machine.failure(["compact"])).toMatchObject({ status: 2 });
  expect(await machine.json(["--continue", "compact"])).toMatchObject({ outcome: "summarised" });
  expect((await machine.run(["--continue", "compact"])).stdout).toContain("No model was asked");
});

onLinux("a terminal is asked, and has /compact", async () => {
  const machine = await machineWith(8);
  const inTerminal = (args) => {
    const command = `stty cols 100; exec "${process.execPath}" "${CLI}" --continue --no-dream ${args}`;
    return machine.start([], {
      wrap: () => ["script", "-qec", command, "/dev/null"],
      input: null,
    });
  };
  const asked = inTerminal(`${SMALL.join(" ")} compact`);
  await asked.shows("Go ahead?");
  asked.child.stdin.write("n\r");
  expect((await asked.done).status).toBe(3);

  const prompt = inTerminal("");
  await prompt.shows("> ");
  prompt.child.stdin.write("/compact\r");
  await prompt.shows("Compacted the context");
  prompt.child.stdin.write("/quit\r");
  expect((await prompt.done).status).toBe(0);
});
