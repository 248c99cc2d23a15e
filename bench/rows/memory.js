import { join } from "node:path";
import { MANY_NOTES } from "../fixtures.js";
import { callOnce } from "../harness/child.js";
import { resetFolder } from "../harness/folders.js";
import { median, race } from "../harness/race.js";
import { atMost, comparison, raced } from "../report/lines.js";
import { milliseconds } from "../report/units.js";

const ROUNDS = 21;
const TURN = { peerName: "A turn with no notes", target: atMost(1.25) };

export const manyNotes = {
  method: `Row 9's process on Long with ${MANY_NOTES} notes, against the same with none. The prompt is
    the text of two notes, so each of its words has matches. The warm-up builds the index. Approving
    and undoing are each timed as a whole command, and as a library call in a fresh process, which
    is added to that turn.`,
  needs: { long: "data/long", bare: "reverie/long", noted: "reverie/many-notes" },
  async measure(bench, { bare, noted }) {
    const copyOf = (name, store) => ({
      folder: resetFolder(join(bench.scratch, name), store.folder),
      project: bench.project,
    });
    const [place, barePlace] = [copyOf("noted", noted), copyOf("bare", bare)];
    const args = ["--resume", bare.session, "--provider", "demo", "run", noted.prompt];
    const againstTurn = (reverie) =>
      race(bench, {
        reverie,
        peer: ["sides/processes#command", { args, ...barePlace }],
        rounds: ROUNDS,
      });

    const recall = await againstTurn(["sides/processes#command", { args, ...place }]);
    const lines = [raced(recall, { work: "A turn with recall", ...TURN })];
    const count = 2 * ROUNDS + 1;
    const ids = await callOnce(bench.home, "sides/library#dreamRepeatedly", { ...place, count });

    for (const [name, candidates] of [
      ["memory approve", ids],
      ["undo-dream", ids.map(() => undefined)],
    ]) {
      const commands = candidates.map((id) => [...name.split(" "), ...(id ? [id] : [])]);
      const whole = await againstTurn(["sides/processes#nextCommand", { commands, ...place }]);
      const calls = [];
      for (const candidate of candidates.slice(ROUNDS + 1))
        calls.push(
          (await callOnce(bench.home, "sides/library#review", { ...place, candidate })).ms,
        );
      const times = { ours: whole.peer.ms + median(calls), theirs: whole.peer.ms };
      lines.push(
        raced(whole, { work: `reverie ${name}`, ...TURN }),
        comparison({ work: "A turn and that call", ...times, ...TURN, show: milliseconds }),
      );
    }
    return lines;
  },
};
