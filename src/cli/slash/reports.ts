import type { SlashCommand, SlashCommands } from "./command.ts";
import type * as Views from "./reports/views.ts";

function report(view: keyof typeof Views, summary: string, args?: string): SlashCommand {
  return {
    summary,
    ...(args && { args }),
    async run(context, argument) {
      const [views, { Sitting }] = await Promise.all([
        import("./reports/views.ts"),
        import("./reports/sitting.ts"),
      ]);
      const lines = await views[view](new Sitting(context), argument.trim());
      context.cli.out.write(lines.map((line) => `${line}\n`).join(""));
    },
  };
}

/** None of these asks a model. */
export const REPORTS: SlashCommands = {
  "/status": report("status", "Show the version, model, session and folder"),
  "/summary": report("summary", "Sum up the session and the changes in git"),
  "/insights": report("insights", "Count messages, tool calls and tokens by model"),
  "/usage": report("usage", "Show the requests and tokens so far"),
  "/cost": report("cost", "Show what the session has cost"),
  "/files": report("files", "List the files that were read, written or edited"),
  "/context": report("context", "Show what fills the context window"),
  "/ctx_viz": report("contextBars", "Draw the context window as bars"),
  "/thinkback": report("thinkback", "List the latest prompts", "[n]"),
  "/thinkback-play": report("playback", "Replay the latest messages, a line each", "[n]"),
};
