import { newMachine } from "../support/cli.js";
import { cueOf } from "./support.js";

test("choosing a mode says what a turn costs, and a wide round prints nothing else", async () => {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  server.answerWith(() => server.received(7));
  const args = [...flags, "--mode", "ifs", "-c", "max_parallel=7", "run", "hello there"];
  const { stdout, stderr } = await machine.run(args);
  expect(stdout).toBe("ok\n");
  expect(server.requests).toHaveLength(8);
  expect(stderr.trimEnd().split("\n")).toEqual([
    expect.stringContaining("a turn takes 8 model calls"),
    "Self answers.",
    expect.stringContaining("To carry on"),
  ]);
});

test("`parts focus` and `--to` choose the speaker from one process to the next", async () => {
  const machine = newMachine();
  machine.flags = ["--no-dream"];
  const first = await machine.json(["--mode", "jungian", "run", "hi there", "--to", "persona"]);
  expect(first).toMatchObject({ speaker: "Interface", relationship: null });
  await machine.json(["--continue", "parts", "focus", "shadow"]);
  expect(await machine.json(["--continue", "run", "and now?"])).toMatchObject({
    speaker: "Shadow",
  });
  expect(await machine.failure(["--continue", "run", "you?", "--to", "Hope"])).toMatchObject({
    status: 2,
    hint: expect.stringContaining("Continuity"),
  });
});

test("what a part keeps is streamed to nobody, and can be audited", async () => {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  const calls = [
    { name: "remember", input: { content: "secretnote", type: "private" } },
    { name: "state_report", input: { activation: 0.7 } },
    { name: "peer_send", input: { to: "Desire", message: "secretmail" } },
  ];
  server.answerWith((body) =>
    cueOf(body) === "Reality drafts" ? { text: "secretdraft", calls } : { text: "" },
  );
  const args = [
    ...flags,
    "--mode",
    "freudian",
    "-c",
    "max_rounds=1",
    "run",
    "hi there",
    "--stream",
  ];
  const { stdout, stderr } = await machine.run(args);
  expect(stdout + stderr).not.toContain("secret");
  expect(JSON.parse(stdout.trimEnd().split("\n").at(-1))).toMatchObject({
    speaker: "Reality",
    limited: true,
    limit_reasons: ["peer-rounds"],
    response_outcome: "empty",
  });

  expect((await machine.json(["--continue", "parts"]))[1]).toMatchObject({
    name: "Reality",
    role: "ego",
    active: true,
    activation: 0.7,
  });
  const kept = await machine.json(["memory", "list", "--part", "Reality"]);
  await machine.json(["memory", "forget", kept.find(({ type }) => type === "private").id]);
  const { stdout: exported } = await machine.run(["memory", "export"]);
  expect(exported).toContain("secretdraft");
  expect(exported).not.toContain("secretnote");
});
