import { hasCode } from "../../base/errors.ts";
import { sayIfCandidatesWait } from "../commands/memory-review.ts";
import { Conversation } from "../conversation.ts";
import { asReverieError } from "../exit.ts";
import type { Invocation } from "../invocation.ts";
import { showAnswer } from "../render/answer.ts";
import { recap } from "../render/recap.ts";
import type { PromptContext } from "../slash/command.ts";
import { LineReader } from "./line-reader.ts";
import { completionsOf, describeSettings, runSlashCommand } from "../slash/registry.ts";

/** The interactive prompt. A failed turn or command is reported, and the conversation goes on. */
export async function converse(cli: Invocation, firstPrompt: string | undefined): Promise<void> {
  const { out } = cli;
  const conversation = await Conversation.open(cli, "user");
  if (conversation.session) recap(out, conversation.session);
  out.notice(`${describeSettings(conversation)} · /help lists commands`);
  sayIfCandidatesWait(out, conversation.memory);

  const reader = new LineReader(
    out.style.cyan.bold("> "),
    completionsOf("/").map(({ line }) => line),
  );
  cli.keyboard = reader;
  const leave = () => reader.close();
  const suggest = (text: string) => reader.suggest(text);
  conversation.dreams.whenQuiet = (show) => reader.betweenPrompts(show);
  const isSignalled = await cli.interruptible(async (ending) => {
    // A signal from outside ends the prompt. Ctrl+C is a key here, and ends only the turn.
    ending.addEventListener("abort", leave);
    for (
      let line = firstPrompt ?? (await reader.next());
      line !== undefined;
      line = await reader.next()
    ) {
      const prompt = line;
      if (prompt.trim() === "") continue;
      const turn = new AbortController();
      reader.onInterrupt = () => turn.abort();
      try {
        const signal = AbortSignal.any([turn.signal, ending]);
        const send: PromptContext["send"] = (text, options) =>
          showAnswer(out, (onProgress) =>
            conversation.send(text, { ...options, signal, onProgress }),
          );
        const withTerminal = <T>(work: () => Promise<T>) => reader.withTerminal(work);
        const context = { cli, conversation, leave, suggest, signal, send, withTerminal };
        if (await runSlashCommand(context, prompt)) continue;
        await send(prompt);
        out.write("\n");
        conversation.dreams.startIfDue();
      } catch (error) {
        if (!hasCode(error, "INTERRUPTED")) out.error(asReverieError(error));
      }
    }
    return ending.aborted;
  });
  out.write("\n");
  reader.showHeld();
  conversation.sayHowToResume();
  if (!isSignalled) await conversation.end();
}
