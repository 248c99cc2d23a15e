import { runInGroup } from "../../src/agent/tools/shell/process-group.ts";
import { scratchFolder } from "../support/scratch.js";

test("a command that leaves its input unread has only its own words on standard error", async () => {
  let errors = "";
  const ending = await runInGroup({
    // The sleeper keeps the input's pipe open, so its feeder is still there to be stopped.
    command: "sleep 30 <&0 & echo nope >&2; exit 2",
    cwd: scratchFolder(),
    environment: { PATH: process.env.PATH },
    timeoutMs: 20_000,
    signal: new AbortController().signal,
    onOutput: () => undefined,
    dialogue: { input: "x".repeat(1 << 20), onError: (bytes) => (errors += bytes) },
  });
  expect([ending, errors]).toEqual([2, "nope\n"]);
});
