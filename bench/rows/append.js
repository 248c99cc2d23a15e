import { race } from "../harness/race.js";
import { atMost, faster, raced } from "../report/lines.js";
import { milliseconds, number } from "../report/units.js";

export const oneWriter = {
  method: `Every event is its own durable write: submit, append or complete for reverie, one INSERT
    in its own transaction for SQLite. Timed: serialising, the writes and closing, so reverie's
    folds and SQLite's checkpoints. Not timed: creating the empty store and its sessions.`,
  needs: { data: "data/one-writer" },
  async measure(bench, { data }) {
    const show = (ms) => milliseconds(ms / data.events);
    const line = { work: "Durable append", peerName: "SQLite", target: atMost(1.25), show };
    return [raced(await raceAppends(bench, data), line)];
  },
};

export const manyWriters = {
  method: `As row 1, with 32 sessions in one process. Each awaits a write before it starts its next.
    SQLite's driver is synchronous, so there the sessions take turns.`,
  needs: { data: "data/many-writers" },
  async measure(bench, { data }) {
    const show = (ms) => `${number((data.events / ms) * 1000)}/s`;
    const line = { work: "Appends, 32 sessions", peerName: "SQLite", target: faster(2), show };
    return [raced(await raceAppends(bench, data), line)];
  },
};

function raceAppends(bench, { folder, events }) {
  const input = { data: folder, scratch: bench.scratch, project: bench.project };
  return race(bench, {
    reverie: ["sides/library#append", input],
    peer: ["sides/sqlite#append", input],
    expected: events,
  });
}
