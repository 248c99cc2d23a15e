// All that the library can tell of the stored fixture. It takes the library as an argument, since
// the fixture's maker runs the bundle and the test runs the source.
import { hash } from "node:crypto";
import { cpSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";

export const FIXTURE = "fixtures/store";
/** The store was made in the minutes after the first of these, and is read at the second. */
export const [MADE_AT, READ_AT] = [Date.UTC(2026, 5, 1, 9), Date.UTC(2026, 5, 2, 9)];
export const THREAD = "customer-7";

/** Copies as a clone would, which keeps no empty folder. */
export function copyFiles(from, to) {
  for (const path of readdirSync(from, { recursive: true })) {
    if (!lstatSync(join(from, path)).isFile()) continue;
    mkdirSync(dirname(join(to, path)), { recursive: true });
    cpSync(join(from, path), join(to, path));
  }
}

export async function contentsOf(reverie, { ReverieSaver, ReverieSession }) {
  const everything = { all: true, children: true, limit: 0 };
  const sessions = {};
  const listed = async (removed) => (await reverie.sessions.list({ ...everything, removed })).items;
  for (const { id, handle } of [...(await listed(false)), ...(await listed(true))])
    sessions[handle] = await sessionOf(reverie, id);

  const projects = {};
  for (const project of reverie.projects.list())
    projects[project.id] = await projectOf(reverie, project);

  const tuples = [];
  const thread = { configurable: { thread_id: THREAD } };
  for await (const tuple of new ReverieSaver(reverie, { namespace: "shop" }).list(thread))
    tuples.push(tuple);
  const agent = new ReverieSession(reverie, { sessionId: THREAD, namespace: "shop" });

  return asJson({
    sessions,
    projects,
    loops: await reverie.loops.list({ all: true }),
    remotes: await reverie.store.remotes(),
    threads: { langgraph: tuples, agents: await agent.getItems() },
  });
}

async function sessionOf(reverie, id) {
  const transcript = await reverie.sessions.read(id);
  const checkpoints = (await reverie.checkpoints(id, { limit: 0 })).items;
  const versions = checkpoints.flatMap(({ changes }) =>
    changes.flatMap(({ before, after }) => [before, after]),
  );
  return {
    summary: await reverie.sessions.get(id),
    events: [...transcript.events()],
    context: transcript.context().map(({ role, content }) => [role, content]),
    turns: transcript.turns({ rewound: true, limit: 0 }).items.map(({ turn_id }) => turn_id),
    checkpoints,
    files: versions.filter(Boolean).map((version) => String(reverie.contentOf(version))),
    goal: await reverie.goal(id),
    inbox: await (await reverie.messages()).waiting(id),
  };
}

async function projectOf(reverie, project) {
  const memory = reverie.memoryOfProject(project.id);
  const parts = memory.parts.list("ifs");
  const place = { cwd: project.folders[0] ?? "/", project: project.id };
  return {
    project,
    notes: memory.list({ limit: 0 }).items,
    skills: memory.skills(),
    history: memory.history({ limit: 0 }).items,
    candidates: memory.candidates.list({ limit: 0 }).items,
    parts,
    private: parts.flatMap(({ id }) => memory.parts.notes(id, "ifs")),
    relationships: memory.parts.relationships("ifs"),
    tasks: (await reverie.tasks({ place })).list(),
  };
}

/** A long text stands as its digest, which keeps the expectation small. */
function asJson(value) {
  const shorten = (_, item) =>
    typeof item === "string" && item.length > 200 ? `sha1:${hash("sha1", item)}` : item;
  return JSON.parse(JSON.stringify(value, shorten));
}
