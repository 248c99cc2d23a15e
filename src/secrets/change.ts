import { placeholderFor, replaceSpans, type Redactor } from "./redactor.ts";
import type { Span } from "./scan.ts";

/**
 * Two versions of a file, as a diff may show them. A secret that takes the place of another is
 * marked, or that change would not show at all. Every other byte stays, whatever the encoding.
 */
export function redactChange(
  redactor: Redactor,
  before: Uint8Array,
  after: Uint8Array,
): [before: Buffer, after: Buffer] {
  const old = Buffer.from(before).toString("latin1");
  const now = Buffer.from(after).toString("latin1");
  const spans = redactor.find(old);
  const held = new Set(spans.map(({ start, end }) => old.slice(start, end)));
  const kinds = new Set(spans.map(({ kind }) => kind));
  const marked = (span: Span) => {
    const isOther = kinds.has(span.kind) && !held.has(now.slice(span.start, span.end));
    return placeholderFor(isOther ? { ...span, kind: `new-${span.kind}` } : span);
  };
  const shown = redactor.text(replaceSpans(now, redactor.find(now), marked));
  return [Buffer.from(redactor.text(old), "latin1"), Buffer.from(shown, "latin1")];
}
