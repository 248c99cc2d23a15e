import { join } from "node:path";
import { callOnce } from "../harness/child.js";
import { resetFolder } from "../harness/folders.js";
import { median } from "../harness/race.js";
import { milliseconds, number } from "../report/units.js";
import { commands, UNTIMED_COMMANDS } from "../survey/commands.js";
import { mcpTools } from "../survey/mcp.js";
import { routes, UNTIMED_ROUTES } from "../survey/routes.js";
import { timedShell } from "../survey/shell.js";
import { slashCommands, UNTIMED_SLASH_COMMANDS } from "../survey/slash.js";
import { Timings } from "../survey/timings.js";
import { wholeStore } from "../survey/whole-store.js";
import { commands as rowEight } from "./commands.js";

const ROUNDS = 3;

/** Each fills in the timings of one store. The last purges, so it has to be last. */
export const SURVEY_PARTS = {
  commands,
  slash: slashCommands,
  routes,
  mcp: mcpTools,
  async library(site, timings, rounds) {
    const entries = await callOnce(site.userHome, "survey/library#callEach", { ...site, rounds });
    for (const entry of entries) timings.set(...entry);
  },
  whole: wholeStore,
};

const untimed = Object.entries({
  ...UNTIMED_COMMANDS,
  ...UNTIMED_SLASH_COMMANDS,
  ...UNTIMED_ROUTES,
}).map(([name, reason]) => `\`${name || "reverie"}\` (${reason})`);

export const survey = {
  method: `Every interface with the demo provider, on the store of row 8 and on one that starts with
    only two short sessions and a note. LONG is the Long session, and SHORT has one turn. Each line has
    the median of ${ROUNDS} rounds, but whole-store work runs once. The ratio is of processor time,
    which leaves out any git that is started. Not timed: ${untimed.join(", ")}.`,
  needs: rowEight.needs,
  async measure(bench, { wide, store }) {
    const words = await callOnce(bench.home, "data/shape#commonWords", { folder: wide.folder });
    const onEmpty = await surveyOf(bench, words);
    return [...(await surveyOf(bench, words, store))].flatMap(([part, timings]) =>
      Array.from(timings, ([work, samples]) => {
        const [full, empty] = [samples, onEmpty.get(part).get(work)].map(typical);
        return {
          work: `${part}: ${work}`,
          reverie: shown(full),
          peer: `empty ${shown(empty)}`,
          ratio: empty.cpu > 0 ? `${number(full.cpu / empty.cpu)}×` : "",
          verdict: "no target",
        };
      }),
    );
  },
};

async function surveyOf({ scratch, project, parts }, words, store) {
  resetFolder(scratch);
  const site = {
    folder: resetFolder(join(scratch, "reverie"), store?.folder),
    userHome: resetFolder(join(scratch, "user")),
    project,
    names: { FILES: resetFolder(join(scratch, "files")), WORDS: words.join(" ") },
  };
  const prepare = timedShell(site, new Timings());
  const start = async () => (await prepare("run WORDS --no-dream --json")).session;
  site.names.SHORT = await start();
  site.names.LONG = store?.session ?? (await start());
  if (!store) await prepare("-r LONG run WORDS --no-dream");
  await prepare("memory add WORDS");

  const results = new Map([["indexing", new Timings()]]);
  for (const line of ["sessions", "search WORDS"])
    await timedShell(site, results.get("indexing"))(line);
  for (const part of parts) {
    console.error(`Surveying ${part} on the ${store ? "full" : "empty"} store`);
    results.set(part, new Timings());
    await SURVEY_PARTS[part](site, results.get(part), ROUNDS);
  }
  return results;
}

function typical(samples) {
  return { ms: median(samples.map(({ ms }) => ms)), cpu: median(samples.map(({ cpu }) => cpu)) };
}

function shown({ ms, cpu }) {
  return `${milliseconds(ms)}, CPU ${number(cpu)}`;
}
