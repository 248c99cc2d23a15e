// What people and models write: queries, notes, and text that may hold secrets.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { openReverie } from "../../dist/index.js";
import { decodeNote, encodeNote, readNoteFiles, Redactor, soundNote } from "../dist/fuzz.js";
import { mutateBytes, textOf } from "./mutate.js";
import { outcomeOf, withCode } from "./outcome.js";

const WORDS = [
  "parser",
  "parseTree ",
  "src/a.ts",
  '"the parser"',
  " AND ",
  "__proto__",
  "constructor",
  "1.2",
  "a_b",
];
const TIMES = [
  "2026",
  "-13",
  "-02",
  "-30",
  "T25:61",
  "T09:00",
  "Z",
  "+99:99",
  "7d",
  "9".repeat(30),
  "h",
];

/** Any text is a query. Only a filter may be refused. */
export async function query(folder) {
  const reverie = openReverie({ home: join(folder, "home"), cwd: folder });
  const session = await reverie.sessions.create();
  await session.record(WORDS.join(" "), [{ role: "assistant", content: "Mend the parser, 漢字." }]);
  await reverie.memory.add("The parser has a constructor.");
  const run = async (random) => {
    const text = textOf(WORDS, random, 200_000);
    if (random.oneIn(4)) {
      const filter = {
        [random.pick(["since", "until", "file"])]: textOf(TIMES, random, 50_000).slice(
          0,
          random.pick([4, 7, Infinity]),
        ),
      };
      return outcomeOf(withCode("INVALID_INPUT"), () => reverie.search(text, filter));
    }
    await reverie.search(text);
    const { items } = await reverie.search(`mend ${text.replace(/["“”]/g, "")}`);
    assert(items.length > 0, "a word that is there is not found");
    return "accepted";
  };
  return Object.assign(run, { close: () => reverie.close() });
}

const YAML = [
  "type: user\n",
  "description: ",
  "pinned: true\n",
  "metadata:\n  type: ",
  "a: &a [*a]\n",
  "b: *a\n",
  "- ",
  "? ",
  "!!binary ",
  "__proto__: x\n",
  "---\n",
  "[",
  "[".repeat(9000),
  "- ".repeat(9000),
  "\n",
  " ",
];
const MARKDOWN = [
  "# Title\n",
  "- [A](a.md) - ",
  "A fact. ",
  "---\n",
  "\n",
  " ",
  "    code\n",
  "](",
];

/** A file becomes notes that a sync would accept, or is named with a reason that is not a bug's. */
export const noteFile = (folder) => (random) => {
  const lossless = random.oneIn(2);
  const longest = lossless ? 300_000 : 60_000;
  const front = random.oneIn(3) ? "" : `---\n${textOf(YAML, random, longest)}\n---\n`;
  const path = join(folder, random.pick(["a.md", "MEMORY.md"]));
  writeFileSync(path, front + textOf(MARKDOWN, random, longest));
  const keeper = { now: () => 0, redactor: new Redactor() };
  const { notes, failed } = readNoteFiles(path, keeper, { lossless });
  for (const { reason } of failed) assert.match(reason, /over the limit/);
  for (const note of notes) {
    assert.deepEqual(soundNote(encodeNote(note)), note);
    const spoilt = mutateBytes(encodeNote(note).subarray(0, 600), random);
    if (soundNote(spoilt)) assert.deepEqual(decodeNote(spoilt), soundNote(spoilt));
  }
  return notes.length > 0 ? "accepted" : "refused";
};

const KNOWN = "plum-tart-with-cream";
const TOKEN = `ghp_${"a1B2c3D4e".repeat(4)}`;
const NEAR_SECRETS = [
  ...[
    TOKEN,
    "ghp_",
    "sk-",
    "sk-ant-",
    "AKIA",
    "eyJ",
    "eyJhbGciOiJIUzI1NiJ9.",
    "xoxb-",
    "a1B2c3D4",
    KNOWN,
  ],
  ...[
    "https://",
    "ann:",
    "pw9Xk2@",
    "password",
    "API_KEY=",
    '"token": "',
    "Authorization: Bearer ",
  ],
  ...[
    "-----BEGIN ",
    "PRIVATE KEY-----\n",
    "-----END ",
    "[redacted:",
    "known-secret]",
    "\\n",
    "%20",
  ],
];

export const redactor = () => (random) => {
  const redactor = new Redactor({ known: [KNOWN] });
  const text = textOf(NEAR_SECRETS, random, 400_000);
  const shown = redactor.text(text);
  assert(!shown.includes(KNOWN), "a known secret is left");
  assert(
    redactor.text(shown) === shown,
    `redacting twice changes ${JSON.stringify(text.slice(0, 400))}`,
  );
  assert(
    !redactor.text(`${text} ${TOKEN} `).endsWith(`${TOKEN} `),
    "what came before hides a token",
  );
  return "accepted";
};
