/** What reverie takes in at most. docs/limits.md explains each, and a test holds it to these. */

const [KiB, MiB, MB] = [1 << 10, 1 << 20, 1e6];

/** In bytes. */
export const LARGEST = {
  prompt: 16 * MiB,
  scheduledPrompt: 32 * KiB,
  message: 16 * KiB,
  taskDescription: 8 * KiB,
  note: 32 * KiB,

  /** Room for the largest prompt, escaped. */
  request: 40 * MiB,
  mcpMessage: 10 * MiB,
  answer: 32 * MiB,
  /** Each few characters of an answer come in an event of their own. */
  modelResponse: 256 * MiB,

  /** Room for the largest note, and for its front matter. */
  noteFile: 128 * KiB,
  splitNoteFile: 4 * MiB,
  configFile: 1 * MiB,
  agentFile: 64 * KiB,
  bundle: 64 * MiB,
  workspaceFile: 32 * MiB,
  zstdWindow: 128 * MiB,

  // Each of the next four must have room for the one before.
  importedRecord: 120 * MB,
  event: 128 * MB,
  transaction: 192 * MB,
  receivedObject: 200 * MB,
  turn: 128 * MB,
  /** GitHub refuses a file over 100 MiB, and with it every later push of that history. */
  hostedObject: 96 * MB,
} as const;

/** Counts, for JSON. Writing it recurses, and the stack ends at a few thousand levels. */
export const MOST = {
  /** Of a value that is to be stored as data, such as a tool call's input. */
  valueLevels: 200,
  /** Of a whole text, which wraps such values. */
  textLevels: 1000,
  /** Each takes up to a hundred bytes of memory, for as few as two of text. */
  values: 5_000_000,
} as const;

/** Such as "16 MiB" or "128 MB". */
export function shownLimit(name: keyof typeof LARGEST): string {
  const bytes = LARGEST[name];
  if (bytes % MB === 0) return `${bytes / MB} MB`;
  return bytes < MiB ? `${bytes / KiB} KiB` : `${bytes / MiB} MiB`;
}
