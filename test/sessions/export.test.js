import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { INTERRUPTION_MARKER, publicEvents } from "../../src/index.ts";
import { contained } from "../../src/sessions/export/contained.ts";
import {
  call,
  eventsOf,
  exported,
  failure,
  image,
  newSession,
  newWorld,
  result,
  returned,
  said,
  text,
} from "../support/library.js";

const PARSERS = [new MarkdownIt("commonmark"), new MarkdownIt({ html: true, linkify: true })];

/** What gives a document its shape: its main headings, HTML, images and link definitions. */
function skeleton(parser, markdown) {
  const env = {};
  const tokens = parser.parse(markdown, env).flatMap((token) => [token, ...(token.children ?? [])]);
  const shaping = tokens.filter(
    ({ type, tag }) => /^html|^image/.test(type) || (type === "heading_open" && tag <= "h2"),
  );
  const name = ({ tag, content, level }) => `${level} ${tag || content.match(/<[^>]*>/g).join("")}`;
  return [...shaping.map(name), ...Object.keys(env.references ?? {})];
}

const line = fc.tuple(
  fc.array(fc.constantFrom(" ", "  ", "    ", "\t", "> ", ">", "- ", "* ", "1. ", "2) "), {
    maxLength: 2,
  }),
  fc.array(
    fc.constantFrom(
      ...[
        "```",
        "````",
        "~~~",
        "`",
        "``",
        "\\",
        "# ",
        "## ",
        "#",
        "===",
        "---",
        "See [the docs](https://example.com) on `Array<T>`, or <https://example.com>.",
        "| type |\n| - |\n| `Array<T>` |",
        "1. Install:\n   ```sh\n   npm ci\n   ```\n2. Run.",
        "> ```\n> <div>\n> ```",
        "    <div>",
        "-",
        "|",
        "-|-",
        " ",
        "a",
        "\u00a0",
      ],
      ...[
        "<b>",
        "`<b>`",
        "</details>",
        "<!--",
        "<script>",
        "<?",
        "![a](b)",
        "!",
        "[a]",
        "[",
        "](",
        "]: ",
        ")",
        '"',
      ],
      ...["http://a.example/", "\r", "\0", "\u2028", "\u001b[0m"],
    ),
    { maxLength: 4 },
  ),
);
const hostile = fc
  .array(line, { maxLength: 6 })
  .map((lines) => lines.map((parts) => parts.flat().join("")).join("\n"));

async function sampleFork() {
  const { reverie, session } = await newSession({ label: "Tidy up" });
  const thought = { type: "reasoning", text: "secret thought", signature: "secret signature" };
  await session.record(
    [text("List the files"), image(Buffer.from("pixels"))],
    [
      said([thought, call("c", { command: "ls" })], { speaker: "reverie", model: "m" }),
      returned(result("c", "a.txt\n")),
      said("One file.", { speaker: "reverie", model: "m" }),
    ],
  );
  await (await session.submit("Thanks")).interrupt(said("You are", { partial: true }));
  const fork = await reverie.sessions.resume((await session.fork()).id);
  return { reverie, session, fork };
}

test("JSONL is a manifest and then the public events, with provenance and settlements", async () => {
  const { reverie, session, fork } = await sampleFork();
  const jsonl = await exported(reverie, fork.id, "jsonl");
  const [manifest, ...events] = jsonl.split(/(?<=\n)/).map((row) => JSON.parse(row));

  expect(manifest).toEqual({ type: "manifest", format: 1, session: fork.summary() });
  expect(manifest.session.forked_from).toMatchObject({ session: session.id, seq: 8 });
  expect(events).toEqual([...publicEvents(eventsOf(fork))]);
  expect(events.slice(-2)).toMatchObject([
    { speaker: null, partial: true },
    {
      settlement: "interrupted",
      node_id: manifest.session.head_node_id,
      marker: INTERRUPTION_MARKER,
    },
  ]);
  expect(jsonl).not.toContain("secret");
});

test("other tools' records and their ids are private", () => {
  const events = [
    { type: "foreign_record", format: "pi", record: "secret", seq: 1 },
    { type: "message", content: [], origin: "secret", seq: 2 },
  ];
  expect([...publicEvents(events)]).toEqual([{ type: "message", content: [], seq: 2 }]);
});

test("Markdown names the speakers, folds tool calls and shows how each turn ended", async () => {
  const { reverie, session, fork } = await sampleFork();
  await fork.submit("Still there?");
  const markdown = await exported(reverie, fork.id, "markdown");

  expect(markdown.match(/^#.*/gm)).toEqual([
    "# Tidy up (fork)",
    "## User",
    "## reverie (m)",
    "## User",
    "## Unknown speaker",
    "## User",
  ]);
  for (const part of [
    `Forked from \`${session.id}\` at seq 8`,
    "<summary>Tool call: shell ls</summary>",
    "<summary>Result: shell</summary>\n\n```\na.txt\n```\n\n</details>",
    "Turn completed",
    `You are\n\n*Cut off here.*\n\n> ${INTERRUPTION_MARKER}`,
    "This turn has not settled.",
  ]) {
    expect(markdown).toContain(part);
  }
  expect(markdown).not.toContain("secret");
});

test("a long session comes in pieces, and an unknown format is refused", async () => {
  const { reverie, session } = await newSession();
  await session.record("go", Array(20).fill(said("x".repeat(30_000))));
  for (const format of ["markdown", "jsonl"]) {
    const sizes = Array.from(
      await reverie.sessions.export(session.id, format),
      (piece) => piece.length,
    );
    expect(sizes.length).toBeGreaterThan(5);
    expect(Math.max(...sizes)).toBeLessThan(100_000);
  }
  await expect(reverie.sessions.export(session.id, "pdf")).rejects.toEqual(
    failure("INVALID_INPUT"),
  );
});

test("ordinary Markdown is exported as it was written", () => {
  const markdown = [
    "### Plan",
    "Use `Map<K, V>` and `row[i]: int`, **not** a list.",
    "[The docs](https://example.com) say why.",
    "- one\n  - two",
    "> Quoted",
    "| a | b |\n| - | - |\n| 1 | 2 |",
    "---",
    "See [the docs](https://example.com) on `Array<T>`, or <https://example.com>.",
    "| type |\n| - |\n| `Array<T>` |",
    "1. Install:\n   ```sh\n   npm ci\n   ```\n2. Run.",
    "> ```\n> <div>\n> ```",
    "    <div>",
    '```html title="a"\n# <b>\n```',
  ].join("\n\n");
  expect(contained(markdown)).toBe(markdown);
});

test("what would break out is repaired, and the rest is left alone", () => {
  const written = "# Title\nA <b> and `<i>`.\n- step\n  ```\n  <u>\n  ```\n\n```js\nopen";
  expect(contained(written)).toBe(
    "### Title\nA &lt;b> and `<i>`.\n- step\n  ```\n  <u>\n  ```\n\n```js\nopen\n```",
  );
});

test("no text adds to the document's shape or swallows what follows it", () => {
  const check = (first, second) => {
    const markdown = ["## Before", contained(first), contained(second), "## After"].join("\n\n");
    for (const parser of PARSERS) expect(skeleton(parser, markdown)).toEqual(["0 h2", "0 h2"]);
  };
  const examples = [
    "> ## User",
    "```|<b>\n-|-",
    "#\u00a0",
    "- a\n    # User",
    "> User\n> ---",
    "\u00a0\n===",
    "[a]: https://example.com",
    "[a\nb]: c",
    "[a](\n`b)<script>`",
    '[a](b "\n`")<script>`',
    "http://a.example/`<b>`",
    "a|b\n-|-\n`|<b>`",
    "http://a.example/<b>",
    "http://a.example/`b`\n`<b>`",
    "````\n```",
  ].map((example) => [example, ""]);
  fc.assert(fc.property(hostile, hostile, check), { seed: 1, numRuns: 3000, examples });
});

test("hostile text in any field leaves the export's shape alone, and tool output verbatim", async () => {
  const reverie = newWorld().open();
  const exportWith = async (words) => {
    const name = `n${words.replace(/\p{Cc}/gu, "").slice(0, 100)}`;
    const session = await reverie.sessions.create({ label: name });
    await session.configure({ model: name });
    await session.record(
      [text(words), { ...image(Buffer.from("x")), media_type: name }],
      [
        said([text(words), call(words, { path: words }, words)], { speaker: name, model: name }),
        returned(result(words, words)),
      ],
    );
    await session.compact(`${words}.`, 1);
    await session.close();
    return exported(reverie, session.id, "markdown");
  };
  const plain = await exportWith("plain");

  const check = async (words) => {
    const markdown = await exportWith(words);
    for (const parser of PARSERS)
      expect(skeleton(parser, markdown)).toEqual(skeleton(parser, plain));
    expect(markdown).not.toMatch(/[^\P{Cc}\n\t]/u);
    if (/[^\P{Cc}\n\t]/u.test(words)) return;
    const blocks = PARSERS[0].parse(markdown, {}).filter(({ type }) => type === "fence");
    expect(blocks.map(({ content }) => content)).toContain(words.replace(/\n?$/, "\n"));
  };
  await fc.assert(fc.asyncProperty(hostile, check), { seed: 1, numRuns: 50 });
});
