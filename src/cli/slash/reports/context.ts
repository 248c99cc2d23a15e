import type { ContextUse } from "../../../reports/context.ts";
import { table } from "../../render/table.ts";
import { latestMessages } from "./history.ts";
import { figure, note, paragraphs, percent } from "./layout.ts";
import type { Sitting } from "./sitting.ts";

type Share = [name: string, tokens: number];

const CELLS = 20;
const NEARLY_FULL = 0.8;
const LAST_LINES = 4;

/** A Markdown table, aligned so that it also reads as it is. */
export async function context(sitting: Sitting): Promise<string[]> {
  const use = await sitting.contextUse();
  const { instructions, tools, memory, summary, user, assistant, files, results } = use.shares;
  const shares: Share[] = [
    ["Instructions", instructions],
    ["Tool definitions", tools],
    ["Memory and skills", memory],
    ...ifAny(["Summary", summary]),
    ["Conversation", user + assistant],
    ["Files read", files],
    ["Other tool results", results],
    ...remainder(use),
  ];
  const row = (name: string, tokens: string, share: string) =>
    `| ${name.padEnd(20)} | ${tokens.padStart(11)} | ${share.padStart(7)} |`;
  const rows = [
    sitting.out.style.dim(row("Part", "Tokens", "Share")),
    sitting.out.style.dim(row("-".repeat(20), `${"-".repeat(10)}:`, `${"-".repeat(6)}:`)),
    ...shares.map(([name, tokens]) => row(name, figure(tokens), percent(tokens, use.window))),
  ];
  return paragraphs(rows, verdict(sitting, use));
}

export async function contextBars(sitting: Sitting): Promise<string[]> {
  const { out } = sitting;
  const use = await sitting.contextUse();
  const { instructions, tools, memory, summary, user, assistant, files, results } = use.shares;
  const shares: Share[] = [
    ["Project context", instructions + tools + memory],
    ...ifAny(["Summary", summary]),
    ["User", user],
    ["Assistant", assistant],
    ["Tool results", files + results],
    ...remainder(use),
  ];
  const bars = shares.map(([name, tokens]) => {
    const cells = Math.round((tokens / use.window) * CELLS);
    const filled = Math.min(Math.max(cells, tokens > 0 ? 1 : 0), CELLS);
    const bar = out.style.cyan("█".repeat(filled)) + out.style.dim("░".repeat(CELLS - filled));
    const share = percent(tokens, use.window).padStart(7);
    return `${name.padEnd(20)} ${bar} ${share} ${figure(tokens).padStart(11)}`;
  });
  const latest = table(out, ["FROM", "LATEST MESSAGES"], latestMessages(sitting, LAST_LINES));
  return paragraphs(bars, verdict(sitting, use), latest);
}

function remainder({ shares, free }: ContextUse): Share[] {
  return [...ifAny(["Provider counts more", shares.uncounted]), ["Free space", free]];
}

function ifAny(share: Share): Share[] {
  return share[1] > 0 ? [share] : [];
}

function verdict({ out }: Sitting, { used, window, compactsAt }: ContextUse): string[] {
  const size = `About ${figure(used)} of ${figure(window)} tokens.`;
  const lines = note(out, `${size} Compaction starts above ${figure(compactsAt)}.`);
  if (used < window * NEARLY_FULL) return lines;
  const warning = `The context is ${percent(used, window)} full. /compact makes room.`;
  return [...lines, out.style.yellow(warning)];
}
