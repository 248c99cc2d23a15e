import { join } from "node:path";
import { startGitServer } from "../../test/sync/git-server.js";
import { callOnce } from "../harness/child.js";
import { resetFolder } from "../harness/folders.js";
import { race } from "../harness/race.js";
import { atMost, raced } from "../report/lines.js";
import { milliseconds } from "../report/units.js";

const needs = { data: "data/wide", store: "reverie/wide" };

export const quietSync = {
  method: `Whole processes. The peer is \`git fetch\` and \`git push\` of all branches in a mirror,
    and then \`reverie --version\` for the start-up. The remote is a bare repository that reverie
    filled and \`git gc\` packed, reached by its path, and through \`git http-backend\` on loopback.`,
  needs,
  measure: (bench, fixtures) =>
    overBoth(bench, fixtures, async (name, place) => {
      await callOnce(bench.home, "sides/sync#clone", place);
      const result = await race(bench, {
        reverie: ["sides/sync#quietSync", place],
        peer: ["sides/sync#fetchAndPush", place],
        rounds: 11,
      });
      const work = `Sync Wide with nothing new, ${name}`;
      return raced(result, { work, peerName: "git", target: atMost(2) });
    }),
};

export const firstSync = {
  method: `As the row before, into an empty home, against \`git clone --mirror\`. Git is given
    \`--no-local\`, since by path it would otherwise only make hard links, and check nothing. The
    first push of Wide to an empty repository is timed once, beside \`git push\`.`,
  needs,
  measure: (bench, fixtures) =>
    overBoth(bench, fixtures, async (name, place, pushed) => {
      const result = await race(bench, {
        reverie: ["sides/sync#firstSync", place],
        peer: ["sides/sync#clone", place],
        expected: fixtures.data.sessions,
        rounds: 3,
      });
      const stock = { ...place, remote: place.remote.replace(/remote\.git$/, "stock.git") };
      const { ms } = await callOnce(bench.home, "sides/sync#stockPush", stock);
      const work = `First sync of Wide, ${name}`;
      const line = raced(result, { work, peerName: "git clone", target: atMost(2) });
      const push = `The first push took ${milliseconds(pushed.ms)}, and git's ${milliseconds(ms)}.`;
      return { ...line, note: `${line.note} ${push}` };
    }),
};

/** Has `measure` make a line for each kind of remote, once Wide has been pushed there. */
async function overBoth(bench, { store }, measure) {
  const { scratch, project } = bench;
  const server = await startGitServer(scratch);
  const lines = [];
  try {
    for (const [name, base] of Object.entries({ local: scratch, HTTP: server.url })) {
      resetFolder(scratch);
      const folder = resetFolder(join(scratch, "home"), store.folder);
      const env = { PATH: process.env.PATH };
      const place = { scratch, folder, project, env, remote: `${base}/remote.git` };
      const pushed = await callOnce(bench.home, "sides/sync#firstPush", place);
      lines.push(await measure(name, place, pushed));
    }
  } finally {
    await server.close();
  }
  return lines;
}
