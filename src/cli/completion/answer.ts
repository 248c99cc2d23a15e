import type { Command } from "../command.ts";
import { Invocation } from "../invocation.ts";
import type { Output } from "../output.ts";
import { complete } from "./complete.ts";

const MOST_SESSIONS = 200;

/** `reverie __complete WORD...`. It opens the store only for the handles of sessions. */
export async function answerShell(
  out: Output,
  typed: string[],
  commands: readonly [Command, ...Command[]],
): Promise<void> {
  const lines = await complete(typed, commands, async (folder, removed) => {
    const cli = new Invocation(folder === undefined ? {} : { C: folder }, out);
    try {
      return (await cli.reverie.sessions.list({ limit: MOST_SESSIONS, removed })).items;
    } finally {
      await cli.close();
    }
  });
  out.write(`${lines.join("\n")}\n`);
}
