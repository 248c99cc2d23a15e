import { times } from "./random.js";

const words = (text) => text.trim().split(/\s+/);

const NOUNS = words(`
  account address adapter alert archive asset attempt balance batch border bucket budget buffer
  bundle cache callback channel chunk client column command comment component config connection
  container content context counter cursor customer deadline device dialog digest document domain
  draft editor element entry event export field filter folder format frame gateway graph group
  handler header history image index input interval invoice item job label layer layout ledger
  limit link listener locale manifest margin member message metric model module node offset option
  order output owner packet page panel parser patch payload payment peer permission plugin policy
  position price profile provider query queue range reader record region registry report request
  resource response result route row rule sample schedule schema scope segment selection server
  session setting shard signal slot snapshot socket source span state status stream summary table
  target task template tenant theme thread ticket timeout token topic total trace update upload
  user value version view volume widget window worker writer`);

const VERBS = words(`
  add apply attach build cancel check clear close collect compare compute convert create decode
  delete dispatch emit encode ensure fetch find flush format get handle insert load mark match
  merge move normalize notify open parse prepare publish read refresh register remove render
  replace reset resolve restore retry save scan select send set sort split start stop track
  transform update validate verify wrap write`);

const ADJECTIVES = words(`
  active cached current default empty existing expired final first hidden initial invalid last
  local missing nested new next old optional original partial pending previous raw remote selected
  shared stale unknown valid visible`);

const SMALL_WORDS = words(`
  the to a of and is in it that for when if not we this with on be as only so but from can has by
  or each should before after are an at no all will any its now still because already once then
  also which into must never may was have there here without until since both than same other
  again just does would rather instead while every always might cannot more less why how where`);

const ORDINARY_WORDS = [...NOUNS, ...VERBS, ...ADJECTIVES];

const SYLLABLES = words(`
  ba cor da el fen gi hal in jo ka lum mer no os pra qui ro sel tu ur vin wo xa yel zed`);

const capital = (word) => word[0].toUpperCase() + word.slice(1);

/** The names of one imaginary codebase: ordinary words, and some jargon of its own. */
export function makeVocabulary(random) {
  const jargon = () => random.characters(SYLLABLES, random.between(2, 3));
  const nouns = times(200, () => (random.chance(0.2) ? jargon() : random.pick(NOUNS)));
  const noun = () => random.favour(nouns);
  const adjective = () => random.pick(ADJECTIVES);
  const verb = () => random.pick(VERBS);
  const variable = () => (random.chance(0.5) ? adjective() : noun()) + capital(noun());
  return {
    noun: nouns,
    verb: times(60, verb),
    adjective: times(20, adjective),
    variable: times(600, () => (random.chance(0.25) ? noun() : variable())),
    function: times(400, () => verb() + capital(variable())),
    type: times(60, () => capital(noun()) + capital(noun())),
    path: times(80, () => `src/${noun()}/${noun()}-${random.pick(nouns)}.ts`),
  };
}

/** The few names that one file, or one paragraph, keeps coming back to. */
export function narrow(random, vocabulary, count) {
  const some = (names) => times(count, () => random.favour(names));
  return Object.fromEntries(Object.entries(vocabulary).map(([kind, names]) => [kind, some(names)]));
}

/**
 * Makes a function that fills in one of `templates`, the early ones most often. A hole is
 * `<number>`, `<hash>`, `<phrase>`, `<value>`, or a kind of name in the vocabulary: `<noun>`.
 */
export function grammar(templates) {
  const forms = templates.map((template) => template.split(/<([a-z]+)>/));
  return (random, vocabulary) => {
    const parts = random.favour(forms);
    let text = parts[0];
    for (let hole = 1; hole < parts.length; hole += 2) {
      text += fill(parts[hole], random, vocabulary) + parts[hole + 1];
    }
    return text;
  };
}

const value = grammar([
  "<variable>",
  "<variable>.<noun>",
  "<number>",
  '"<verb>-<noun>"',
  "<function>(<value>)",
  "<variable>?.<variable>",
  "<variable>[<value>]",
  "{ <noun>: <value> }",
  "<value> || <value>",
  "null",
  "true",
]);

function phrase(random) {
  const word = () =>
    random.chance(0.5) ? random.favour(SMALL_WORDS) : random.pick(ORDINARY_WORDS);
  return times(random.between(2, 8), word).join(" ");
}

function fill(kind, random, vocabulary) {
  if (kind === "value") return value(random, vocabulary);
  if (kind === "phrase") return phrase(random);
  if (kind === "number") return random.size(12, 1.6);
  if (kind === "hash") return random.characters("0123456789abcdef", 8);
  return random.favour(vocabulary[kind]);
}
