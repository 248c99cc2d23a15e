import { readFileSync } from "node:fs";
import { LARGEST, MOST, shownLimit } from "../../src/base/limits.ts";

const ROWS = {
  prompt: "A prompt",
  scheduledPrompt: "A scheduled prompt",
  message: "A message to another session",
  taskDescription: "A task's description",
  note: "A note",
  request: "An HTTP body, or the input of a Claude Code hook",
  mcpMessage: "An MCP message",
  answer: "A model's answer, or one line of its stream",
  modelResponse: "A model's whole stream",
  noteFile: "A note's file, with its front matter",
  splitNoteFile: "A file of Claude Code's memory",
  configFile: "A configuration file",
  agentFile: "An agent's file",
  bundle: "A bundle of settings",
  workspaceFile: "A file in a checkpoint",
  zstdWindow: "The window of a Zstandard file",
  importedRecord: "A record of an imported file",
  event: "An event",
  transaction: "One write to the store",
  receivedObject: "An object in a fetched pack or a backup",
  turn: "A turn",
  hostedObject: "One git object that is not split",
  valueLevels: "Levels in a value",
  textLevels: "Levels in a text",
  values: "Values in either",
};

test("docs/limits.md lists each limit as the code has it, and no other", () => {
  const rows = readFileSync("docs/limits.md", "utf8").matchAll(/^\| (.+?) +\| (\d.*?) +\|/gm);
  expect(Array.from(rows, ([, what, limit]) => [what, limit])).toEqual([
    ...Object.keys(LARGEST).map((name) => [ROWS[name], shownLimit(name)]),
    ...Object.entries(MOST).map(([name, count]) => [ROWS[name], count.toLocaleString("en-US")]),
  ]);
});

test.each([
  [["note", "noteFile", "splitNoteFile"]],
  [["note", "mcpMessage"]],
  [["prompt", "request", "importedRecord", "event", "transaction", "receivedObject"]],
  [["answer", "event"]],
  [["workspaceFile", "hostedObject", "receivedObject"]],
])("each of %j has room for the one before", (names) => {
  const sizes = names.map((name) => LARGEST[name]);
  expect(sizes).toEqual(sizes.toSorted((a, b) => a - b));
});
