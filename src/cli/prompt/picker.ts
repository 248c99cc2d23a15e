import { hasCode, ReverieError } from "../../base/errors.ts";
import { oneLine, quote } from "../../base/text.ts";
import type { Session } from "../../sessions/session.ts";
import type { SessionSummary } from "../../sessions/summary.ts";
import type { TurnSummary } from "../../sessions/transcript.ts";
import { asReverieError } from "../exit.ts";
import type { Invocation } from "../invocation.ts";
import { table, type Canvas } from "../render/table.ts";
import { ago } from "../render/time.ts";
import { matcherOf, showMenu, type Menu, type Position } from "./menu.ts";

/** From this many columns on, there is room for handles beside the labels. */
const WIDE = 120;
/** Below this many, only the line under the list names the origin of a fork. */
const NARROW = 70;

interface Row extends SessionSummary {
  /** The handle of the session that it was forked from. */
  origin: string;
  searched: string;
}

/**
 * Asks which session to carry on in, and gives its id, which may be that of a fork made on the way.
 * `current` is the session that this process drives.
 */
export async function pickSession(cli: Invocation, current?: Session): Promise<string | undefined> {
  let all = false;
  let rows = await rowsOf(cli, all);
  if (rows.length === 0) {
    throw new ReverieError("NOT_FOUND", "This project has no session to resume.", {
      hint: "`reverie sessions --all` lists those of other projects.",
    });
  }
  let from: Position | undefined;
  for (;;) {
    const choice = await showMenu(cli.out, { ...sessionMenu(rows, all, current), from });
    if (!choice?.control) return choice?.item?.id;
    from = choice;
    if (choice.control === "a") {
      all = !all;
      rows = await rowsOf(cli, all);
      from = { at: 0, typed: choice.typed };
    } else if (choice.item) {
      const fork = await forkAtChosenTurn(cli, choice.item, current);
      if (fork) return fork.id;
    }
  }
}

async function rowsOf({ reverie }: Invocation, all: boolean): Promise<Row[]> {
  const { items } = await reverie.sessions.list({ all, limit: 0 });
  const handles = new Map(items.map(({ id, handle }) => [id, handle]));
  return items.map((session) => {
    const { handle, label, forked_from } = session;
    const origin = forked_from ? (handles.get(forked_from.session) ?? forked_from.session) : "";
    return { ...session, origin, searched: `${handle} ${label}`.toLowerCase() };
  });
}

function sessionMenu(rows: Row[], all: boolean, current: Session | undefined): Menu<Row> {
  return {
    title: `Resume which session${all ? ", of any project" : ""}? Type to filter:`,
    filters: true,
    controls: ["f", "a"],
    hint: `Ctrl+F forks · Ctrl+A ${all ? "this project" : "all projects"} · Esc leaves`,
    items(_, typed) {
      const matches = matcherOf(typed);
      const items = rows.filter(({ id, searched }) => matches(searched) || id === typed);
      return { items, more: false };
    },
    lines: (canvas, shown) => sessionLines(canvas, shown, current),
    detail: ({ handle, origin, cwd }) =>
      [handle, origin && `fork of ${origin}`, cwd].filter(Boolean).join(" · "),
  };
}

function sessionLines(canvas: Canvas, rows: Row[], current: Session | undefined): string[] {
  const isWide = canvas.width >= WIDE;
  const columns: Record<string, false | ((row: Row) => string)> = {
    UPDATED: ({ updated_at }) => ago(updated_at),
    TURNS: ({ turns }) => String(turns),
    STATE: ({ id, presence }) => (id === current?.id ? "current" : presence),
    HANDLE: isWide && (({ handle }) => handle),
    "FORK OF":
      canvas.width >= NARROW &&
      rows.some(({ origin }) => origin) &&
      (({ origin }) => oneLine(origin, isWide ? 40 : 16)),
    LABEL: ({ label, handle }) => label || handle,
  };
  const shown = Object.entries(columns).flatMap(([name, cell]) => (cell ? [{ name, cell }] : []));
  return table(
    canvas,
    shown.map(({ name }) => name),
    rows.map((row) => shown.map(({ cell }) => cell(row))),
  );
}

/** A refusal is reported, and leaves the person in the picker. */
async function forkAtChosenTurn(cli: Invocation, source: Row, current: Session | undefined) {
  const { reverie, out } = cli;
  try {
    const transcript = await reverie.sessions.read(source.id);
    if (transcript.headNode === null) {
      out.notice(`${source.handle} has no settled turn to fork from.`);
      return undefined;
    }
    const choice = await showMenu<TurnSummary>(out, {
      title: `Fork ${source.handle} after which turn?`,
      hint: "Enter forks · Esc goes back",
      items: (limit) => transcript.turns({ limit }),
      lines: turnLines,
    });
    if (!choice?.item) return undefined;
    const options = { node: choice.item.node_id };
    const fork = await (source.id === current?.id
      ? current.fork(options)
      : reverie.sessions.fork(source.id, options));
    out.notice(`Forked ${source.handle} after ${quote(choice.item.prompt)}.`);
    return fork;
  } catch (error) {
    if (!hasCode(error, "SESSION_DRIVEN", "SESSION_REMOVED", "DAMAGED")) throw error;
    out.error(asReverieError(error));
    return undefined;
  }
}

function turnLines(canvas: Canvas, turns: TurnSummary[]): string[] {
  const rows = turns.map(({ node_id, at, settlement, prompt }) => [
    node_id.slice(0, 7),
    ago(at),
    settlement,
    prompt,
  ]);
  return table(canvas, ["NODE", "SETTLED", "AS", "PROMPT"], rows);
}
