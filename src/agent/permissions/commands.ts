/**
 * Which commands a `shell(…)` rule covers. Neither reading is a shell's parser: each errs on its own
 * safe side, so allowing takes only what is certainly one command, and denying takes what may be.
 */

/** One word: bare characters, and quotes in which a shell expands nothing. */
const PLAIN_WORD = /(?:[^\s'"\\$`;&|<>()#]|'[^']*'|"[^"\\$`]*")+/gy;
const REDIRECTION = /\d{0,3}[<>]{1,3}&?[ \t]*[^\s;&|()`<>]+/g;

/** After one of these, any later word may be the command that runs. */
const RUNNERS = new Set(
  `! { if then elif else while until do time coproc eval exec command builtin trap env sudo doas su
   nohup nice ionice setsid stdbuf timeout watch flock xargs parallel find busybox npx sh bash dash
   ksh zsh`.split(/\s+/),
);

/**
 * `git status` allows just that, and `git log *` any further arguments too. A chain, pipe,
 * substitution or redirection is allowed only by a pattern that is all of it, as is `=TEXT`.
 */
export function allowsCommand(pattern: string, command: string): boolean {
  if (pattern.startsWith("=")) return pattern.slice(1) === command.trim();
  const [wanted, words] = [plainWords(pattern), plainWords(command)];
  if (!wanted || !words) return pattern === command.trim();
  const isOpen = pattern.endsWith("*");
  const last = wanted.length - 1;
  if (!isOpen && words.length !== wanted.length) return false;
  return wanted.every((word, at) =>
    isOpen && at === last ? (words[at] ?? "").startsWith(word.slice(0, -1)) : word === words[at],
  );
}

/** The pattern that allows `command` and nothing else. */
export function patternFor(command: string): string {
  const text = command.trim();
  return text.endsWith("*") || text.startsWith("=") ? `=${text}` : text;
}

/** Whether each command of `pattern` is anywhere in `command`, with its arguments in that order. */
export function deniesCommand(pattern: string, command: string): boolean {
  const found = commandsIn(command);
  return commandsIn(pattern.replace(/^=/, "")).every((wanted) =>
    found.some((words) => runs(words, wanted)),
  );
}

/** The words as they are written, if `command` is one command that expands to no other. */
function plainWords(command: string): string[] | undefined {
  if (/[^\P{Cc}\t]/u.test(command.trim())) return undefined;
  const words: string[] = [];
  for (let rest = command.trim(); rest !== "";) {
    const [word] = rest.match(PLAIN_WORD) ?? [];
    if (word === undefined) return undefined;
    words.push(word);
    rest = rest.slice(word.length).replace(/^[ \t]+/, "");
  }
  return words;
}

/** Quotes are ignored, since what is in them may be handed to another shell. */
function commandsIn(text: string): string[][] {
  return text
    .replace(/\\\n|\$?['"]|\\/g, "")
    .replace(REDIRECTION, " ")
    .split(/[;&|()`<>\n]/)
    .map((command) => command.split(/\s+/).filter(Boolean))
    .filter((words) => words.length > 0);
}

function runs(words: string[], [program = "", ...wanted]: string[]): boolean {
  const [first = ""] = words;
  const isRunner = RUNNERS.has(nameOf(first)) || /^\w+=/.test(first);
  const start = words.findIndex(
    (word, at) => (at === 0 || isRunner) && fits(nameOf(word), nameOf(program)),
  );
  if (start < 0) return false;
  const missing = wanted.filter((word) => word !== "*");
  for (const word of words.slice(start + 1)) {
    if (missing[0] !== undefined && fits(word, missing[0])) missing.shift();
  }
  return missing.length === 0;
}

function fits(word: string, wanted: string): boolean {
  return wanted.endsWith("*") ? word.startsWith(wanted.slice(0, -1)) : word === wanted;
}

function nameOf(program: string): string {
  return program.slice(program.lastIndexOf("/") + 1);
}
