import { newMachine } from "../support/cli.js";

test("30 processes starting on an empty home all succeed", async () => {
  const machine = newMachine();
  const results = await Promise.all(
    Array.from({ length: 30 }, (_, number) => machine.run(["run", `prompt ${number}`])),
  );
  expect(results.filter(({ status, stderr }) => status !== 0 || /warning/.test(stderr))).toEqual(
    [],
  );

  const sessions = await machine.json(["sessions"]);
  expect(sessions.map(({ turns }) => turns)).toEqual(Array(30).fill(1));
  expect(new Set(sessions.map(({ handle }) => handle)).size).toBe(30);
  expect(await machine.json(["projects"])).toHaveLength(1);
});

test("a driven session can be read by anyone and changed by nobody else", async () => {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  await machine.json(["run", "older"]);
  server.script({ text: "thinking", hang: true });
  const driver = machine.start([...flags, "-s", "busy", "run", "slow"]);
  await driver.shows("thinking");

  // No model is named, so setting up this provider would be an error of its own.
  const unusable = ["--provider", "anthropic"];
  for (const args of [
    [...unusable, "--continue", "run", "x"],
    [...unusable, "--resume", "busy", "run", "x"],
    ["--resume", "busy"],
    ["-s", "busy", "run", "x"],
    ["--continue", "--fork-session", "run", "x"],
    ["sessions", "rename", "busy", "mine"],
    ["sessions", "remove", "busy"],
    ["sessions", "fork", "busy"],
  ]) {
    const message = expect.stringContaining(`process ${driver.child.pid}`);
    expect(await machine.failure(args)).toMatchObject({
      status: 3,
      code: "SESSION_DRIVEN",
      message,
    });
  }
  expect((await machine.json(["sessions"])).map(({ presence }) => presence)).toEqual([
    "driven",
    "idle",
  ]);
  expect((await machine.json(["sessions", "show", "busy"])).events).toMatchObject([
    { role: "user" },
  ]);

  driver.child.kill("SIGKILL");
  await driver.done;
  expect((await machine.json(["sessions"]))[0]).toMatchObject({ label: "busy", presence: "idle" });
  expect((await machine.json(["--continue", "run", "again"])).text).toBe("ok");
});

test.each(["SIGINT", "SIGTERM"])("%s settles the turn as interrupted", async (signal) => {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  server.script({ text: "partial", hang: true });
  const args = [...flags, "-s", "work", "run", "slow", "--turn-id", "t1"];
  const driver = machine.start(args);
  await driver.shows("partial");
  driver.child.kill(signal);

  const { status, stderr } = await driver.done;
  expect(status).toBe(130);
  expect(stderr).toContain("Turn interrupted; no completed answer was committed.");
  expect(await machine.json(["sessions", "log", "work"])).toMatchObject([
    { settlement: "interrupted" },
  ]);
  expect(await machine.failure(args)).toMatchObject({ status: 3, code: "TURN_DISPATCHED" });
});

test("a turn id makes `run` safe to repeat", async () => {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  const args = (prompt) => [...flags, "-s", "job", "run", prompt, "--turn-id", "night 1"];
  server.script({ status: 401, message: "bad key" }, { text: "Done." });

  expect(await machine.failure(args("Sum up"))).toMatchObject({ status: 1, code: "PROVIDER" });
  const finished = await machine.json(args("Sum up"));
  expect(await machine.json(args("Sum up"))).toEqual({ ...finished, reused: true });
  expect((await machine.run(args("Sum up"))).stdout).toBe("Done.\n");
  expect(await machine.failure(args("Other"))).toMatchObject({ status: 3, code: "TURN_MISMATCH" });
  expect(server.requests).toHaveLength(2);
  expect(await machine.json(["sessions", "log", "job"])).toMatchObject([
    { settlement: "completed" },
  ]);
});

test("a turn killed while waiting out a refusal can be finished", async () => {
  const machine = newMachine();
  const { server, flags } = await machine.serve();
  server.script({ status: 429, headers: { "retry-after": "50" } });
  const args = [...flags, "-s", "job", "run", "Sum up", "--turn-id", "t1"];
  const driver = machine.start([...args, "--stream"]);
  await driver.shows('"type":"retry"');
  driver.child.kill("SIGKILL");
  await driver.done;
  expect(await machine.json(args)).toMatchObject({ text: "ok", reused: false });
});

test("a reader that leaves early costs neither the turn nor an error", async () => {
  const machine = newMachine();
  const run = machine.start(["-s", "piped", "run", "hello"]);
  run.child.stdout.destroy();
  expect(await run.done).toMatchObject({ status: 0, stderr: expect.not.stringContaining("error") });
  expect(await machine.json(["sessions", "log", "piped"])).toMatchObject([
    { settlement: "completed" },
  ]);
});

test("a turn id with no session named finds the session of its first try", async () => {
  const machine = newMachine();
  const run = (prompt) => machine.json(["run", prompt, "--turn-id", "1"]);
  const first = await run("Sum up");
  expect(await run("Sum up")).toEqual({ ...first, reused: true });
  expect((await run("Something else")).session).not.toBe(first.session);
});
