/** The demo summarises by plain rules: it quotes prompts and answers, and lists the paths in calls. */

import { oneLine } from "../../base/text.ts";

const ELEMENT = /^<(handover|user|assistant|tool_call)\b([^>]*)>([^]*?)<\/\1>$/gm;
const PATH = /"(?:file_)?path":"((?:[^"\\]|\\.)*)"/g;
const DECISION = /\b(decided?|chose|agreed|instead|let's|we will|must|never|always)\b/i;
const HEADINGS = ["Goal", "Tasks", "Files", "Decisions", "Next"] as const;
const BYTES_PER_WORD = 7;
const LONGEST_ITEM = 160;

type Heading = (typeof HEADINGS)[number];

export function summaryOf(conversation: string): string {
  const words = Number(/^<conversation words="(\d+)"/.exec(conversation)?.[1] ?? 0);
  const share = (words * BYTES_PER_WORD) / HEADINGS.length;
  const found = [...itemsIn(conversation)];
  const sections = HEADINGS.flatMap((heading) => {
    const items = found
      .filter(([under]) => under === heading)
      .map(([, item]) => `- ${oneLine(item, Math.max(Math.min(LONGEST_ITEM, share), 20))}`);
    const chosen = { Goal: items.slice(0, 1), Next: items.slice(-1) }[heading as string];
    const lines = latestWithin([...new Set(chosen ?? items)], share);
    return lines.length > 0 ? [`## ${heading}`, ...lines] : [];
  });
  return ["<summary>", "[demo] Made by rules, not by a model.", ...sections, "</summary>"].join(
    "\n",
  );
}

function* itemsIn(conversation: string): Generator<[Heading, string]> {
  for (const [, tag, attributes = "", text = ""] of conversation.matchAll(ELEMENT)) {
    if (tag === "handover") yield* itemsOfEarlier(text);
    else if (tag === "tool_call") {
      for (const [, path = ""] of text.matchAll(PATH)) yield ["Files", path];
      if (attributes.includes(' unfinished="')) yield ["Tasks", `Unfinished call: ${text}`];
    } else {
      const decision = text.split(/\n|(?<=[.!?])\s/).find((sentence) => DECISION.test(sentence));
      if (decision) yield ["Decisions", decision];
      if (tag === "user") yield ["Goal", text];
      yield [tag === "user" ? "Tasks" : "Next", text];
    }
  }
}

/** Another summariser's lines count as tasks unless they stand under one of these headings. */
function* itemsOfEarlier(summary: string): Generator<[Heading, string]> {
  let heading: Heading = "Tasks";
  for (const line of summary.split("\n")) {
    if (line.startsWith("#")) heading = HEADINGS.find((known) => line.includes(known)) ?? "Tasks";
    else if (/\S/.test(line) && !line.startsWith("[demo]"))
      yield [heading, line.replace(/^- /, "")];
  }
}

/** The last of `lines` that fit in `bytes`, and at least one. */
function latestWithin(lines: string[], bytes: number): string[] {
  let room = bytes;
  const over = lines.findLastIndex((line) => (room -= Buffer.byteLength(line) + 1) < 0);
  return lines.slice(Math.min(over + 1, lines.length - 1));
}
