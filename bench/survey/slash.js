/** Each slash command, typed at one prompt on a pseudo-terminal. */

import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { COMMAND } from "../harness/build.js";
import { onTerminal } from "../sides/terminal.js";
import { environmentOf } from "./shell.js";
import { filledIn } from "./timings.js";

export const UNTIMED_SLASH_COMMANDS = { "/quit": "it only closes the store, as each command does" };

const REPORTS = "status summary insights usage cost files context ctx_viz thinkback thinkback-play";
/** A menu is timed until it has drawn its cue, and is then left. */
const MENU = /Esc (leaves|goes back)/;
const PROMPT = /\/ for commands/;
const LINES = [
  ...["/resume LONG", "/session", ...REPORTS.split(" ").map((name) => `/${name}`)],
  ...["/sessions graph", "/sessions diff SHORT", "/search WORDS", ["/sessions", MENU]],
  ...["/model", "/effort", "/mode", "/permissions", "/agents", "/parts", "/focus auto"],
  ...["/tasks", "/inbox", "/send SHORT Hello", "/loop list", "/schedule", "/goal"],
  ...["/remember Slash ROUND", "/memory", ["/memory-history", MENU]],
  ...["Hello", ["/retry", MENU], ["/rewind", MENU], "/rewind 1 conversation", "/redo"],
  ...["/fork", "/rename Slash ROUND", "/compact", "/clear"],
  ...["Always run step ROUND.", "/dream", "/undo-dream", "/export jsonl FILES/slash-ROUND.jsonl"],
  ...["/backfill-sessions FILES/slash-ROUND.jsonl --dry-run"],
];
const [CTRL_C, CTRL_D, CTRL_U] = ["\u0003", "\u0004", "\u0015"];
const PATIENCE_MS = 300_000;

export async function slashCommands(site, timings, rounds) {
  const args = [COMMAND, "--provider", "demo", "--no-dream"];
  const terminal = onTerminal((command) => `echo "<$$>"; exec ${command}`, args, {
    cwd: site.project,
    env: environmentOf(site),
  });
  const closed = once(terminal, "close");
  const { type, shows } = screenOf(terminal);
  let marks = 0;
  // Commands run in order, so the refusal of one that does not exist shows that the last has ended.
  const settled = () => {
    type(`${CTRL_U}/mark-${++marks}\r`);
    return shows(new RegExp(`no command /mark-${marks}\\.`));
  };
  try {
    const pid = /<(\d+)>/.exec(await shows(PROMPT))[1];
    const enter = async (line, cue) => {
      const shown = await timings.of(line, pid, () => {
        type(`${filledIn(line, site.names)}\r`);
        return cue ? shows(cue) : settled();
      });
      if (cue) {
        type(CTRL_C);
        await shows(PROMPT);
        await settled();
      }
      const failure = /^\s*error: (?!There is no command \/mark).*/im.exec(shown);
      if (failure) throw new Error(`${line} failed: ${failure[0]}`);
      return shown;
    };
    let help;
    for (let round = 0; round < rounds; round++) {
      site.names.ROUND = round;
      help = await enter("/help");
      for (const line of LINES) await enter(...[line].flat());
    }
    const existing = Array.from(help.matchAll(/^ {2}(\/[\w-]+)/gm), ([, name]) => name);
    const isFor = (name, line) => line.split(" ")[0] === name;
    timings.requireAll(existing, isFor, UNTIMED_SLASH_COMMANDS);
    type(CTRL_D);
  } catch (error) {
    terminal.kill();
    throw error;
  } finally {
    await closed;
  }
}

/** `shows` waits for a cue, and gives all that was drawn since the last one. */
function screenOf(terminal) {
  let drawn = "";
  terminal.stdout.setEncoding("utf8").on("data", (chunk) => (drawn += chunk));
  return {
    type: (keys) => terminal.stdin.write(keys),
    async shows(cue) {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      while (!cue.test(drawn.slice(-20_000))) {
        await once(terminal.stdout, "data", { signal }).catch(() => {
          throw new Error(`The prompt never showed ${cue}, but: ${drawn.slice(-2000)}`);
        });
      }
      const shown = stripVTControlCharacters(drawn);
      drawn = "";
      return shown;
    },
  };
}
