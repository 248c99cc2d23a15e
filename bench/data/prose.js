import { times } from "./random.js";
import { grammar, narrow } from "./vocabulary.js";

const request = grammar([
  "Can you <verb> the <adjective> <noun> in <path>?",
  "The <noun> is still <adjective> after <phrase>.",
  "Make <function> <verb> each <noun> only once, and <phrase>.",
  "I get <number> failures when the <noun> has no <noun>.",
  "Why does <type> need the <adjective> <noun> at all?",
  "Keep the <noun> as it is, and run the checks when you are done.",
]);

const remark = grammar([
  "Let me look at how `<function>` uses <phrase>.",
  "Now I'll <verb> <phrase> in `<path>`.",
  "The problem is that `<variable>` is <adjective> when <phrase>.",
  "`<type>` now has to <verb> its <noun> before <phrase>.",
  "That leaves <number> places where a <adjective> <noun> reaches `<function>`.",
  "I changed `<function>` to <verb> the <noun>, so <phrase>.",
  "If the <noun> is <adjective>, we should <phrase>.",
  "The tests for the <noun> pass, but nothing covers <phrase>.",
  "There are two ways to do this: <phrase>, or <phrase>.",
  "This matches what line <number> of `<path>` expects.",
]);

const paragraph = (sentence, median, spread) => (random, vocabulary) => {
  const names = narrow(random, vocabulary, 8);
  return times(random.size(median, spread), () => sentence(random, names)).join(" ");
};

export const prompt = paragraph(request, 2, 0.9);
export const aside = paragraph(remark, 1, 0.7);
export const answer = paragraph(remark, 7, 0.8);
export const note = paragraph(remark, 3, 0.5);
export const summary = paragraph(remark, 60, 0.1);
