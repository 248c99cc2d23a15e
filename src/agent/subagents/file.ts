/** One definition: Markdown with YAML front matter, whose body is the instructions. */

import { readFileSync, realpathSync, statSync } from "node:fs";
import { basename } from "node:path";
import { parseDocument } from "yaml";
import { tooDeep } from "../../base/json.ts";
import { LARGEST, MOST, shownLimit } from "../../base/limits.ts";
import { FRONT_MATTER } from "../../base/markdown.ts";
import { isYamlTooDeep } from "../../base/yaml.ts";
import { isTable } from "../../config/tables.ts";
import { isWithin } from "../../workspace/paths.ts";
import { ownToolName } from "../tools/other-names.ts";
import { readDefinition, type AgentDefinition } from "./definition.ts";

/** `within` is the real path of its folder. What it throws says why the file cannot be used. */
export function readAgentFile(file: string, within: string): AgentDefinition {
  const text = textOf(file, within);
  const [front, yaml = ""] = FRONT_MATTER.exec(text) ?? [];
  if (front === undefined)
    throw new Error("It does not start with front matter between --- lines.");
  const { tools, model, ...fields } = fieldsOf(yaml);
  if ("instructions" in fields) throw new Error("Its instructions go below the front matter.");
  const definition = readDefinition({
    name: basename(file).slice(0, -".md".length),
    ...fields,
    instructions: text.slice(front.length),
    ...(tools !== undefined && { tools: toolsOf(tools) }),
    ...(model !== undefined && model !== "inherit" && { model }),
  });
  if (typeof definition === "string") throw new Error(definition);
  return definition;
}

function textOf(file: string, within: string): string {
  const real = realpathSync(file);
  if (!isWithin(real, within)) throw new Error("It is a link that leads out of its folder.");
  const stats = statSync(real);
  if (!stats.isFile() || stats.size > LARGEST.agentFile)
    throw new Error(`It is not a regular file of at most ${shownLimit("agentFile")}.`);
  // The decoder drops a byte order mark.
  const text = new TextDecoder().decode(readFileSync(real));
  if (text.includes("\0")) throw new Error("It is not UTF-8 text.");
  return text.replace(/\r\n?/g, "\n");
}

function fieldsOf(yaml: string): Record<string, unknown> {
  if (isYamlTooDeep(yaml)) throw new Error(`Its front matter ${tooDeep(MOST.valueLevels)}.`);
  const document = parseDocument(yaml, { logLevel: "error" });
  const [error] = document.errors;
  if (error) {
    const line = (error.linePos?.[0].line ?? 1) + 1;
    throw new Error(
      `Line ${line} is not valid YAML. Give each key once, and quote text with ": ".`,
    );
  }
  const fields: unknown = document.toJS() ?? {};
  if (!isTable(fields)) throw new Error("Its front matter is not lines of key: value.");
  return fields;
}

/** A list, or names between commas. */
function toolsOf(given: unknown): unknown {
  const names = typeof given === "string" ? given.split(/[\s,]+/).filter(Boolean) : given;
  if (!Array.isArray(names)) return names;
  return names.map((name: unknown) => (typeof name === "string" ? ownToolName(name) : name));
}
