/** The routes that read what a session holds. */

import { setImmediate } from "node:timers/promises";
import * as v from "valibot";
import { EXPORT_FORMATS } from "../../sessions/export/export.ts";
import { hunksOf } from "../../workspace/patch.ts";
import { route } from "../route.ts";
import { flag, optional, paged, paging, wholeNumber } from "../schemas/requests.ts";
import { Checkpoint, Event, FileDiff, Graph, Turn } from "../schemas/sessions.ts";
import { count, eventType, pageOf, text } from "../schemas/values.ts";

const MEDIA_TYPES = { markdown: "text/markdown", jsonl: "application/x-ndjson" };

const seqOrEnd = v.pipe(
  text,
  v.regex(/^(\d{1,15}|end)$/, "Use a whole number, or end"),
  v.transform((given) => (given === "end" ? given : Number(given))),
);

export const historyRoutes = [
  route(
    "GET",
    "/sessions/:id/events",
    {
      name: "listEvents",
      summary: "Get a page of public events, oldest first",
      query: {
        after: optional(wholeNumber, "The first events after this seq."),
        before: optional(seqOrEnd, "The last events before this seq, or of all for `end`."),
        type: optional(eventType, "Only events of this type."),
        limit: optional(wholeNumber, "200 by default, 0 for no limit. A page also ends near 8 MB."),
      },
      responses: {
        200: v.object({
          events: v.array(Event),
          next: v.nullable(count),
          previous: v.optional(v.nullable(count)),
        }),
      },
    },
    ({ params, query }, { reverie }) => reverie.events(params.id, query),
  ),

  route(
    "GET",
    "/sessions/:id/turns",
    {
      name: "listTurns",
      summary: "List the settled turns, newest first",
      query: { ...paging, rewound: optional(flag, "Include rewound turns.") },
      responses: { 200: pageOf(Turn) },
    },
    async ({ params, query }, { reverie }) => {
      const transcript = await reverie.sessions.read(params.id);
      return paged(query, (limit) => transcript.turns({ limit, rewound: query.rewound }));
    },
  ),

  route(
    "GET",
    "/sessions/:id/graph",
    {
      name: "getGraph",
      summary: "Get the session's family of forks and rewinds",
      responses: { 200: Graph },
    },
    ({ params }, { reverie }) => reverie.sessions.graph(params.id),
  ),

  route(
    "GET",
    "/sessions/:id/export",
    {
      name: "exportSession",
      summary: "Stream the public transcript",
      query: { format: optional(v.picklist(EXPORT_FORMATS), "markdown by default.") },
      responses: { 200: Object.values(MEDIA_TYPES) },
    },
    async ({ params, query: { format = "markdown" } }, { reverie }) =>
      new Response(streamOf(await reverie.sessions.export(params.id, format)), {
        headers: { "Content-Type": `${MEDIA_TYPES[format]}; charset=utf-8` },
      }),
  ),

  route(
    "GET",
    "/sessions/:id/checkpoints",
    {
      name: "listCheckpoints",
      summary: "List the files that each turn, rewind and redo changed, newest first",
      query: { node: optional(text, "Only this turn."), ...paging },
      responses: { 200: pageOf(Checkpoint) },
    },
    ({ params, query }, { reverie }) =>
      paged(query, (limit) => reverie.checkpoints(params.id, { node: query.node, limit })),
  ),

  route(
    "GET",
    "/sessions/:id/checkpoints/:checkpoint/diff",
    {
      name: "getCheckpointDiff",
      summary: "Get the patches of the checkpoint that an event names, or of a turn by its node",
      responses: { 200: v.object({ files: v.array(FileDiff) }) },
    },
    async ({ params }, { reverie }) => {
      const changes = await reverie.checkpointChanges(params.id, params.checkpoint);
      const files = changes.map(({ path, status, before, after }) => ({
        path,
        status,
        patch: hunksOf(...reverie.redactedContents({ before, after })),
      }));
      return { files };
    },
  ),
];

/** Makes each piece only when the client has room for it, and lets other requests in between. */
function streamOf(pieces: Iterable<string>): ReadableStream<Uint8Array> {
  const iterator = pieces[Symbol.iterator]();
  return new ReadableStream({
    async pull(controller) {
      const next = iterator.next();
      if (next.done) controller.close();
      else controller.enqueue(Buffer.from(next.value));
      await setImmediate();
    },
  });
}
