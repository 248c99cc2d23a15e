/** A line of the table is `{ work, reverie, peer, ratio, target, verdict, note }`, all text. */

import { milliseconds, number } from "./units.js";

/** reverie may cost at most `factor` times what the peer does. */
export const atMost = (factor) => ({
  text: `at most ${factor}×`,
  ratio: (ours, theirs) => `${number(ours / theirs)}×`,
  isMet: (ours, theirs) => ours <= theirs * factor,
});

export const faster = (factor) => ({
  text: `${factor}× faster`,
  ratio: (ours, theirs) => `${number(theirs / ours)}× faster`,
  isMet: (ours, theirs) => ours * factor <= theirs,
});

export function comparison({ work, ours, peerName, theirs, show, target }) {
  return {
    work,
    reverie: show(ours),
    peer: `${peerName} ${show(theirs)}`,
    ratio: target.ratio(ours, theirs),
    target: target.text,
    verdict: verdict(target.isMet(ours, theirs)),
  };
}

/** The line for what `race` returned. */
export function raced({ reverie, peer }, { work, peerName, target, show = milliseconds }) {
  if (peer.skipped) {
    const note = `${peerName} could not cope and was skipped: ${peer.skipped}.`;
    return { work, reverie: show(reverie.ms), target: target.text, verdict: "no peer", note };
  }
  const range = ({ samples }) => {
    const times = samples.map(({ ms }) => ms);
    return `${show(Math.min(...times))} to ${show(Math.max(...times))}`;
  };
  return {
    ...comparison({ work, ours: reverie.ms, peerName, theirs: peer.ms, show, target }),
    note: `${work}, ${reverie.samples.length} runs: ${range(reverie)}; ${peerName} ${range(peer)}.`,
  };
}

/** The line for a target that needs no peer: `under` a limit, or `atMost` one. */
export function limited({ work, value, show, under, atMost }) {
  const [target, isMet] =
    under === undefined
      ? [`at most ${show(atMost)}`, value <= atMost]
      : [`under ${show(under)}`, value < under];
  return { work, reverie: show(value), target, verdict: verdict(isMet) };
}

export const MISSED = "MISSED";

function verdict(isMet) {
  return isMet ? "met" : MISSED;
}
