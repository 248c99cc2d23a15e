/** The syntax of permission rules. What they cover is in agent/permissions. */

/** `read`, `write`, `shell` or `tool`, alone or with a pattern in brackets. */
export interface Rule {
  kind: "read" | "write" | "shell" | "tool";
  /** Without one, the rule covers everything of its kind. */
  pattern: string | undefined;
  text: string;
}

const RULE = /^(read|write|shell|tool)(?:\((.*\S.*)\))?$/s;
/** A path pattern like these would match nothing, and so deny nothing. */
const NEVER_MATCHES = /^\s*[!#]|^~\/|(^|\/)\.\.(\/|$)|\n/;

export function parseRule(text: unknown): Rule | undefined {
  if (typeof text !== "string") return undefined;
  const [, name, pattern] = RULE.exec(text) ?? [];
  if (name === undefined) return undefined;
  const kind = name as Rule["kind"];
  const isPath = kind === "read" || kind === "write";
  if (isPath && NEVER_MATCHES.test(pattern ?? "")) return undefined;
  return { kind, pattern: pattern?.trim(), text };
}

/** `texts` have been checked already. */
export function parseRules(texts: readonly string[] = []): Rule[] {
  return texts.flatMap((text) => parseRule(text) ?? []);
}
