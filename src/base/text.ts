// eslint-disable-next-line no-control-regex
const COLOUR_CODE = /\u001b\[[\d;]*m/g;

/**
 * `text` as one printable line of at most `limit` characters: fit for a label, a commit subject
 * or a table cell. Control characters and bidirectional overrides become spaces.
 */
export function oneLine(text: string, limit: number): string {
  if (text.length <= limit && /^[!-~]+(?: [!-~]+)*$/.test(text)) return text;
  const line = text
    .trimStart()
    .slice(0, limit * 8)
    .replace(COLOUR_CODE, "")
    .replace(/[\s\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]+/gu, " ")
    .trim();
  if (line.length <= limit) return line;
  const characters = Array.from(line);
  if (characters.length <= limit) return line;
  const kept = characters.slice(0, limit - 1).join("");
  return `${kept.trimEnd()}…`;
}

/** `text` in quotes, short enough for an error message. */
export function quote(text: string): string {
  return `"${oneLine(text, 60)}"`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Orders by UTF-16 code unit, the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/**
 * `text` with no character that a terminal would act on. Line ends become `\n`, colour codes go,
 * and every other control character but the tab shows as a symbol.
 */
export function printable(text: string): string {
  if (!/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/u.test(text)) return text;
  return text
    .replace(/\r\n?/g, "\n")
    .replace(COLOUR_CODE, "")
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, (control) => {
      const code = control.charCodeAt(0);
      return code < 0x20 ? String.fromCharCode(0x2400 + code) : "\ufffd";
    });
}

/** `text`, or if that is over `limit` characters, its start and its end. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const [start, end] = [text.slice(0, limit * 0.7), text.slice(text.length - limit * 0.25)];
  return Buffer.from(`${start}\n[…]\n${end}`).toString();
}
