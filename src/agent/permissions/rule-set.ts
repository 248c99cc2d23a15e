import ignore from "ignore";
import { parseRules, type Rule } from "../../config/rules.ts";
import { allowsCommand, deniesCommand } from "./commands.ts";

/** A list of rules that all allow, or all deny. */
export class RuleSet {
  readonly #rules: (Rule & { covers: (subject: string) => boolean })[];

  constructor(effect: "allow" | "deny", texts: readonly string[] | undefined, root: string) {
    this.#rules = parseRules(texts).map((rule) => ({
      ...rule,
      covers: testOf(rule, effect, root),
    }));
  }

  /** The first rule that covers a command, a tool's name, or a path (a folder's ends in `/`). */
  find(kind: Rule["kind"], subject: string): string | undefined {
    return this.#rules.find((rule) => rule.kind === kind && rule.covers(subject))?.text;
  }
}

function testOf({ kind, pattern }: Rule, effect: "allow" | "deny", root: string) {
  if (pattern === undefined) return () => true;
  if (kind === "tool") return (name: string) => name === pattern;
  if (kind === "shell") {
    const covers = effect === "allow" ? allowsCommand : deniesCommand;
    return (command: string) => covers(pattern, command);
  }
  const anchor = [`${root}/`, "./"].find((start) => pattern.startsWith(start));
  // Some file systems take any letter case, and either form of an accent, for the same name.
  const paths = ignore({ ignorecase: effect === "deny", allowRelativePaths: true }).add(
    (anchor ? `/${pattern.slice(anchor.length) || "*"}` : pattern).normalize(),
  );
  return (path: string) => path !== "" && paths.ignores(path.normalize());
}
