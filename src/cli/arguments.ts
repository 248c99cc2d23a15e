import parse from "yargs-parser";
import { quote } from "../base/text.ts";
import { usageError, type Command } from "./command.ts";
import { COMMAND_FLAGS, FLAGS, type Flag, type Flags } from "./flags.ts";
import { likeliest, refuseMistypedCommand, refuseUnknownBelow, RESERVED_WORDS } from "./typos.ts";

export interface Arguments {
  command: Command;
  args: string[];
  flags: Flags;
}

/** No argument can hold a NUL, so it can mark those that yargs must take as plain text. */
const LITERAL = "\0";
const FLAG_LIST = Object.entries<Flag>(FLAGS);
const SEE_HELP = "See `reverie --help`.";

/** The first of `commands` has no name, and is the one that a bare prompt goes to. */
export function parseArguments(argv: string[], commands: [Command, ...Command[]]): Arguments {
  const topLevel = new Set([
    ...commands.map(({ name }) => name.split(" ")[0]),
    ...RESERVED_WORDS,
    "help",
  ]);
  // Only yargs's parser is needed here. The rest of it, which writes the help, is slow to load.
  const { _: rest, ...parsed } = parse(markText(argv, topLevel), {
    string: flagsWhere(({ type }) => type === "string"),
    boolean: flagsWhere(({ type }) => type === "boolean"),
    array: flagsWhere(({ array }) => array === true),
    alias: Object.fromEntries(
      FLAG_LIST.flatMap(([name, { alias }]) => (alias ? [[name, alias]] : [])),
    ),
    configuration: {
      "boolean-negation": false,
      "camel-case-expansion": false,
      "dot-notation": false,
      "greedy-arrays": false,
      "parse-numbers": false,
      "parse-positional-numbers": false,
      "strip-aliased": true,
    },
  });

  const flags = readFlags(parsed);
  const words = rest.map(String);
  const isTopic = words[0] === "help";
  if (isTopic) flags.help = words.shift() !== undefined;
  const command = chooseCommand(words, commands);
  const args = words.slice(command.name === "" ? 0 : command.name.split(" ").length).map(unmark);
  const [first] = args;
  // Help for a command that does not exist would pass for the help of one that does.
  if (flags.help && first !== undefined && (command.name === "" ? isTopic : !command.args))
    refuseUnknownBelow(command, first, commands);
  if (flags.help && command.name === "") refuseMistypedCommand(args, commands);
  if (flags.help || flags.version) return { command, args, flags };

  if (command.name === "" && !words[0]?.startsWith(LITERAL)) refuseMistypedCommand(args, commands);
  checkFit(command, args, flags, commands);
  return { command, args, flags };
}

function flagsWhere(test: (flag: Flag) => boolean): string[] {
  return FLAG_LIST.filter(([, flag]) => test(flag)).map(([name]) => name);
}

function markText(argv: string[], commandWords: ReadonlySet<string | undefined>): string[] {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const marked = argv.slice(0, end).map((arg, position) => {
    const takesNothing =
      (arg === "--resume" || arg === "-r") && commandWords.has(argv[position + 1]);
    if (takesNothing) return "--resume=";
    // Such as "- first item" or "--force is ignored": no flag's name has a space in it.
    return arg === "-" || /^-[^=]*\s/.test(arg) ? LITERAL + arg : arg;
  });
  return [...marked, ...argv.slice(end + 1).map((arg) => LITERAL + arg)];
}

function unmark(arg: string): string {
  return arg.startsWith(LITERAL) ? arg.slice(1) : arg;
}

function readFlags(parsed: Record<string, unknown>): Flags {
  const flags: Record<string, unknown> = {};
  for (const [name, given] of Object.entries(parsed)) {
    if (given === undefined) continue;
    const flag = Object.hasOwn(FLAGS, name) ? (FLAGS as Record<string, Flag>)[name] : undefined;
    if (!flag) {
      const meant = likeliest(name, Object.keys(FLAGS));
      const hint = meant ? `Did you mean ${dashed(meant)}?` : SEE_HELP;
      throw usageError(`There is no option ${quote(dashed(name))}.`, hint);
    }
    const values = ([given] as (string | boolean | string[])[])
      .flat()
      .map((value) => (typeof value === "string" ? unmark(value) : value));
    const last = values.at(-1);
    if (
      name === "c" &&
      !(values.length > 0 && values.every((value) => /^\w+(\.[^=]*)?=/.test(String(value))))
    ) {
      throw usageError(
        "-c takes key=value.",
        "To carry on with the latest session, use --continue.",
      );
    }
    if (last === "" && name !== "resume")
      throw usageError(`${dashed(name)} needs a value.`, SEE_HELP);
    if (flag.choices && !flag.choices.includes(String(last))) {
      throw usageError(
        `${dashed(name)} cannot be ${quote(String(last))}.`,
        `Use one of ${flag.choices.join(", ")}.`,
      );
    }
    flags[name] = flag.array ? values : last;
  }
  return flags;
}

function chooseCommand(words: string[], commands: [Command, ...Command[]]): Command {
  const named = (count: number) =>
    commands.find(({ name }) => name !== "" && name === words.slice(0, count).join(" "));
  // A quoted "sessions show" is one word, and so a prompt.
  return (words[0]?.includes(" ") ? undefined : (named(2) ?? named(1))) ?? commands[0];
}

function checkFit(command: Command, args: string[], flags: Flags, commands: Command[]): void {
  const title = `reverie ${command.name}`.trim();
  const usage = `Usage: ${title} ${command.args ?? ""}`.trim();
  for (const name of Object.keys(flags)) {
    if (!(name in COMMAND_FLAGS) || command.flags?.some((flag) => flag === name)) continue;
    throw usageError(`\`${title}\` has no option ${dashed(name)}.`, `See \`${title} --help\`.`);
  }

  const slots = command.args?.split(" ") ?? [];
  const missing = slots[args.length];
  if (missing?.startsWith("<")) throw usageError(`\`${title}\` needs ${missing}.`, usage);
  const extra = slots.at(-1)?.includes("...") ? undefined : args[slots.length];
  if (extra === undefined) return;
  if (command.isDiscreet) {
    throw usageError(`\`${title}\` takes no such argument.`, `\`${title} --help\` has examples.`);
  }

  if (command.name !== "") refuseUnknownBelow(command, extra, commands);
  throw usageError(
    `\`${title}\` does not expect ${quote(extra.replace(/:\/\/.*@/s, "://"))}.`,
    `Put text of several words in quotes. ${usage}`,
  );
}

export function dashed(name: string): string {
  return name.length === 1 ? `-${name}` : `--${name}`;
}
