import { openReverie } from "../../src/index.ts";
import { newMachine, openTerminal, onLinux } from "../support/cli.js";
import { addPart, dreamOver, gate, remember } from "./support.js";

const isDream = (body) => JSON.stringify(body.tools ?? []).includes("dream_suggest");
const suggest = (input) => ({ name: "dream_suggest", input });
const contentsOf = (items) => items.map(({ content }) => content).sort();

/** A machine whose model gives `dreamStep()` to dreams, and "The answer" to turns. */
async function dreamingMachine(dreamStep = () => ({ text: "hm" }), provider = "openai") {
  const machine = newMachine();
  const { server, flags } = await machine.serve(provider, { isDreaming: true });
  machine.flags = flags;
  server.answerWith((body) => (isDream(body) ? dreamStep() : { text: "The answer" }));
  const calls = () => server.requests.map(({ body }) => (isDream(body) ? "dream" : "turn"));
  return { machine, server, calls };
}

/** Works on the machine's store without the cost of a process. */
async function withLibrary({ home, project, env }, work) {
  const reverie = openReverie({ home, cwd: project, userHome: env.HOME });
  try {
    return await work(reverie);
  } finally {
    await reverie.close();
  }
}

test("a newcomer can dream, approve, read the history and undo, all offline", async () => {
  const machine = newMachine();
  const first = await machine.run(["run", "I prefer tabs."]);
  expect(first.stderr).toContain("1 candidate for memory waits");
  await machine.run(["--continue", "run", "Always lint."]);
  const dreamt = await machine.run(["dream", "--json"]);
  expect(dreamt.stderr).toContain("2 candidates for memory wait");
  const { dream, candidates, ...report } = JSON.parse(dreamt.stdout);
  expect(report).toMatchObject({ accepted: [{ action: "remember" }], rejected: [], remaining: 0 });

  const { id, changes } = await machine.json(["memory", "approve", candidates[0].id]);
  expect(id).toBe(candidates[0].id);
  expect((await machine.run(["memory", "history"])).stdout).toMatch(
    /^\* \\ .*approve.*\n\| \* .*propose/m,
  );
  await withLibrary(machine, ({ memory }) => memory.edit(changes[0].after, "Lint twice."));
  expect(await machine.failure(["undo-dream"])).toMatchObject({ status: 3, code: "CONFLICT" });
  expect(await machine.json(["undo-dream", "--keep-edits"])).toMatchObject({ dream, kept: [{}] });
  expect(contentsOf(await machine.json(["memory", "list"]))).toEqual(["Lint twice."]);
});

test.each(["openai", "anthropic"])("a dream works over the wire of %s", async (provider) => {
  const calls = [suggest(remember("Use tabs")), { name: "dream_suggest", arguments: '{"act' }];
  const { machine, server } = await dreamingMachine(() => ({ text: "hm", calls }), provider);
  await machine.json(["run", "hello", "--no-dream"]);
  expect(await machine.json(["dream", "-c", "dream_write_mode=automatic"])).toMatchObject({
    rejected: [{ action: null, reason: "The input is not a JSON object." }],
    candidates: [{ content: "Use tabs", state: "approved" }],
  });
  expect(server.requests).toHaveLength(2);
});

describe("the dreams that nobody asks for", () => {
  test.each([
    ["-c dream_every=2 -c dream_on_exit=false", "turn turn dream"],
    ["-c dream_every=0", "turn dream turn"],
    ["-c dream_cooldown_minutes=0", "turn dream turn dream"],
    ["-c dream_every=1", "turn dream turn dream"],
    ["-c dream_every=1 --no-dream", "turn turn"],
  ])("with %s, two runs make the calls: %s", async (flags, expected) => {
    const { machine, calls } = await dreamingMachine();
    for (const prompt of ["one", "two"])
      await machine.json(["-s", "s", "run", prompt, ...flags.split(" ")]);
    expect(calls().join(" ")).toBe(expected);
  });

  test("one that fails is a warning, and the turn succeeds", async () => {
    const { machine } = await dreamingMachine(() => ({ status: 400, message: "no dreams" }));
    const { status, stdout, stderr } = await machine.run(["run", "hello", "--json"]);
    expect([status, JSON.parse(stdout).text]).toEqual([0, "The answer"]);
    expect(stderr).toContain("no dreams");
    expect(await machine.failure(["dream"])).toMatchObject({ status: 1, code: "PROVIDER" });
  });

  test("the answer is printed and the session free first, and Ctrl+C skips only the dream", async () => {
    const { machine, server } = await dreamingMachine(() => ({ hang: true }));
    const run = machine.start(["-s", "s", "run", "one"]);
    await Promise.all([run.shows("The answer"), server.received(2)]);
    expect(await machine.json(["-s", "s", "run", "two"])).toMatchObject({ text: "The answer" });
    run.child.kill("SIGINT");
    expect(await run.done).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("cut short"),
    });
  });

  onLinux("the prompt goes on during one, and another that falls due is made up", async () => {
    const [thinking, answer] = [gate(), gate()];
    const { machine, calls } = await dreamingMachine(() => (thinking.open(), answer.opened));
    const terminal = openTerminal(machine, ["-c", "dream_every=2", "one"]);
    await terminal.enter("two\r");
    await thinking.opened;
    for (const prompt of ["three", "four", "five"]) await terminal.enter(`${prompt}\r`);
    await terminal.shows("The answer");
    answer.open({ calls: [suggest(remember("Use tabs"))] });
    await terminal.shows("1 candidate for memory waits");
    terminal.press("\u0004");
    expect((await terminal.done).status).toBe(0);
    expect(calls().join(" ")).toBe("turn turn dream turn turn turn dream");
  });
});

test.each([
  ["SIGINT", { status: 130 }],
  ["SIGKILL", { signal: "SIGKILL" }],
])("%s during a dream changes nothing, and holds up no later one", async (signal, ending) => {
  const { machine, server } = await dreamingMachine();
  await machine.json(["run", "hello", "--no-dream"]);
  server.script({ text: "half a thought", hang: true });
  const dream = machine.start(["dream"]);
  await server.received(2);
  dream.child.kill(signal);
  expect(await dream.done).toMatchObject(ending);
  expect(await withLibrary(machine, ({ memory }) => memory.history().items)).toEqual([]);
  expect(await machine.json(["dream"])).toMatchObject({ turns: 1 });
});

test("a dream that is held open can be shown, and then resolved or abandoned", async () => {
  const machine = newMachine();
  const hold = async (reverie, name) => {
    const options = { mode: "freudian" };
    await dreamOver(reverie, { Desire: [addPart("Whim", "id")] }, options);
    const meanwhile = () => reverie.memory.undoDream();
    const script = { Desire: [addPart(name, "id")] };
    return (await dreamOver(reverie, script, { ...options, meanwhile })).dream;
  };
  const [kept, dropped] = await withLibrary(machine, async (reverie) => [
    await hold(reverie, "Kept"),
    await hold(reverie, "Dropped"),
  ]);
  expect((await machine.run(["memory", "show", kept])).stdout).toMatch(/added Kept[^]*Conflict:/);
  expect(await machine.failure(["memory", "approve", kept])).toMatchObject({ status: 3 });
  await machine.json(["memory", "resolve", kept, "--keep", "proposed"]);
  await machine.json(["memory", "abandon", dropped]);
  expect(await machine.json(["memory", "candidates"])).toEqual([]);
  const parts = await machine.json(["parts", "--mode", "freudian"]);
  expect(parts.slice(3).filter(({ active }) => active)).toMatchObject([{ name: "Kept" }]);
});

onLinux("`memory review` walks the queue, with each diff", async () => {
  const machine = newMachine();
  const texts = ["Alpha", "Beta", "Gamma"];
  const queue = await withLibrary(machine, async (reverie) => {
    await dreamOver(
      reverie,
      texts.map((text) => remember(text)),
    );
    return reverie.memory.candidates.list().items.reverse();
  });
  const terminal = openTerminal(machine, ["memory", "review"]);
  const DOWN = "\u001b[B";
  for (const [position, { content }] of queue.entries()) {
    await terminal.shows(`+${content}`);
    await terminal.shows("Leave it for later");
    terminal.press(`${DOWN.repeat(position)}\r`);
  }
  expect((await terminal.done).status).toBe(0);
  const states = await withLibrary(machine, ({ memory }) =>
    queue.map(({ id }) => memory.candidates.get(id).state),
  );
  expect(states).toEqual(["approved", "rejected", "waiting"]);
});
