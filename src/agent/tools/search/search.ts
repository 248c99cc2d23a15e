import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { Minimatch } from "minimatch";
import { hasCode, messageOf } from "../../../base/errors.ts";
import { plural } from "../../../base/text.ts";
import type { Redactor } from "../../../secrets/redactor.ts";
import { onDisk, shownPath, type RawPath } from "../../../workspace/paths.ts";
import type { Workbench } from "../workbench.ts";
import { locate } from "../files/locate.ts";
import { isBinary, shownText } from "../files/text.ts";
import { refusal } from "../tool.ts";
import type { Inputs } from "../workspace-tools.ts";
import { Matcher, type Hit } from "./matcher.ts";
import { walk } from "./walk.ts";

const TIME_LIMIT_SECONDS = 20;
const MOST_RESULTS = 500;
const LONGEST_LINE = 300;
const LARGEST_SEARCHED_BYTES = 8 << 20;
/** Each trip to the matcher's thread takes about this much text. */
const BATCH_CHARACTERS = 256 << 10;
const GLOB = { dot: true, noext: true, nocomment: true, braceExpandMax: 256 };
/** The folders before any wildcard, in a pattern that does not simply lead down from its start. */
const LEADING_FOLDERS = /^(?:\/(?:[^*?[{/]+\/)*|(?:\.\.?\/)+)/;

export function glob(bench: Workbench, { pattern, path = "." }: Inputs["glob"]): Promise<string> {
  // The workspace's own path may have characters that a pattern would take for wildcards.
  const root = `${bench.workspace.root}/`;
  const lead = pattern.startsWith(root) ? root : (LEADING_FOLDERS.exec(pattern)?.[0] ?? "");
  const start = locate(bench, lead.startsWith("/") ? lead : join(path, lead), "read");
  const wanted = new Minimatch(pattern.slice(lead.length).replace(/(^|\/)$/, "$1**"), GLOB);
  return collect(bench, async function* (signal) {
    for await (const file of walk(bench, start, signal, (folder) => wanted.match(folder, true)))
      if (wanted.match(file.below)) yield nameOf(bench, file.path);
  });
}

export async function grep(bench: Workbench, input: Inputs["grep"]): Promise<string> {
  const start = locate(bench, input.path ?? ".", "read");
  const wanted = new Minimatch(input.glob?.replace(/^\.\//, "") || "**", {
    ...GLOB,
    matchBase: true,
  });
  const matcher = new Matcher(expressionOf(input));
  let unread = 0;

  async function* batches(signal: AbortSignal) {
    let [batch, size] = [new Map<RawPath, string>(), 0];
    for await (const { path, below } of walk(bench, start, signal)) {
      if (!wanted.match(below)) continue;
      const text = textOf(onDisk(bench.workspace.root, path), bench.redactor);
      if (text === undefined) unread++;
      if (!text) continue;
      batch.set(path, text);
      if ((size += text.length) < BATCH_CHARACTERS) continue;
      yield batch;
      [batch, size] = [new Map<RawPath, string>(), 0];
    }
    yield batch;
  }

  try {
    const found = await collect(bench, async function* (signal) {
      for await (const batch of batches(signal)) {
        const hits = await matcher.find([...batch.values()], MOST_RESULTS + 1, signal);
        for (const [at, path] of [...batch.keys()].entries())
          for (const hit of hits[at] ?? []) yield `${nameOf(bench, path)}:${shownHit(hit)}`;
      }
    });
    if (unread === 0) return found;
    return `${found}\n[Not searched: ${plural(unread, "file")}, unreadable or over 8 MiB.]`;
  } catch (error) {
    if (error instanceof RangeError) throw refusal(`The pattern failed: ${error.message}.`);
    throw error;
  } finally {
    await matcher.close();
  }
}

/** Takes results until there is no more room or time, and says if it was that which ended them. */
async function collect(
  { signal, room }: Workbench,
  search: (signal: AbortSignal) => AsyncGenerator<string>,
): Promise<string> {
  const lines: string[] = [];
  const deadline = AbortSignal.timeout(TIME_LIMIT_SECONDS * 1000);
  try {
    for await (const line of search(AbortSignal.any([signal, deadline]))) {
      if (lines.length === MOST_RESULTS || (room -= line.length + 1) < 0)
        return [...lines, "[There are more. Narrow the search.]"].join("\n");
      lines.push(line);
    }
    return lines.join("\n") || "No matches.";
  } catch (error) {
    if (!deadline.aborted) throw error;
    const note = `The search was stopped after ${TIME_LIMIT_SECONDS} seconds. Narrow or simplify it.`;
    throw refusal([note, ...lines].join("\n"));
  }
}

/** Unicode mode only where it is needed, since `\-` and a lone `{` are errors in it. */
function expressionOf({ pattern, ignore_case }: Inputs["grep"]): RegExp {
  const source = pattern.replace(/^\(\?i\)/, "");
  const flags = ignore_case === true || source !== pattern ? "i" : "";
  try {
    return new RegExp(source, /\\[pPu]\{/.test(source) ? `${flags}u` : flags);
  } catch (error) {
    throw refusal(`${messageOf(error).slice(-300)}.`);
  }
}

/** Empty for what is not a text file, and `undefined` for one that cannot be searched. */
function textOf(file: string | Buffer, redactor: Redactor): string | undefined {
  let descriptor: number;
  try {
    descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    return hasCode(error, "ELOOP", "ENOENT", "ENXIO") ? "" : undefined;
  }
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) return "";
    if (stats.size > LARGEST_SEARCHED_BYTES) return undefined;
    const bytes = readFileSync(descriptor);
    return isBinary(bytes) ? "" : shownText(bytes, redactor).replace(/^\ufeff/, "");
  } finally {
    closeSync(descriptor);
  }
}

function shownHit([number, line, column]: Hit): string {
  const start = line.length > LONGEST_LINE ? Math.max(column - LONGEST_LINE / 3, 0) : 0;
  const end = start + LONGEST_LINE;
  const part = Buffer.from(line.slice(start, end)).toString();
  return `${number}:${start > 0 ? "…" : ""}${part}${end < line.length ? "…" : ""}`;
}

function nameOf({ workspace, cwd }: Workbench, path: RawPath): string {
  return relative(cwd, join(workspace.root, shownPath(path)));
}
