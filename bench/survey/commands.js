/** Each command of the shell, as a whole process. */

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { timedShell } from "./shell.js";
import { Timings } from "./timings.js";
import { WHOLE_STORE_COMMANDS } from "./whole-store.js";

export const UNTIMED_COMMANDS = {
  "": "row prompt times it",
  mcp: "its start is timed with its tools",
  "memory review": "it waits for a person, and then does as approve and reject do",
  "memory resolve": "it needs a dream that met a conflict",
  "memory abandon": "it needs a dream that met a conflict",
  "memory enable": "it needs a skill, and writes as pin does",
  "memory disable": "it needs a skill, and writes as pin does",
  "permissions revoke": "it needs an answer of “always”, and writes one small blob",
  "config trust": "it needs a project's own configuration, and writes one small blob",
};

export async function commands(site, timings, rounds) {
  const run = timedShell(site, timings);
  const each = async (...lines) => {
    for (const line of lines) await run(line);
  };
  for (let round = 0; round < rounds; round++) {
    site.names.ROUND = round;
    for (const part of [sessions, turns, notes, dreams, work, setup]) await part(run, each, site);
  }

  const namesIn = ({ name, commands }) => [name, ...commands.flatMap(namesIn)];
  const existing = namesIn(await timedShell(site, new Timings())("--help --json"));
  const commandOf = (line) =>
    existing.findLast((name) => `${line.replace(/^-[rs] \S+ /, "")} `.startsWith(`${name} `));
  timings.requireAll(
    existing.filter((name) => !WHOLE_STORE_COMMANDS.includes(name)),
    (name, line) => commandOf(line) === name,
    UNTIMED_COMMANDS,
  );
}

async function sessions(run, each, { names }) {
  await each("sessions", "sessions list --all", "sessions show LONG", "sessions log LONG");
  await each("search WORDS", "projects", "projects list");
  names.FORK = (await run("sessions fork LONG --json")).id;
  await each("sessions graph LONG", "sessions diff LONG FORK", "sessions graph SHORT");
  await each("sessions rename FORK Fork-ROUND", "sessions remove FORK", "sessions restore FORK");
  await each("send LONG Hello", "sessions inbox LONG", "sessions inbox LONG --discard");
  await run("watch LONG", { until: /./ });
}

async function turns(run, each) {
  await each("run Hello", "run --continue Hello", "-s named run Hello", "-r LONG run Hello");
  await each("-r LONG checkpoints", "-r LONG rewind", "-r LONG redo", "-r FORK compact");
  await each("-r FORK goal Finish", "-r FORK goal", "-r FORK goal edit Finish again");
  await each("-r FORK goal budget 800000", "-r FORK goal pause", "-r FORK goal resume");
  await each("-r FORK goal clear", "-r LONG parts", "-r LONG parts relationships");
  await each("-r LONG parts focus auto");
}

async function notes(run, each, { names }) {
  await each("memory", "memory list", "memory search WORDS", "memory status", "memory skills");
  names.NOTE = (await run("memory add Note ROUND --json")).id;
  await each("memory show NOTE", "memory edit NOTE Note ROUND again", "memory blame NOTE");
  await each("memory pin NOTE", "memory unpin NOTE", "memory history --note NOTE");
  await each("memory history --session LONG", "memory forget NOTE");
  names.REVISION = (await run("memory history --json"))[0].revision;
  await each("memory diff REVISION", "memory revert REVISION", "memory export");
  names.NOTES = join(names.FILES, `notes-${names.ROUND}`);
  mkdirSync(names.NOTES);
  const note = `---\nname: port\ndescription: A port\ntype: project\n---\nUse ${names.ROUND}.\n`;
  writeFileSync(join(names.NOTES, `port-${names.ROUND}.md`), note);
  await run("memory import NOTES");
}

async function dreams(run, each, { names }) {
  const prompt = "Always run check ROUND. Never use host ROUND.";
  names.NEW = (await run(`run ${prompt} --no-dream --json`, { work: "run --json" })).session;
  await run("-r NEW dream");
  [names.ONE, names.OTHER] = (await run("memory candidates --json")).map(({ id }) => id);
  await each("memory approve ONE", "memory reject OTHER", "undo-dream");
  await each("memory retract --session NEW", "dream");
}

async function work(run, each, { names }) {
  names.TASK = (await run("tasks add Write --json")).id;
  names.BLOCKER = (await run("tasks add Write --json")).id;
  await each("tasks depend TASK BLOCKER", "tasks undepend TASK BLOCKER", "tasks edit TASK Read");
  for (const verb of ["show", "start", "done", "reopen", "delete"]) await run(`tasks ${verb} TASK`);
  await each("tasks", "tasks list", "tasks activity");
  names.LOOP = (await run("loop @every 5h Check --json")).id;
  await each("loop list", "schedule", "loop delete LOOP");
}

async function setup(run, each, { names, project }) {
  await each("config", "config list", "config set effort low", "config get effort");
  await each("config unset effort", "config export FILES/config-ROUND.json");
  await each("config import FILES/config-ROUND.json", "permissions", "permissions list");
  await each("agents", "remotes", "completion bash", "connect claude-code --dry-run");
  await run("__complete sessions show a");
  names.FOLDER = join(names.FILES, `folder-${names.ROUND}`);
  mkdirSync(names.FOLDER);
  await run("projects link --new -C FOLDER");
  await run("serve", { until: /token/ });

  const transcript = (name) => {
    const path = join(names.FILES, `${name}-${names.ROUND}.jsonl`);
    const common = { sessionId: `${name}-${names.ROUND}`, cwd: project, timestamp: new Date() };
    const line = (type, parentUuid) => {
      const message = { role: type, content: [{ type: "text", text: `${type} in ${path}` }] };
      return `${JSON.stringify({ ...common, type, uuid: path + type, parentUuid, message })}\n`;
    };
    writeFileSync(path, line("user", null) + line("assistant", `${path}user`));
    return path;
  };
  names.TRANSCRIPT = transcript("imported");
  await run("import TRANSCRIPT");
  for (const event of ["SessionStart", "UserPromptSubmit"]) {
    const payload = { hook_event_name: event, cwd: project, transcript_path: transcript(event) };
    await run("__hook", { input: JSON.stringify(payload), work: `__hook ${event}` });
  }
}
