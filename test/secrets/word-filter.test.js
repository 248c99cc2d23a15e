import { lowBytesOf } from "../../src/secrets/low-bytes.ts";
import { WordFilter } from "../../src/secrets/word-filter.ts";

const WORDS = ["key", "secret", "token", "pass", "pwd", "auth", "bearer", "sig", "ninth"];
const startsIn = (text) => new WordFilter(WORDS).startsIn(lowBytesOf(text));

test.each(WORDS)("%s is found in either case, at any place and between any characters", (word) => {
  for (const other of [" ", "k", "é", "語"]) {
    for (let at = 0; at < 9; at++) {
      expect(startsIn(other.repeat(at) + word)).toContain(at);
      expect(startsIn(other.repeat(at) + word.toUpperCase() + other)).toContain(at);
    }
  }
});

test("nothing is left over from a longer text", () => {
  startsIn("key ".repeat(20));
  expect(startsIn("no word of them, ke")).toEqual([]);
});
