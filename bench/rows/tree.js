import { join } from "node:path";
import { callOnce } from "../harness/child.js";
import { measureFolder, resetFolder, syncFolder } from "../harness/folders.js";
import { bundleInternals } from "../harness/internals.js";
import { median, race } from "../harness/race.js";
import { atMost, faster, raced } from "../report/lines.js";
import { bytes, milliseconds, number } from "../report/units.js";

const SIDE = "sides/checkpoints#";
const ROUNDS = 21;
const NEW_PROCESSES = 7;
const peerName = "shadow git";
const needs = { tree: "tree" };

export const aroundEdit = {
  method: `Workspace.write of one source file in Tree, with the file's old and new content durable in
    the store and the file itself synced. Shadow git writes the file and takes one snapshot, and
    syncs nothing. Not timed: folding.`,
  needs,
  async measure(bench, { tree }) {
    const result = await raceAt(bench, "edit", await prepared(bench, tree), 1, ROUNDS);
    return [raced(result, { work: "Checkpoint around an edit", peerName, target: faster(20) })];
  },
};

export const aroundCommand = {
  method: `Half of Workspace.watch and its close, with one file changed in between, against half of
    two snapshots around the same change. Not timed: folding.`,
  needs,
  async measure(bench, { tree }) {
    const places = await prepared(bench, tree);
    const result = await raceAt(bench, "command", places, 1, ROUNDS);
    const firsts = [];
    while (firsts.length < NEW_PROCESSES)
      firsts.push(await callOnce(bench.home, `${SIDE}firstOfProcess`, places.ours));
    const line = raced(result, { work: "Scan around a command", peerName, target: atMost(1) });
    const first = `The first of a new process, from the stat cache on disk: ${milliseconds(median(firsts))}.`;
    return [{ ...line, note: `${line.note} ${first}` }];
  },
};

export const firstCheckpoint = {
  method: `Making a store and the first Workspace.watch, with everything durable, against the first
    snapshot into an empty repository, which git does not sync.`,
  needs,
  async measure(bench, { tree }) {
    const places = await emptyPlaces(bench, tree);
    const result = await raceAt(bench, "first", places, tree.files);
    const line = raced(result, { work: "First checkpoint", peerName, target: faster(2) });
    const size = ({ folder }) => bytes(measureFolder(folder).allocated);
    const sizes = `Tree has ${number(tree.files)} files and ${bytes(tree.bytes)}. In whole blocks,
      reverie keeps it in ${size(places.ours)} and shadow git in ${size(places.theirs)}.`;
    return [{ ...line, note: `${line.note} ${sizes}` }];
  },
};

async function emptyPlaces({ scratch }, tree) {
  await bundleInternals();
  const place = (name) => ({
    folder: resetFolder(join(scratch, name)),
    tree,
    path: process.env.PATH,
  });
  return { ours: place("reverie"), theirs: place("shadow.git") };
}

/** Places in which each side has its first checkpoint, with nothing left to write out. */
async function prepared(bench, tree) {
  const places = await emptyPlaces(bench, tree);
  await callOnce(bench.home, `${SIDE}firstShadow`, places.theirs);
  syncFolder(places.theirs.folder);
  await callOnce(bench.home, `${SIDE}prepare`, places.ours);
  return places;
}

function raceAt(bench, work, { ours, theirs }, expected, rounds) {
  const [reverie, peer] = [
    [SIDE + work, ours],
    [`${SIDE}${work}Shadow`, theirs],
  ];
  return race(bench, { reverie, peer, expected, rounds });
}
