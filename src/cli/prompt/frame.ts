/** What the foot of the terminal shows. */

import type { ChalkInstance } from "chalk";
import { oneLine, plural, printable } from "../../base/text.ts";
import type { Editor } from "./input/editor.ts";
import { fit, rowsOf, withoutTabs } from "./input/layout.ts";
import type { Frame, Size } from "./screen.ts";

/** Work under way. */
export interface Activity {
  label: string;
  since: number;
  /** The part of an answer that may still change, in rows that fit. */
  unsettled: () => string[];
}

interface Scene {
  editor: Editor;
  activity: Activity | undefined;
  queued: readonly string[];
  hint: string;
}

export const SPIN_MS = 100;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const MOST = { queued: 3, menu: 8, echoed: 30 };

/** Two columns are the marker's, and the last is the cursor's. */
export function inputColumns({ columns }: Size): number {
  return Math.max(columns - 3, 2);
}

export function composeFrame(scene: Scene, size: Size, style: ChalkInstance): Frame {
  const { editor, activity, queued, hint } = scene;
  const line = (text: string) => fit(text, size.columns - 1);
  const height = Math.max(size.rows - 1, 1);

  const { rows, row, column } = editor.draft.layout(inputColumns(size));
  const shown = windowOf(rows, row, Math.ceil(height / 2));
  const input = shown.items.map(({ text, start }, at) => {
    const isCut =
      at === 0 ? start > 0 : at === shown.items.length - 1 && shown.first + at < rows.length - 1;
    const marker = start === 0 ? style.cyan.bold("> ") : isCut ? style.dim("⋮ ") : "  ";
    return marker + withoutTabs(text);
  });

  const menu = menuLines(editor, line, style);
  const below = (menu.length > 0 ? menu : [style.dim(line(`  ${hint}`))]).slice(
    0,
    height - input.length,
  );
  const waiting = queued.slice(0, MOST.queued).map((text) => `  queued: ${oneLine(text, 500)}`);
  if (queued.length > MOST.queued) waiting.push(`  and ${queued.length - MOST.queued} more`);
  const status = activity ? [...activity.unsettled(), "", style.dim(line(spinner(activity)))] : [];
  const wanted = [...status, ...waiting.map((text) => style.yellow(line(text)))];
  const above = wanted.slice(Math.max(wanted.length - (height - input.length - below.length), 0));

  const lines = [...above, ...input, ...below];
  return { lines, row: above.length + row - shown.first, column: column + 2 };
}

/** How entered text stays in the scrollback. A long paste is cut short. */
export function echo(text: string, size: Size, style: ChalkInstance): string {
  const columns = inputColumns(size);
  const whole = printable(text).trimEnd();
  const rows = rowsOf(whole.slice(0, 2 * MOST.echoed * columns), columns);
  const lines = rows
    .slice(0, MOST.echoed)
    .map((row, at) => style.cyan(`${at === 0 ? ">" : " "} ${withoutTabs(row.text)}`));
  const left = whole.slice(rows[MOST.echoed]?.start ?? whole.length);
  if (left !== "") lines.push(style.dim(`  … and ${plural(left.split("\n").length, "more line")}`));
  return `${lines.join("\n")}\n`;
}

function spinner({ label, since }: Activity): string {
  const elapsed = performance.now() - since;
  const seconds = elapsed < 1000 ? "" : ` ${Math.floor(elapsed / 1000)}s`;
  return `${SPINNER.charAt((elapsed / SPIN_MS) % SPINNER.length)} ${label}…${seconds}`;
}

function menuLines({ menu, chosen }: Editor, line: (text: string) => string, style: ChalkInstance) {
  const width = Math.max(...menu.map((entry) => entry.line.length));
  const { items, first } = windowOf(menu, chosen, MOST.menu);
  const lines = items.map((entry, at) => {
    const text = `${entry.line.padEnd(width)}  ${entry.summary}`.trimEnd();
    return first + at === chosen ? style.cyan(line(`❯ ${text}`)) : style.dim(line(`  ${text}`));
  });
  const more = menu.length - first - items.length;
  return more > 0 ? [...lines, style.dim(line(`  ↓ ${more} more`))] : lines;
}

/** At most `count` of `all`, around the one at `position`. */
function windowOf<T>(all: T[], position: number, count: number): { items: T[]; first: number } {
  const first = Math.max(Math.min(position - (count >> 1), all.length - count), 0);
  return { items: all.slice(first, first + count), first };
}
