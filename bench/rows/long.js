import { LIVE_EVENTS } from "../fixtures.js";
import { callOnce } from "../harness/child.js";
import { resetFolder } from "../harness/folders.js";
import { median, race } from "../harness/race.js";
import { atMost, faster, limited, raced } from "../report/lines.js";
import { bytes } from "../report/units.js";

export const openContext = {
  method: `Timed: opening the store, resume and context(), against pi's open and
    buildSessionContext. Each gives a summary and ${LIVE_EVENTS} events. Not timed: closing.`,
  needs: { data: "data/long", store: "reverie/long", pi: "pi/long" },
  async measure(bench, { store, pi }) {
    const folder = resetFolder(bench.scratch, store.folder);
    const result = await race(bench, {
      reverie: ["sides/library#openContext", { ...store, folder, project: bench.project }],
      peer: ["sides/pi#openContext", pi],
      expected: 1 + LIVE_EVENTS,
    });
    return [
      raced(result, { work: "Open Long, build context", peerName: "pi", target: faster(50) }),
    ];
  },
};

export const fork = {
  method: `Timed: sessions.fork until it is durable, against one committed INSERT … SELECT, each on a
    fresh copy. Not timed: opening and closing. Bytes are what store.git has gained after closing.`,
  needs: { data: "data/long", store: "reverie/long", sqlite: "sqlite/long" },
  async measure(bench, { data, store, sqlite }) {
    const { scratch, project } = bench;
    const result = await race(bench, {
      reverie: ["sides/library#fork", { ...store, scratch, project }],
      peer: ["sides/sqlite#fork", { ...sqlite, scratch }],
      expected: data.events,
    });
    const added = median(result.reverie.samples.map(({ addedBytes }) => addedBytes));
    return [
      raced(result, { work: "Fork Long", peerName: "SQLite", target: faster(100) }),
      limited({ work: "Fork Long, bytes added", value: added, show: bytes, under: 16e3 }),
    ];
  },
};

export const readAll = {
  method: `Timed: opening, then reading and parsing every event without keeping it. Not timed:
    closing. Memory is the peak resident size of \`reverie sessions export\` writing to a pipe.`,
  needs: { data: "data/long", store: "reverie/long", sqlite: "sqlite/long" },
  async measure(bench, { data, store, sqlite }) {
    const input = { ...store, project: bench.project };
    const result = await race(bench, {
      reverie: ["sides/library#readAll", input],
      peer: ["sides/sqlite#readAll", sqlite],
      expected: data.events,
    });
    return [
      raced(result, { work: "Read all of Long", peerName: "SQLite", target: atMost(1) }),
      await exportMemory(bench, input, "markdown"),
      await exportMemory(bench, input, "jsonl"),
    ];
  },
};

async function exportMemory({ home }, { folder, project, session }, format) {
  const args = ["sessions", "export", session, "--format", format];
  const runs = [];
  while (runs.length < 3) {
    runs.push(await callOnce(home, "sides/processes#peakMemory", { args, folder, project }));
  }
  const value = median(runs.map(({ peakBytes }) => peakBytes));
  return {
    ...limited({ work: `Export ${format}, memory`, value, show: bytes, under: 150e6 }),
    note: `The ${format} export is ${bytes(runs[0].outputBytes)}.`,
  };
}
