import fc from "fast-check";
import { call, image, result, returned, said, text } from "../../support/library.js";

// Few ids, so that calls repeat and results come late, twice or for no call at all.
const id = fc.constantFrom("a", "b", "c");
const words = fc.oneof(
  fc.constantFrom("", " ", "word"),
  fc.nat(3000).map((size) => "x".repeat(size)),
);
const block = fc.oneof(
  id.map((name) => call(name)),
  fc.tuple(id, words).map(([name, output]) => result(name, output)),
  words.map(text),
  fc.constantFrom({ type: "reasoning", text: "private" }, image(Buffer.from("pixels"))),
);
const blocks = fc.array(block, { maxLength: 4 });

/** Any message that the library accepts, sensible or not. */
export const anyMessage = fc.oneof(
  { weight: 4, arbitrary: blocks.map((content) => said(content)) },
  { weight: 4, arbitrary: blocks.map((content) => returned(...content)) },
  blocks.map((content) => said(content, { partial: true })),
  blocks.map((content) => ({ role: "user", content })),
);

/** Fails unless no message is empty and each call is answered by the very next message. */
export function expectPaired(context) {
  const ids = (message, type) =>
    (message?.content ?? []).flatMap((part) => (part.type === type ? [part.id] : []));
  const positions = [...context.keys(), context.length];
  const calls = positions.map((position) => ids(context[position - 1], "tool_call"));
  expect(positions.map((position) => ids(context[position], "tool_result"))).toEqual(calls);
  expect(calls.filter((group) => new Set(group).size < group.length)).toEqual([]);
  expect(context.filter(({ content }) => content.length === 0)).toEqual([]);
}
