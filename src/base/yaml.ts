import { Lexer, Parser } from "yaml";
import { MOST } from "./limits.ts";

/**
 * Ask before parsing. The parser recurses, and if the stack ends while V8 compiles one of its
 * expressions, the process aborts with no error to catch.
 */
export function isYamlTooDeep(yaml: string): boolean {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(yaml)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > MOST.valueLevels) return true;
  }
  return false;
}
