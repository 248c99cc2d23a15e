import { join } from "node:path";
import { measureFolder, resetFolder } from "../harness/folders.js";
import { race } from "../harness/race.js";
import { atMost, comparison, faster, limited, raced } from "../report/lines.js";
import { bytes, milliseconds, number } from "../report/units.js";

export const list = {
  method: `Timed: opening the store and listing every session, against pi's list. Not timed: closing,
    and the first list, which builds reverie's index.`,
  needs: { data: "data/wide", store: "reverie/wide", pi: "pi/wide" },
  async measure(bench, { data, store, pi }) {
    const { project, scratch } = bench;
    resetFolder(scratch);
    resetFolder(join(scratch, "store.git"), join(store.folder, "store.git"));
    const result = await race(bench, {
      reverie: ["sides/library#list", { folder: scratch, project }],
      peer: ["sides/pi#list", { ...pi, project }],
      expected: data.sessions,
    });
    const line = raced(result, { work: "List all of Wide", peerName: "pi", target: faster(100) });
    const first = `With no index yet, ${milliseconds(result.reverie.warmUp.ms)}.`;
    return [{ ...line, note: `${line.note} ${first}` }];
  },
};

export const disk = {
  method: `The lengths of all files in store.git, with no gc. One process recorded Wide, a turn at a
    time. The peer is gzip -6 of one JSONL file a session, holding the bare messages: no times or
    turn ids. The demo runs are processes, one after another, that each start a session.`,
  needs: { data: "data/wide", store: "reverie/wide", demo: "reverie/one-line-runs" },
  /** Sizes come from how the stores were written, so kept ones must be from this build. */
  needsCurrentStores: true,
  measure(bench, { data, store, demo }) {
    const wide = measureFolder(join(store.folder, "store.git"));
    const runs = measureFolder(join(demo.folder, "store.git"));
    const work = `${number(demo.runs)} demo runs`;
    return [
      {
        ...comparison({
          work: "Wide on disk",
          ours: wide.bytes,
          peerName: "gzip -6",
          theirs: data.gzipBytes,
          show: bytes,
          target: atMost(1.35),
        }),
        note: `Wide takes ${bytes(wide.allocated)} in whole blocks. Packs: ${wide.packs}.`,
      },
      {
        ...limited({ work: `${work}, on disk`, value: runs.bytes, show: bytes, under: 4e6 }),
        note: `The demo runs take ${bytes(runs.allocated)} in whole blocks.`,
      },
      limited({ work: `${work}, packs`, value: runs.packs, show: number, atMost: 30 }),
    ];
  },
};
