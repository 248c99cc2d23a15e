// What comes from elsewhere before its pack does: a remote's lines, and a backup's header.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as git from "../dist/fuzz.js";
import { mutateBytes } from "./mutate.js";
import { outcomeOf, withCode } from "./outcome.js";

const OID = "1".repeat(40);
const REFS = ["refs/heads/meta", "refs/heads/memory/user"];
const connection = { name: "remote", quoted: (text) => text };
const framed = (lines) => `${lines.map(git.packet).join("")}0000`;

function exchangeOf(answer, chunkBytes) {
  return {
    capabilities: new Set(["side-band-64k", "report-status", "ofs-delta"]),
    async *send() {
      for (let at = 0; at < answer.length; at += chunkBytes)
        yield answer.subarray(at, at + chunkBytes);
    },
  };
}

async function fetched(exchange) {
  const parts = [];
  for await (const part of git.fetchPack(connection, exchange, [OID], [])) parts.push(part);
  return Buffer.concat(parts);
}

const pushed = (exchange) =>
  git.pushPack(
    connection,
    exchange,
    REFS.map((name) => ({ name, to: OID })),
    [],
  );

/** How an answer is cut into chunks must not matter, and no ref is taken as pushed without an `ok`. */
export function protocol() {
  const report = framed(["unpack ok\n", `ok ${REFS[0]}\n`, `ng ${REFS[1]} locked\n`]);
  const answers = [
    [fetched, framed([`ACK ${OID} common\n`, "NAK\n", "\x02counting\r", "\x01PACK", "\x01rest"])],
    [pushed, framed([`\x01${report.slice(0, 30)}`, `\x01${report.slice(30)}`, "\x02hook\n"])],
  ];
  return (random) => {
    const [ask, sound] = random.pick(answers);
    const answer = mutateBytes(Buffer.from(sound), random);
    return outcomeOf(withCode("REMOTE"), async () => {
      const result = await ask(exchangeOf(answer, 1 + random.below(9)));
      assert.deepEqual(await ask(exchangeOf(answer, answer.length)), result);
      if (ask === pushed) assert(result.refused.has(REFS[1]), "a refused ref counts as pushed");
    });
  };
}

export function backupHeader(folder) {
  const header = git.bundleHeader(new Map(REFS.map((name) => [name, OID])));
  const path = join(folder, "backup");
  return (random) => {
    const file = mutateBytes(Buffer.concat([header, Buffer.from("PACK")]), random);
    writeFileSync(path, file);
    return outcomeOf(withCode("DAMAGED", "INVALID_INPUT"), async () => {
      const { refs, pack } = await git.openBundle(path);
      for (const [name, oid] of refs) assert(file.includes(`\n${oid} ${name}\n`, "latin1"));
      const parts = [];
      for await (const part of pack) parts.push(part);
      assert.deepEqual(Buffer.concat(parts), file.subarray(file.indexOf("\n\n") + 2));
    });
  };
}
