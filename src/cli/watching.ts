import type { SessionEvent } from "../sessions/events.ts";
import type { Invocation } from "./invocation.ts";
import { jsonText } from "./output.ts";
import { sessionHeading } from "./render/sessions.ts";
import { transcriptLines } from "./render/transcript.ts";

const TURNS_SHOWN_FIRST = 3;

/** Prints a session's events as they come, until Ctrl+C or until the reader leaves. */
export function watch(cli: Invocation, selector: string): Promise<void> {
  const { reverie, out, flags } = cli;
  const asJson = out.isJson || flags.stream === true;
  const given = cli.wholeNumber("after");
  const shown: { speaker?: string | undefined } = {};
  const linesOf = (event: SessionEvent) =>
    asJson ? [jsonText(event)] : transcriptLines([event], out.style, shown);
  const print = (lines: Iterable<string>) => out.stream(Array.from(lines, (line) => `${line}\n`));
  const onRewrite = (after: number) => {
    shown.speaker = undefined;
    out.notice(
      `An import, a sync or a purge replaced the events after seq ${after}. The session goes on from there.`,
    );
  };

  return cli.interruptible(async (signal) => {
    const session = await reverie.sessions.get(selector);
    const after = given ?? (await seqBeforeLastTurns(cli, session.id));
    const follower = await reverie.sessions.follower(session.id, { after, signal, onRewrite });
    if (!asJson) {
      await print(sessionHeading(out, session));
      if (after > 0) out.notice(`Starting after seq ${after}; --after 0 shows all of it.`);
    }
    for await (const event of follower.events()) {
      await print(linesOf(event));
      if (out.isBroken) return;
    }
  });
}

async function seqBeforeLastTurns({ reverie }: Invocation, id: string): Promise<number> {
  const transcript = await reverie.sessions.read(id);
  const { items } = transcript.turns({ limit: TURNS_SHOWN_FIRST + 1, rewound: true });
  return items[TURNS_SHOWN_FIRST]?.seq ?? 0;
}
