// Turns what `reverie --help --json` prints into man pages: one for reverie, and one for each of
// its commands with the commands below that.

const DESCRIPTION = [
  "reverie is version control for an AI agent's conversations, memory and file changes. Sessions " +
    "can be resumed, forked and rewound, and every change to memory can be seen and undone.",
  "With no command it opens the interactive prompt, where /help lists the slash commands. Results " +
    "go to standard output, and everything else to standard error.",
];

const REFERENCE = {
  ENVIRONMENT: {
    REVERIE_HOME: "The folder that reverie keeps everything in. ~/.reverie by default.",
    "OPENAI_API_KEY, ANTHROPIC_API_KEY": "The provider's key.",
    "OPENAI_BASE_URL, ANTHROPIC_BASE_URL": "The provider's address, unless base_url is set.",
    NO_COLOR: "Turns colour off.",
    REVERIE_DEBUG: "Prints an unexpected error in full.",
  },
  FILES: {
    "~/.reverie/config.toml": "The user's configuration.",
    "~/.reverie/store.git": "Sessions, memory and checkpoints, as a git repository.",
    "~/.reverie/diagnostics.log": "The codes and stacks of recent errors and warnings.",
  },
  "EXIT STATUS": {
    0: "Success.",
    1: "Something failed, such as the provider or the disk.",
    2: "The command or its input is wrong.",
    3: "The command was refused, as when another process drives the session.",
    130: "The command was interrupted.",
  },
};

/** The text of each page, by its file name. */
export function manPages(root) {
  const pages = [[["reverie"], frontPage(root)]];
  for (const command of root.commands)
    pages.push([["reverie", command.name], commandPage(command)]);
  return Object.fromEntries(
    pages.map(([words, lines]) => [`${words.join("-")}.1`, `${lines.flat(9).join("\n")}\n`]),
  );
}

function frontPage(root) {
  const summary = "version control for an AI agent's conversations, memory and file changes";
  return [
    heading("reverie", summary, [root.usage, "reverie <command> [arguments]"]),
    ".SH DESCRIPTION",
    DESCRIPTION.map((paragraph) => text(paragraph)).join("\n.PP\n"),
    ".SH COMMANDS",
    root.commands.map(({ name, summary }) => item(link(`reverie-${name}`), `${summary}.`)),
    ".SH OPTIONS",
    root.options.map(option),
    ".SH EXAMPLES",
    verbatim(root.examples),
    Object.entries(REFERENCE).map(([title, entries]) => [
      `.SH ${title}`,
      Object.entries(entries).map(([name, meaning]) => item(bold(name), meaning)),
    ]),
  ];
}

function commandPage(command) {
  const family = [command, ...command.commands];
  const isShared = ({ flags }) =>
    family.every(({ options }) => options.some((other) => other.flags.at(-1) === flags.at(-1)));
  const section = ({ usage, summary, options, examples }) => [
    `.SS "${text(usage)}"`,
    text(`${summary}.`),
    options.filter((one) => !isShared(one)).map(option),
    ".PP",
    [".RS 4", verbatim(examples), ".RE"],
  ];
  const usages = family.map(({ usage }) => usage);
  const options = [".SH OPTIONS", command.options.filter(isShared).map(option)];
  return [
    heading(`reverie-${command.name}`, command.summary, usages),
    family.length > 1
      ? [".SH COMMANDS", family.map(section), options]
      : [options, ".SH EXAMPLES", verbatim(command.examples)],
    ".SH SEE ALSO",
    link("reverie"),
  ];
}

function heading(name, summary, usages) {
  return [
    '.\\" Made from the command definitions by `npm run man`.',
    `.TH ${text(name.toUpperCase())} 1 "" reverie "Reverie Manual"`,
    ".nh",
    ".ad l",
    ".SH NAME",
    `${text(name)} \\- ${text(summary[0].toLowerCase() + summary.slice(1))}`,
    ".SH SYNOPSIS",
    verbatim(usages),
  ];
}

function option({ flags, takes_value, choices, summary }) {
  const value = takes_value ? ` \\fI${text(choices?.join(" | ") ?? "value")}\\fR` : "";
  return item(flags.map(bold).join(", ") + value, `${summary}.`);
}

const item = (tag, meaning) => [".TP", tag, text(meaning)];
const bold = (words) => `\\fB${text(words)}\\fR`;
const link = (page) => `${bold(page)}(1)`;
/** Each on a line of its own, from which a long one runs on indented. */
const verbatim = (lines) => lines.map((line) => [".in +4n", ".ti -4n", text(line), ".in"]);

/** Roff would make typographic marks of these, which a shell does not take when they are pasted. */
const ESCAPES = {
  "\\": "\\e",
  "-": "\\-",
  "'": "\\(aq",
  '"': "\\(dq",
  "`": "\\(ga",
  "~": "\\(ti",
  "^": "\\(ha",
};

function text(words) {
  const unicode = (character) =>
    `\\[u${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}]`;
  return words
    .replace(/[\\\-'"`~^]|[^ -~]/gu, (character) => ESCAPES[character] ?? unicode(character))
    .replace(/^\./, "\\&.");
}
