// All that a user can see of a home, in a form that is equal whichever ids were drawn.
import { basename } from "node:path";
import { ReverieSession } from "../../dist/openai-agents.js";

const IDS = /\b(ses|note|cand|dream|chk|turn|msg|loop|job|task)_(?!id\b)\w{8,}|\b[0-9a-f]{40}\b/g;

/** From the refs, since opening the catalog would cost more than all the rest. */
export function sessionIds(reverie) {
  const refs = reverie.footing.store.snapshot().list("refs/heads/sessions/");
  return [...refs.keys()].map((ref) => basename(ref));
}

export const threadOf = (reverie) => new ReverieSession(reverie, { sessionId: "thread" });

/** Taking it settles a turn that was cut short and rolls back such a rewind, as any use does. */
export async function pictureOf(reverie, world) {
  await reverie.recover();
  const { memory, sessions } = reverie;
  const messages = await reverie.messages();
  const session = async (id) => {
    const transcript = await sessions.read(id);
    const { label, removed, project } = await sessions.get(id);
    return {
      label,
      removed,
      project: reverie.projects.get(project).name,
      events: [...transcript.events()].map(({ type, content, settlement }) => ({
        type,
        content,
        settlement,
      })),
      context: transcript.context().length,
      inbox: removed ? [] : (await messages.waiting(id)).map(({ text }) => text),
    };
  };
  const picture = {
    project: reverie.projects.here().name,
    sessions: [],
    notes: memory.list({ all: true, limit: 0 }).items.map(({ content }) => content),
    revisions: memory.history({ limit: 0 }).items.map(({ kind }) => kind),
    candidates: memory.candidates.count(),
    tasks: (await reverie.tasks()).list().map(({ title, status }) => [title, status]),
    loops: (await reverie.loops.list()).map(({ prompt }) => prompt),
    thread: await threadOf(reverie).getItems(),
    files: Object.fromEntries([...world.files("app")].map(([path, bytes]) => [path, `${bytes}`])),
  };
  for (const id of sessionIds(reverie)) picture.sessions.push(await session(id));
  const plain = JSON.parse(JSON.stringify(picture).replace(IDS, "ID"));
  for (const list of [plain.sessions, plain.notes, plain.revisions])
    list.sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
  return plain;
}
