import manifest from "../../package.json" with { type: "json" };
import { parseArguments } from "./arguments.ts";
import type { Command } from "./command.ts";
import { agentsCommand } from "./commands/agents.ts";
import { careCommands } from "./commands/care.ts";
import { compactCommand } from "./commands/compact.ts";
import { completionCommand } from "./commands/completion.ts";
import { configCommands } from "./commands/config.ts";
import { connectCommand, mcpCommand } from "./commands/connect.ts";
import { promptCommand, runCommand } from "./commands/converse.ts";
import { dreamCommands } from "./commands/dreams.ts";
import { goalCommands } from "./commands/goal.ts";
import { doctorCommand } from "./commands/doctor.ts";
import { importCommand } from "./commands/import.ts";
import { loopCommands, scheduleCommand } from "./commands/loops.ts";
import { memoryCommands } from "./commands/memory.ts";
import { memoryHistoryCommands } from "./commands/memory-history.ts";
import { memoryReviewCommands } from "./commands/memory-review.ts";
import { partCommands } from "./commands/parts.ts";
import { projectCommands } from "./commands/projects.ts";
import { purgeCommand } from "./commands/purge.ts";
import { rewindCommands } from "./commands/rewind.ts";
import { searchCommand } from "./commands/search.ts";
import { messageCommands } from "./commands/send.ts";
import { serveCommand } from "./commands/serve.ts";
import { sessionCommands } from "./commands/sessions.ts";
import { syncCommands } from "./commands/sync.ts";
import { taskCommands } from "./commands/tasks.ts";
import { watchCommand } from "./commands/watch.ts";
import { LoggedOutput } from "./diagnostics.ts";
import { asReverieError, EXIT_STATUS } from "./exit.ts";
import { Invocation } from "./invocation.ts";

const COMMANDS: [Command, ...Command[]] = [
  promptCommand,
  runCommand,
  ...sessionCommands,
  watchCommand,
  ...rewindCommands,
  compactCommand,
  ...goalCommands,
  ...memoryCommands,
  ...memoryHistoryCommands,
  ...memoryReviewCommands,
  ...dreamCommands,
  ...partCommands,
  agentsCommand,
  importCommand,
  connectCommand,
  mcpCommand,
  searchCommand,
  ...loopCommands,
  scheduleCommand,
  serveCommand,
  ...taskCommands,
  ...messageCommands,
  ...projectCommands,
  purgeCommand,
  ...syncCommands,
  ...careCommands,
  doctorCommand,
  ...configCommands,
  completionCommand,
];

async function main(argv: string[]): Promise<void> {
  // Known before parsing, so that a usage error can be JSON too.
  const out = new LoggedOutput(argv.find((arg) => arg === "--json" || arg === "--") === "--json");
  process.on("uncaughtExceptionMonitor", (error) => out.log("crash", error));
  const fail = (thrown: unknown) => {
    const error = asReverieError(thrown);
    out.error(error);
    process.exitCode = EXIT_STATUS[error.kind];
  };

  let cli: Invocation | undefined;
  try {
    if (argv[0] === "__complete") {
      const { answerShell } = await import("./completion/answer.ts");
      await answerShell(out, argv.slice(1), COMMANDS);
      return;
    }
    if (argv[0] === "__hook") {
      await (await import("./connect/hook.ts")).answerHook(out);
      return;
    }
    const { command, args, flags } = parseArguments(argv, COMMANDS);
    out.command = command.name;
    cli = new Invocation(flags, out);
    if (flags.version) out.result({ version: manifest.version }, () => [manifest.version]);
    else if (flags.help && out.isJson) {
      out.jsonLine((await import("./manual.ts")).manualOf(command, COMMANDS));
    } else if (flags.help) {
      const { helpFor } = await import("./help.ts");
      out.write(await helpFor(command, COMMANDS, out.width));
    } else {
      // A plain check changes nothing, and a repair must not wait on a damaged store.
      if (command !== doctorCommand) await cli.recover();
      await command.run(cli, ...args);
    }
    await out.flush();
  } catch (error) {
    fail(error);
  }
  // The command's own outcome is out already, and whatever it saved is safe.
  await cli?.close().catch((error: unknown) => out.warn(asReverieError(error)));
}

void main(process.argv.slice(2));
