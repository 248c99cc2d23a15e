/** Carries out calls. This and all that it imports is loaded only once a tool is called. */

import { messageOf } from "../../base/errors.ts";
import { clip } from "../../base/text.ts";
import { isObject, type Json } from "../../sessions/events.ts";
import type { TurnContext } from "../turn-context.ts";
import { workbenchFor, type Workbench } from "./workbench.ts";
import { runCheckpointed } from "./checkpointed.ts";
import { locate } from "./files/locate.ts";
import { readFile } from "./files/read.ts";
import { editFile, writeFile } from "./files/write.ts";
import { interruption, unlessInterrupted } from "./interruption.ts";
import type { CustomTool } from "./options.ts";
import { glob, grep } from "./search/search.ts";
import { shell } from "./shell/shell.ts";
import { refusal, isRefusal } from "./tool.ts";
import type { Inputs } from "./workspace-tools.ts";

/** How long a caller's tool has to stop once its signal has aborted. */
const GRACE_MS = 1000;

const OWN: {
  [Name in keyof Inputs]: (bench: Workbench, input: Inputs[Name]) => string | Promise<string>;
} = { read_file: readFile, write_file: writeFile, edit_file: editFile, glob, grep, shell };

export function callOwn<Name extends keyof Inputs>(
  context: TurnContext,
  name: Name,
  input: Inputs[Name],
): Promise<string> {
  return onWorkbench(context, async (bench) => OWN[name](bench, input));
}

export function callCustom(context: TurnContext, tool: CustomTool, input: Json): Promise<string> {
  return onWorkbench(context, async ({ gate, signal, cwd, room, redactor }) => {
    if (!isObject(input)) throw refusal("The input is not a JSON object.");
    const run = () =>
      unlessInterrupted(signal, GRACE_MS, async () => {
        try {
          // A copy, since the call itself is sent to the model again.
          const value = (await tool.run(structuredClone(input), { signal, cwd })) ?? "Done.";
          return clip(
            redactor.text(typeof value === "string" ? value : JSON.stringify(value)),
            room,
          );
        } catch (error) {
          throw refusal(clip(redactor.text(`The tool failed: ${messageOf(error)}`), room));
        }
      });
    gate.refuseIfDenied("tool", tool.name);
    if (tool.readOnly) return run();
    await gate.authorize({ kind: "tool", tool: tool.name, input });
    return runCheckpointed(context, tool.name, run);
  });
}

/** The real path of `file`, if `read_file` would be allowed to read it. */
export async function readable(context: TurnContext, file: string): Promise<string> {
  return locate(await workbenchFor(context), file, "read").file;
}

/** The system's errors are the model's to hear of. The store's come as `ReverieError`s, and pass. */
async function onWorkbench(context: TurnContext, work: (bench: Workbench) => Promise<string>) {
  const { signal } = context.options;
  try {
    const bench = await workbenchFor(context);
    signal.throwIfAborted();
    return await work(bench);
  } catch (error) {
    if (isRefusal(error)) throw error;
    if (signal.aborted) throw interruption();
    const isSystemError = typeof (error as { errno?: unknown } | null)?.errno === "number";
    throw isSystemError ? refusal(clip(messageOf(error), 1000)) : error;
  }
}
