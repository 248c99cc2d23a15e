import { stemmer } from "stemmer";

const STOP_WORDS = new Set(
  `a about an and are as at be but by can did do does for from had has have how i if in into is it
   its me my of on or our s so t than that the their then there these they this to us was we were
   what when where which who why will with would you your`.split(/\s+/),
);
const LONGEST_TERM = 64;

/** Where the text of some set of characters divides. */
interface Boundaries {
  /** Matches each run of letters and digits. */
  runs: RegExp;
  /** Matches between the parts of an identifier. */
  humps: RegExp;
  /** Captures text in scripts that do not part their words with spaces. */
  unspaced?: RegExp;
}

const ASCII = boundaries("A-Za-z0-9", "[a-z]", "[A-Z]");
let unicode: Boundaries | undefined;

/**
 * The terms that `text` is indexed and searched by. Case, accents and English endings make no
 * difference, and an identifier counts both whole and by its parts.
 */
export function termsOf(text: string): string[] {
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC");
  const { runs, humps, unspaced } = boundariesFor(plain);
  const terms: string[] = [];
  for (const run of plain.match(runs) ?? []) {
    for (const [position, word] of (unspaced ? run.split(unspaced) : [run]).entries()) {
      for (const term of position % 2 === 1 ? charactersAndPairs(word) : stems(word, humps))
        terms.push(term);
    }
  }
  return terms;
}

/** Unicode's classes take longer to compile than a prompt takes to split, so ASCII goes without. */
function boundariesFor(text: string): Boundaries {
  if (!/[\u0080-\uffff]/.test(text)) return ASCII;
  return (unicode ??= {
    ...boundaries("\\p{L}\\p{M}\\p{N}", "\\p{Ll}", "\\p{Lu}"),
    unspaced: /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー]+)/u,
  });
}

function boundaries(inWord: string, lower: string, upper: string): Boundaries {
  return {
    runs: new RegExp(`[${inWord}]+`, "gu"),
    humps: new RegExp(`(?<=${lower})(?=${upper})|(?<=${upper})(?=${upper}${lower}{2})`, "u"),
  };
}

function stems(word: string, humps: RegExp): string[] {
  if (word === "" || word.length > LONGEST_TERM) return [];
  const parts = word.split(humps);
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
