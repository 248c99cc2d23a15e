import { oneLine, plural, printable } from "../../base/text.ts";
import { promptOf, textOf, type SessionEvent } from "../../sessions/events.ts";
import { publicEvents } from "../../sessions/export/public-events.ts";
import type { Session } from "../../sessions/session.ts";
import type { Output } from "../output.ts";

const RECAP_TURNS = 2;
const PROMPT_ROWS = 3;
const ANSWER_ROWS = 10;
const WIDEST = 200;

/** Shows how the conversation ended: the last prompts and their answers, on about one screen. */
export function recap(out: Output, session: Session): void {
  const transcript = session.read();
  const turns = transcript.turns({ limit: RECAP_TURNS + 1 }).items;
  const after = turns[RECAP_TURNS]?.seq ?? 0;
  const events = [...publicEvents(transcript.events({ after }))];
  if (session.turns > RECAP_TURNS)
    out.write(`${out.style.dim(`… ${plural(session.turns - RECAP_TURNS, "earlier turn")}`)}\n\n`);
  for (const { turn_id } of turns.slice(0, RECAP_TURNS).reverse()) {
    const own = events.filter((event) => "turn_id" in event && event.turn_id === turn_id);
    out.write(`${turnLines(out, own).join("\n")}\n\n`);
  }
}

function turnLines({ style, width }: Output, events: SessionEvent[]): string[] {
  const columns = Math.max(Math.min(width, WIDEST) - 3, 10);
  const prompt = textOf(events.map(promptOf).find(Boolean) ?? []);
  const answers = events
    .filter((event) => event.type === "message")
    .filter(({ role }) => role === "assistant");
  const calls = answers
    .flatMap(({ content }) => content)
    .filter(({ type }) => type === "tool_call");
  const answer = answers.findLast(({ content }) => /\S/.test(textOf(content)));
  const marker = events.findLast((event) => event.type === "turn_settled")?.marker;
  return [
    ...rowsOf(prompt, columns, PROMPT_ROWS).map((row) => `${style.cyan("│")} ${style.bold(row)}`),
    ...(calls.length > 0 ? [style.dim(plural(calls.length, "tool call"))] : []),
    ...(answer?.speaker ? [style.magenta(oneLine(answer.speaker, 60))] : []),
    ...(answer ? rowsOf(textOf(answer.content), columns, ANSWER_ROWS) : []),
    ...(marker ? [style.dim(marker)] : []),
  ];
}

/** The start of `text`, broken between words. */
function rowsOf(text: string, columns: number, most: number): string[] {
  const row = new RegExp(`.{1,${columns}}(?: |$)|.{${columns}}`, "gu");
  const rows = printable(text.trim().slice(0, (most + 1) * columns * 2))
    .split("\n")
    .flatMap((line) => line.match(row) ?? [""])
    .map((line) => line.trimEnd());
  return rows.length > most ? [...rows.slice(0, most - 1), `${rows[most - 1] ?? ""} …`] : rows;
}
