import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { LARGEST } from "../../src/base/limits.ts";
import { connectModel } from "../../src/index.ts";
import { objectIn, readBody } from "../../src/server/body.ts";
import { parsePrompt } from "../../src/sessions/validation.ts";
import { newMachine } from "../support/cli.js";
import {
  eventsOf,
  failure,
  modelOf,
  newSession,
  result,
  returned,
  said,
  text,
} from "../support/library.js";

const MEBIBYTE = "y ".repeat(1 << 19);

function* endless(piece = MEBIBYTE) {
  for (;;) yield piece;
}

test("the largest prompt fits a request, even if all of it is escaped", async () => {
  const body = JSON.stringify({ prompt: '"'.repeat(LARGEST.prompt) });
  const { prompt } = objectIn(await readBody(new Response(body)));
  expect(parsePrompt(prompt)).toHaveLength(1);
  expect(() => parsePrompt(`${prompt}.`)).toThrow(failure("TOO_LARGE", "16 MiB"));
});

test("an event counts with its images", async () => {
  const { session } = await newSession();
  const turn = await session.submit("go");
  const picture = { type: "image", media_type: "image/png", data: "AAAA" };
  const large = Array(Math.ceil(LARGEST.event / MEBIBYTE.length)).fill(result("1", MEBIBYTE));
  await expect(turn.append(returned(picture, ...large))).rejects.toEqual(
    failure("TOO_LARGE", "128 MB"),
  );
  await turn.complete(said("done"));
});

test("a model that never stops is cut off, and what it said is kept", async () => {
  const { reverie, session } = await newSession();
  const model = modelOf(async function* () {
    yield* endless(text(MEBIBYTE));
  });
  await expect(reverie.run(session, "go", { model })).rejects.toEqual(
    failure("PROVIDER", "32 MiB"),
  );
  const [, { content }, { settlement }] = eventsOf(session);
  expect([content[0].text.length, settlement]).toEqual([LARGEST.answer, "interrupted"]);
});

test.each([200, 500])("a response of status %i that never ends is cut off", async (status) => {
  const { reverie, session } = await newSession();
  const server = createServer((_, response) => {
    response.writeHead(status, { "content-type": "text/event-stream" });
    Readable.from(endless()).pipe(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
    const model = await connectModel({ provider: "openai", model: "big", baseUrl });
    await expect(reverie.run(session, "go", { model })).rejects.toEqual(
      failure("PROVIDER", "32 MiB"),
    );
  } finally {
    server.close().closeAllConnections();
  }
});

test("a compressed file may not ask for a gigabyte to unpack it in", async () => {
  const { world, reverie } = await newSession();
  writeFileSync(world.at("a.jsonl.zst"), Buffer.from("28b52ffd00a00b000041", "hex"));
  expect((await reverie.import([world.at("a.jsonl.zst")])).failed[0].reason).toContain("128 MiB");
});

function fedEndlessly(machine, args) {
  const { child, done } = machine.start(args, { input: null });
  Readable.from(endless()).pipe(child.stdin);
  return done;
}

test.each([
  ["run -", 2, "16 MiB"],
  ["mcp", 0, "10 MiB"],
])("`%s` stops reading an endless input", async (line, status, limit) => {
  const outcome = await fedEndlessly(newMachine(), line.split(" "));
  expect(outcome).toMatchObject({ status, stderr: expect.stringContaining(limit) });
});

test("so does a hook, in silence", async () => {
  const machine = newMachine();
  await machine.run(["memory", "add", "A home is needed for the log."]);
  expect(await fedEndlessly(machine, ["__hook"])).toMatchObject({ status: 0, stdout: "" });
  expect(readFileSync(join(machine.home, "diagnostics.log"), "utf8")).toContain("TOO_LARGE");
});
