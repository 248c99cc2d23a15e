import { ReverieError } from "../base/errors.ts";
import { writeOutputFile } from "../base/output-file.ts";
import { printable } from "../base/text.ts";
import type { Invocation } from "./invocation.ts";

/** Sends an export to `--output`, or else to stdout. `facts` describe it under `--json`. */
export async function deliver(
  cli: Invocation,
  pieces: Iterable<string>,
  facts: object,
): Promise<void> {
  const { out } = cli;
  const { output = "-" } = cli.flags;
  if (output !== "-") {
    const path = cli.path(output);
    await cli.interruptible((signal) => writeOutputFile(path, untilAborted(pieces, signal)));
    out.result({ ...facts, output: path }, () => []);
    out.notice(`Wrote ${path}.`);
  } else if (out.isJson) out.jsonLine({ ...facts, text: [...pieces].join("") });
  else await out.stream(out.isTerminal ? mapped(pieces, printable) : pieces);
}

function* mapped(pieces: Iterable<string>, change: (piece: string) => string): Generator<string> {
  for (const piece of pieces) yield change(piece);
}

function untilAborted(pieces: Iterable<string>, signal: AbortSignal): Iterable<string> {
  return mapped(pieces, (piece) => {
    if (!signal.aborted) return piece;
    throw new ReverieError("INTERRUPTED", "The export was interrupted.", {
      hint: "No file was changed.",
    });
  });
}
