import { hasCode } from "../../base/errors.ts";
import { publicEvents } from "../../sessions/export/public-events.ts";
import type { Session } from "../../sessions/session.ts";
import { sayIfCandidatesWait } from "../commands/memory-review.ts";
import { Conversation } from "../conversation.ts";
import { asReverieError } from "../exit.ts";
import type { Invocation } from "../invocation.ts";
import type { Output } from "../output.ts";
import { showAnswer } from "../render/answer.ts";
import { transcriptLines } from "../render/transcript.ts";
import { LineReader } from "./line-reader.ts";
import { describeSettings, runSlashCommand, SLASH_COMMAND_NAMES } from "./slash-commands.ts";

const RECAP_TURNS = 2;
const RECAP_LINES = 40;

/** The interactive prompt. A failed turn or command is reported, and the conversation goes on. */
export async function converse(cli: Invocation, firstPrompt: string | undefined): Promise<void> {
  const { out } = cli;
  const conversation = await Conversation.open(cli, "user");
  if (conversation.session) recap(out, conversation.session);
  out.notice(`${describeSettings(conversation)} · /help lists commands`);
  sayIfCandidatesWait(out, conversation.memory);

  const reader = new LineReader(out.style.cyan.bold("> "), SLASH_COMMAND_NAMES);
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
        if (await runSlashCommand({ cli, conversation, leave, suggest, signal }, prompt)) continue;
        await showAnswer(
          out,
          (onProgress) => conversation.send(prompt, { signal, onProgress }),
          signal,
        );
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

/** Shows how the conversation ended. */
function recap(out: Output, session: Session): void {
  const transcript = session.read();
  const after = transcript.turns({ limit: RECAP_TURNS + 1 }).items[RECAP_TURNS]?.seq ?? 0;
  const events = [...transcript.events({ after })].filter(({ seq }) => !transcript.isRewound(seq));
  const lines = [...transcriptLines(publicEvents(events), out.style)].join("\n").split("\n");
  const shown =
    lines.length > RECAP_LINES ? [out.style.dim("…"), ...lines.slice(-RECAP_LINES)] : lines;
  out.write(`${shown.join("\n")}\n\n`);
}
