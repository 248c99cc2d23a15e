/** Each route of one `reverie serve` on loopback, until its body is read. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { COMMAND } from "../harness/build.js";
import { environmentOf } from "./shell.js";
import { filledIn } from "./timings.js";

export const UNTIMED_ROUTES = {
  "POST /sessions/{id}/questions/{question}": "it needs a tool that asks, and reads no history",
};

export async function routes(site, timings, rounds) {
  const server = spawn(process.execPath, [COMMAND, "serve"], {
    cwd: site.project,
    env: environmentOf(site),
    stdio: ["ignore", "pipe", "ignore"],
  });
  const closed = once(server, "close");
  try {
    const [line] = await Promise.race([once(server.stdout, "data"), closed]);
    if (!Buffer.isBuffer(line)) throw new Error(`reverie serve ended with status ${line}.`);
    const names = { ...site.names, WORDS: encodeURIComponent(site.names.WORDS) };
    const request = client(JSON.parse(line), names);
    const ask = (work, body) => timings.of(work, server.pid, () => request(work, body));
    for (let round = 0; round < rounds; round++) {
      await reading(ask, names);
      await writing(ask, names, round);
    }
    const existing = Object.entries((await request("GET /openapi.json")).paths).flatMap(
      ([path, methods]) =>
        Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace("/v1", "")}`),
    );
    const isFor = (route, work) =>
      new RegExp(`^${route.replace(/{\w+}/g, "[A-Z]+")}($|\\?)`).test(work);
    timings.requireAll(existing, isFor, UNTIMED_ROUTES);
  } finally {
    server.kill();
    await closed;
  }
}

function client({ url, token }, names) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  return async (line, body) => {
    const [method, path] = line.split(" ");
    const target = `${url}/v1${filledIn(path, names)}`;
    const response = await fetch(target, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${line} gave ${response.status}: ${await response.text()}`);
    if (!/\/(export|stream)/.test(path)) return response.json();
    // A stream has no end, so it is timed until its first bytes.
    for await (const bytes of response.body) if (path.includes("/stream")) return bytes;
  };
}

async function reading(ask, names) {
  await ask("GET /openapi.json");
  await ask("GET /projects");
  await ask("GET /sessions?all=true");
  await ask("GET /sessions");
  await ask("GET /sessions?all=true&offset=2000");
  await ask("GET /search?all=true&q=WORDS");
  await ask("GET /sessions/LONG");
  const { events } = await ask("GET /sessions/LONG/events?before=end");
  names.MIDDLE = events.at(-1).seq >> 1;
  await ask("GET /sessions/LONG/events?after=MIDDLE");
  await ask("GET /sessions/LONG/events");
  await ask("GET /sessions/LONG/events?type=compaction");
  await ask("GET /sessions/LONG/events?type=turn_settled");
  for (const view of [
    "turns",
    "graph",
    "checkpoints",
    "questions",
    "stream?after=MIDDLE",
    "export?format=jsonl",
  ])
    await ask(`GET /sessions/LONG/${view}`);
  names.NOTE = (await ask("GET /memory")).items.at(-1).id;
  await ask("GET /memory/notes/NOTE");
  await ask("GET /memory/notes/NOTE/blame");
  names.REVISION = (await ask("GET /memory/history")).items.at(-1).revision;
  await ask("GET /memory/revisions/REVISION");
  await ask("GET /memory/revisions/REVISION/diff");
}

async function writing(ask, names, round) {
  names.NODE = (await ask("POST /sessions/LONG/turns", { prompt: "What is left?" })).node_id;
  await ask("GET /sessions/LONG/checkpoints/NODE/diff");
  await ask("PATCH /sessions/LONG", { label: `Long ${round}` });
  await ask("DELETE /sessions/LONG");
  for (const action of ["restore", "interrupt", "rewind", "redo"])
    await ask(`POST /sessions/LONG/${action}`);
  await ask("POST /sessions/LONG/fork");

  names.NOTE = (await ask("POST /memory", { content: `Route ${round}` })).id;
  await ask("PATCH /memory/notes/NOTE", { content: `Route ${round}, reworded` });
  await ask("DELETE /memory/notes/NOTE");
  names.REVISION = (await ask("GET /memory/history?limit=1")).items[0].revision;
  await ask("POST /memory/revisions/REVISION/revert");

  names.NEW = (await ask("POST /sessions")).id;
  await ask("POST /sessions/NEW/turns", {
    prompt: `Always run suite ${round}. Never use port ${round}.`,
  });
  const { candidates } = await ask("POST /dream", { session: names.NEW });
  [names.ONE, names.OTHER] = candidates.map(({ id }) => id);
  await ask("GET /memory/candidates");
  await ask("GET /memory/candidates/ONE");
  await ask("POST /memory/candidates/ONE/approve");
  await ask("POST /memory/candidates/OTHER/reject");
  await ask("POST /undo-dream");
}
