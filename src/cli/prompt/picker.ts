import { search } from "@inquirer/prompts";
import { ReverieError } from "../../base/errors.ts";
import type { Invocation } from "../invocation.ts";
import { sessionTable } from "../render/sessions.ts";

/** Asks which of this project's sessions to resume, filtering as the person types. */
export async function pickSession({ reverie, out }: Invocation): Promise<string> {
  const { items } = await reverie.sessions.list({ limit: 0 });
  if (items.length === 0) {
    throw new ReverieError("NOT_FOUND", "This project has no session to resume.", {
      hint: "Start one with `reverie`, or see `reverie sessions --all` for others.",
    });
  }
  const [, ...lines] = sessionTable({ style: out.style, width: out.width - 2 }, items);
  const choices = items.map(({ id, handle, label }, row) => ({
    value: id,
    name: lines[row],
    short: handle,
    text: `${handle} ${label}`.toLowerCase(),
  }));
  try {
    return await search({
      message: "Resume which session?",
      pageSize: 12,
      source: (typed = "") => choices.filter(({ text }) => text.includes(typed.toLowerCase())),
    });
  } catch (cause) {
    if ((cause as Error).name !== "ExitPromptError") throw cause;
    throw new ReverieError("INTERRUPTED", "No session was chosen.", {
      hint: "Nothing was changed.",
      cause,
    });
  }
}
