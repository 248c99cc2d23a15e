import { ReverieError } from "./errors.ts";
import { quote } from "./text.ts";

const MINUTES_IN: Record<string, number> = { h: 60, d: 24 * 60, w: 7 * 24 * 60 };

/** The first and the last minute since the epoch that `text`, a date or an age, stands for. */
export function periodOf(text: string, now: number): [number, number] {
  const minuteOf = (time: number) => Math.floor(time / 60_000);
  const [, count, unit = ""] = /^(\d{1,6})([hdw])$/.exec(text) ?? [];
  if (count) {
    const then = minuteOf(now) - Number(count) * (MINUTES_IN[unit] ?? 0);
    return [then, then];
  }

  const [date = "", year, month, day, time, zone = "Z"] =
    /^(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[T ]([\d:.]+)(Z|[+-]\d\d:\d\d)?)?)?)?$/.exec(text) ?? [];
  const start = new Date(date.slice(0, 10));
  const exact =
    time === undefined ? start.getTime() : Date.parse(`${date.slice(0, 10)}T${time}${zone}`);
  if (!year || Number.isNaN(exact) || (day && start.getUTCDate() !== Number(day)))
    throw new ReverieError("INVALID_INPUT", `${quote(text)} is not a date.`, {
      hint: "Use one such as 2025-11-20, 2025-11 or 7d.",
    });
  if (time) return [minuteOf(exact), minuteOf(exact)];
  if (day) start.setUTCDate(start.getUTCDate() + 1);
  else start.setUTCMonth(start.getUTCMonth() + (month ? 1 : 12));
  return [minuteOf(exact), minuteOf(start.getTime()) - 1];
}
