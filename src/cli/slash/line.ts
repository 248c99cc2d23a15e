/** What people type out of habit from other programs. */
const SYNONYMS = new Map([
  ["exit", "/quit"],
  ["quit", "/quit"],
  ["/exit", "/quit"],
  ["/new", "/clear"],
  ["/", "/help"],
  ["/?", "/help"],
]);

/** The command that `line` asks for, whether or not it exists. A path such as /etc/hosts is none. */
export function commandIn(line: string): { name: string; argument: string } | undefined {
  const [, name, argument = ""] =
    /^(\/[\w-]*)(?:\s+([^]*))?$/.exec(SYNONYMS.get(line.trim()) ?? line.trim()) ?? [];
  return name === undefined ? undefined : { name, argument };
}
