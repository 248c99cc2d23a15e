// Real stores behind the public API. Importing this file also checks, after each test, that every
// store is sound and that no warning went unnoticed.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { openReverie } from "../../src/index.ts";
import { Redactor } from "../../src/secrets/redactor.ts";
import { expectSoundRepository, git } from "./git.js";
import { scratchFolder } from "./scratch.js";

const worlds = [];

afterEach(async () => {
  const used = worlds.splice(0);
  for (const world of used) await world.close();
  for (const { gitDir, warnings } of used) {
    if (existsSync(join(gitDir, "HEAD"))) expectSoundRepository(gitDir);
    expect(warnings).toEqual([]);
  }
});

/** A home that does not exist yet, with room beside it for projects. */
export function newWorld() {
  const base = scratchFolder("world");
  const opened = [];
  const world = {
    home: join(base, "home"),
    gitDir: join(base, "home", "store.git"),
    warnings: [],
    /** Set it to stop the clock there. */
    now: undefined,
    at: (name) => join(base, name),
    folder(name) {
      mkdirSync(world.at(name), { recursive: true });
      return world.at(name);
    },
    /** Repositories with the same remote are checkouts of one project. */
    repository(name, remote = name) {
      git(world.folder(name), "init");
      git(world.at(name), "remote", "add", "origin", `https://example.com/${remote}.git`);
      return world.at(name);
    },
    /** Another client of the store, working in the folder `name`. */
    open(name = "app") {
      const reverie = openReverie({
        home: world.home,
        cwd: world.folder(name),
        userHome: base,
        clock: () => world.now ?? Date.now(),
        onWarning: ({ message }) => world.warnings.push(message),
      });
      opened.push(reverie);
      return reverie;
    },
    /** Closes every client, after which stock git sees all that they wrote. */
    async close() {
      for (const reverie of opened.splice(0)) await reverie.close();
    },
    git: (...args) => git(world.gitDir, ...args),
    takeWarnings: () => world.warnings.splice(0),
  };
  worlds.push(world);
  return world;
}

/** A new store with one session in it, which is being driven. */
export async function newSession(options) {
  const world = newWorld();
  const reverie = world.open();
  return { world, reverie, session: await reverie.sessions.create(options) };
}

/** Leaves an idle session with one completed turn, and returns its id. */
export async function idleSession(reverie, options = {}, prompt = "hello") {
  const session = await reverie.sessions.create(options);
  await session.record(prompt, [said("hi")]);
  await session.close();
  return session.id;
}

export const text = (content) => ({ type: "text", text: content });
export const image = (bytes) => ({
  type: "image",
  media_type: "image/png",
  data: bytes.toString("base64"),
});
export const call = (id, input = {}, name = "shell") => ({ type: "tool_call", id, name, input });
export const result = (id, output = "done") => ({
  type: "tool_result",
  id,
  output,
  is_error: false,
});
export const said = (content, fields) => ({ role: "assistant", content, ...fields });
export const returned = (...content) => ({ role: "tool", content });

export const FINISH = { type: "finish", usage: { input_tokens: 3, output_tokens: 2 } };

/** A model whose answers come from `stream`. It keeps what it is asked in `requests`. */
export function modelOf(stream) {
  const requests = [];
  return {
    provider: "test",
    name: "scripted",
    requests,
    stream(request) {
      requests.push(request);
      return stream(request);
    },
  };
}

export const answering = (answer) =>
  modelOf(async function* () {
    yield* [text(answer), FINISH];
  });

export const failure = (code, words = "") =>
  expect.objectContaining({
    code,
    message: expect.stringContaining(words),
    hint: expect.stringMatching(/\S/),
  });

export const eventsOf = (session, options) => [...session.read().events(options)];
export const idsOf = ({ items }) => items.map(({ id }) => id);
export const textsOf = (messages) =>
  messages.flatMap(({ content = [] }) => content.flatMap((block) => block.text ?? []));

export async function exported(reverie, id, format) {
  return [...(await reverie.sessions.export(id, format))].join("");
}

/** Stands for a store where a note is made without one. */
export const AT_EPOCH = { now: () => 0, redactor: new Redactor() };
