import { existsSync } from "node:fs";
import { plural } from "../../../base/text.ts";
import type { Workbench } from "../workbench.ts";
import { runCheckpointed } from "../checkpointed.ts";
import { refusal } from "../tool.ts";
import { DEFAULT_TIMEOUT_SECONDS, type Inputs } from "../workspace-tools.ts";
import { Excerpt } from "./excerpt.ts";
import { runInGroup, type Ending } from "./process-group.ts";

const MOST_OUTPUT_BYTES = 30_000;

export async function shell(bench: Workbench, input: Inputs["shell"]): Promise<string> {
  const { context, gate, cwd, signal, room, environment, redactor } = bench;
  const { command, timeout_seconds: seconds = DEFAULT_TIMEOUT_SECONDS } = input;
  if (!existsSync(cwd)) throw refusal(`The working directory, ${cwd}, no longer exists.`);
  await gate.authorize({ kind: "shell", tool: "shell", input, command, cwd });

  const excerpt = new Excerpt(Math.min(room, MOST_OUTPUT_BYTES));
  const onOutput = (bytes: Buffer) => excerpt.add(bytes);
  const ending = await runCheckpointed(context, "shell", () =>
    runInGroup({ command, cwd, environment, timeoutMs: seconds * 1000, signal, onOutput }),
  );

  const output = excerpt.text(redactor);
  if (ending !== 0) throw refusal(`${describe(ending, seconds)}\n${output}`);
  return output.trim() === "" ? "[It succeeded, with no output.]" : output;
}

function describe(ending: Ending, seconds: number): string {
  switch (ending) {
    case "timeout":
      return `The command timed out after ${plural(seconds, "second")}, and was stopped.`;
    case "interrupted":
      return "The command was interrupted by the user, and was stopped.";
    case "killed":
      return "The command was killed.";
    default:
      return `Exit status ${ending}.`;
  }
}
