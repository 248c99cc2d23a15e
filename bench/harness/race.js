import { Child } from "./child.js";

const PEER_PATIENCE_SECONDS = 120;

/**
 * Has reverie and a peer take turns at the same work, each in its own process. The first round
 * warms both and is not counted.
 *
 * A side is `[task, input]`. Its task times itself and returns `{ ms, count }`, where `count` is how
 * much it wrote or read and must be `expected`. Above scale 1, a peer that fails is skipped.
 *
 * @returns for each side, `{ ms, samples, warmUp }` with the median in `ms`, or `{ skipped }`
 */
export async function race(bench, { reverie, peer, expected, rounds = 5 }) {
  const sides = [reverie, peer].map(([task, input]) => ({
    task,
    input,
    child: new Child(bench.home),
    samples: [],
  }));
  try {
    for (let round = 0; round <= rounds; round++) {
      for (const side of round % 2 === 0 ? sides : sides.toReversed()) {
        const optional = side === sides[1] && bench.scale > 1;
        if (!side.skipped) await sample(side, expected, optional);
      }
    }
  } finally {
    await Promise.all(sides.map(({ child }) => child.stop()));
  }
  return { reverie: summarise(sides[0]), peer: summarise(sides[1]) };
}

async function sample(side, expected, optional) {
  const { task, input, child } = side;
  try {
    const result = await child.call(task, input, optional ? PEER_PATIENCE_SECONDS : undefined);
    if (result.count !== expected) {
      throw new Error(`${task} counted ${result.count} where there are ${expected}`);
    }
    side.samples.push(result);
  } catch (error) {
    if (!optional) throw error;
    side.skipped = error.message;
    await child.stop();
  }
}

function summarise({ skipped, samples: [warmUp, ...samples] }) {
  return skipped ? { skipped } : { ms: median(samples.map(({ ms }) => ms)), samples, warmUp };
}

export function median(numbers) {
  return numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
}
