/** The one list that every picker and question of the slash commands is drawn with. */

import { PassThrough } from "node:stream";
import { createPrompt, isEnterKey, useEffect, useKeypress, useState } from "@inquirer/core";
import { hasCode, ReverieError } from "../../base/errors.ts";
import type { Page } from "../../base/page.ts";
import { oneLine } from "../../base/text.ts";
import { fit, type Canvas } from "../render/table.ts";
import { edited, menuOutput } from "./dumb-terminal.ts";

export interface Menu<T> {
  title: string;
  /** At least the first `count` items that match what was typed, if there are so many. */
  items(count: number, typed: string): Page<T>;
  /** A line for each item on the screen, after any heading. */
  lines(canvas: Canvas, items: T[]): string[];
  /** More about the item under the cursor. */
  detail?: (item: T) => string;
  /** What the keys do, besides moving. */
  hint: string;
  /** Whether typing filters. If not, a digit moves to that item. */
  filters?: boolean;
  /** Letters that end the menu when pressed with Ctrl. */
  controls?: string[];
  /** Where an earlier showing left off. */
  from?: Position | undefined;
}

export interface Position {
  at: number;
  typed: string;
}

export interface Choice<T> extends Position {
  /** Only a control can end a menu in which nothing matches. */
  item: T | undefined;
  control?: string;
}

const MOST_ROWS = 15;
/** The title, a heading, the detail, the hint, and one to spare. */
const OTHER_ROWS = 5;
const ESCAPE = "\u001b";
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Esc gives `undefined`, to go one step back. Ctrl+C, Ctrl+D and signals throw `INTERRUPTED`. */
export async function showMenu<T>(out: Canvas, menu: Menu<T>): Promise<Choice<T> | undefined> {
  const { stdin } = process;
  const wasRaw = stdin.isRaw;
  const input = Object.assign(new PassThrough(), { isTTY: true });
  const leaving = new AbortController();
  const stop = () => leaving.abort();
  // Readline would wait half a second to see whether Esc starts a sequence.
  const receive = (keys: Buffer | string) =>
    keys.toString().replaceAll(ESCAPE, "") === "" ? leaving.abort(ESCAPE) : input.write(keys);
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  stdin.setRawMode(true).on("data", receive).on("end", stop).resume();
  try {
    return await promptFor(out, menu)(
      {},
      { input, output: menuOutput(), signal: leaving.signal, clearPromptOnDone: true },
    );
  } catch (cause) {
    if (leaving.signal.reason === ESCAPE) return undefined;
    if (!leaving.signal.aborted && (cause as Error).name !== "ExitPromptError") throw cause;
    throw new ReverieError("INTERRUPTED", "Nothing was chosen.", { hint: "", cause });
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
    stdin.off("data", receive).off("end", stop).pause().setRawMode(wasRaw);
  }
}

/** Asks for one of a few `answers`, each a value and its wording. */
export async function pickAnswer<const T>(
  out: Canvas,
  title: string,
  answers: readonly (readonly [value: T, name: string])[],
): Promise<T | undefined> {
  const items = answers.map(([value, name], at) => ({ value, name: `${at + 1}. ${name}` }));
  const choice = await showMenu(out, {
    title,
    items: () => ({ items, more: false }),
    lines: ({ width }, shown) => shown.map(({ name }) => fit(oneLine(name, 200), width)),
    hint: "Enter chooses · Esc goes back",
  });
  return choice?.item?.value;
}

/** Ctrl+C at a menu is how a person leaves, and no error. */
export async function untilLeft(menus: () => Promise<void>): Promise<void> {
  try {
    await menus();
  } catch (error) {
    if (!hasCode(error, "INTERRUPTED")) throw error;
  }
}

/** Whether `text`, which is in lower case, has every word that was typed. */
export function matcherOf(typed: string): (text: string) => boolean {
  const words = typed.toLowerCase().split(/\s+/);
  return (text) => words.every((word) => text.includes(word));
}

function promptFor<T>(out: Canvas, menu: Menu<T>) {
  return createPrompt<Choice<T>, object>((_, done) => {
    const [position, setPosition] = useState(menu.from ?? { at: 0, typed: "" });
    const { typed } = position;
    const size = Math.max(1, Math.min(MOST_ROWS, (process.stdout.rows || 24) - OTHER_ROWS));
    const page = menu.items(position.at + 2 * size, typed);
    const within = (row: number) => Math.max(0, Math.min(row, page.items.length - 1));
    const at = within(position.at);
    const item = page.items[at];

    useEffect((reader) => reader.write(typed), []);
    useKeypress((key, reader) => {
      const { name, ctrl } = key;
      const steps: Record<string, number> = ctrl
        ? { p: -1, n: 1 }
        : { up: -1, down: 1, pageup: -size, pagedown: size, home: -Infinity, end: Infinity };
      const step = steps[name];
      if (!menu.filters) reader.clearLine(0);
      if (ctrl && menu.controls?.includes(name)) done({ item, at, typed, control: name });
      else if (isEnterKey(key)) {
        if (item !== undefined) done({ item, at, typed });
        // Readline has emptied its line.
        else reader.write(typed);
      } else if (step !== undefined) setPosition({ at: within(at + step), typed });
      else if (edited(reader.line) !== typed) setPosition({ at: 0, typed: edited(reader.line) });
      else if (!menu.filters && /^[1-9]$/.test(name))
        setPosition({ at: within(Number(name) - 1), typed });
    });

    const title = out.style.bold(fit(oneLine(menu.title, 200), out.width - 2));
    return [
      `${title} ${typed.replace(/\p{Cc}/gu, " ")}`,
      linesOf(out, menu, page, at, size).join("\n"),
    ];
  });
}

function linesOf<T>(
  out: Canvas,
  menu: Menu<T>,
  { items, more }: Page<T>,
  at: number,
  size: number,
) {
  const { style } = out;
  const width = out.width - 3;
  const first = at - (at % size);
  const shown = items.slice(first, first + size);
  const lines = shown.length > 0 ? menu.lines({ style, width }, shown) : ["Nothing matches."];
  const cursor = lines.length - shown.length + at - first;
  const item = items[at];
  const isPaged = items.length > size;
  const count = isPaged ? `${at + 1}/${items.length}${more ? "+" : ""} · PgUp/PgDn · ` : "";
  const notes = [
    ...(item !== undefined && menu.detail ? [menu.detail(item)] : []),
    count + menu.hint,
  ];
  return [
    ...lines.map((line, row) => (row === cursor ? style.cyan(`❯ ${line}`) : `  ${line}`)),
    ...notes.map((note) => style.dim(`  ${fit(oneLine(note, 400), width)}`)),
  ];
}
