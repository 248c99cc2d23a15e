import { revise, sourceFile } from "./code.js";
import { times } from "./random.js";
import { grammar, makeVocabulary, narrow } from "./vocabulary.js";

const COMMANDS = [
  {
    command: grammar(["npm test -- <path>", "npm test -- -t '<verb> the <noun>' 2>&1"]),
    line: grammar([
      "    ✓ can <verb> <phrase> (<number> ms)",
      "      at <type>.<function> (/srv/app/<path>:<number>:<number>)",
      " PASS  <path>",
      "    Expected <variable> to be <number>, but received <number>",
    ]),
  },
  {
    command: grammar(["npm run typecheck 2>&1 | head -<number>"]),
    line: grammar([
      "<path>(<number>,<number>): error: Property '<variable>' does not exist on type '<type>'.",
      "<path>(<number>,<number>): error: Type '<type>' is not assignable to type '<type>'.",
    ]),
  },
  {
    command: grammar(["git log --oneline -<number> -- <path>"]),
    line: grammar(["<hash> <verb> <phrase>", "<hash> fix <function> (#<number>)"]),
  },
];

/** Files that the agent comes back to. Older ones drop out, so a long session moves on. */
const OPEN_FILES = 12;
const LONGEST_OUTPUT_LINES = 2000;

/**
 * An imaginary codebase that an agent works in. Reads, searches and edits quote the same files, so
 * text recurs as it does in real sessions: within an event, a few events on, and much later.
 */
export class Workspace {
  #random;
  #files = [];

  constructor(random) {
    this.#random = random;
    this.vocabulary = makeVocabulary(random);
  }

  /** One use of a tool: `{ name, input, output }`. */
  act() {
    const roll = this.#random.next();
    if (roll < 0.28) return this.#read();
    if (roll < 0.56) return this.#edit();
    if (roll < 0.68) return this.#search();
    if (roll < 0.72) return this.#write();
    return this.#shell();
  }

  #read() {
    const random = this.#random;
    const whole = random.chance(0.6);
    const { path, lines } = whole ? this.#newFile() : this.#knownFile();
    const start = whole ? 0 : random.between(0, lines.length - 1);
    const shown = lines.slice(start, start + (whole ? LONGEST_OUTPUT_LINES : random.size(50, 0.7)));
    const input = whole ? { path } : { path, offset: start + 1, limit: shown.length };
    return { name: "read_file", input, output: shown.join("\n") };
  }

  #edit() {
    const random = this.#random;
    const { path, lines } = this.#knownFile();
    const start = random.between(0, lines.length - 1);
    const before = lines.slice(start, start + random.size(10, 0.8));
    const after = revise(random, narrow(random, this.vocabulary, 6), before);
    lines.splice(start, before.length, ...after);
    const from = Math.max(0, start - 4);
    const excerpt = lines
      .slice(from, start + after.length + 4)
      .map((line, offset) => `${from + offset + 1}\t${line}`);
    return {
      name: "edit_file",
      input: { path, old: before.join("\n"), new: after.join("\n") },
      output: `Edited ${path}:\n${excerpt.join("\n")}`,
    };
  }

  #search() {
    const pattern = this.#random.favour(this.vocabulary.function);
    const hits = this.#files.flatMap(({ path, lines }) =>
      lines.flatMap((line, at) => (line.includes(pattern) ? `${path}:${at + 1}:${line}` : [])),
    );
    const output = hits.slice(0, this.#random.size(10, 1)).join("\n") || "No matches.";
    return { name: "grep", input: { pattern }, output };
  }

  #write() {
    const { path, lines } = this.#newFile();
    const input = { path, content: lines.join("\n") };
    return { name: "write_file", input, output: `Wrote ${lines.length} lines to ${path}.` };
  }

  #shell() {
    const random = this.#random;
    const { command, line } = random.favour(COMMANDS);
    const names = narrow(random, this.vocabulary, 8);
    const length = Math.min(random.size(10, 1.2), LONGEST_OUTPUT_LINES);
    const output = times(length, () => line(random, names)).join("\n");
    return { name: "shell", input: { command: command(random, names) }, output };
  }

  #knownFile() {
    return this.#files.length > 0 ? this.#random.favour(this.#files) : this.#newFile();
  }

  #newFile() {
    const random = this.#random;
    const length = Math.min(random.size(70, 1.1), LONGEST_OUTPUT_LINES);
    const path = random.pick(this.vocabulary.path);
    const file = { path, lines: sourceFile(random, this.vocabulary, length) };
    this.#files = [file, ...this.#files.slice(0, OPEN_FILES - 1)];
    return file;
  }
}
