import { stemmer } from "stemmer";

const STOP_WORDS = new Set(
  `a about an and are as at be but by can did do does for from had has have how i if in into is it
   its me my of on or our s so t than that the their then there these they this to us was we were
   what when where which who why will with would you your`.split(/\s+/),
);
/** These scripts do not part their words with spaces. */
const UNSPACED = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー]+)/u;
const LONGEST_TERM = 64;

/**
 * The terms that `text` is indexed and searched by. Case, accents and English endings make no
 * difference, and an identifier counts both whole and by its parts.
 */
export function termsOf(text: string): string[] {
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC");
  const terms: string[] = [];
  for (const [run] of plain.matchAll(/[\p{L}\p{M}\p{N}]+/gu)) {
    for (const [position, word] of run.split(UNSPACED).entries()) {
      for (const term of position % 2 === 1 ? charactersAndPairs(word) : stems(word))
        terms.push(term);
    }
  }
  return terms;
}

function stems(word: string): string[] {
  if (word === "" || word.length > LONGEST_TERM) return [];
  const parts = word.split(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u);
  return (parts.length > 1 ? [word, ...parts] : parts)
    .map((part) => part.toLowerCase())
    .filter((part) => !STOP_WORDS.has(part))
    .map(stemmer);
}

function charactersAndPairs(run: string): string[] {
  const characters = Array.from(run);
  return [
    ...characters,
    ...characters.slice(1).map((second, first) => `${characters[first]}${second}`),
  ];
}
