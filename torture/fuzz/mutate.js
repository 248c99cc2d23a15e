// Ways to spoil bytes, JSON and text. None changes what it is given.

const EDGES = ["00", "7f", "80", "ff", "0a", "20", "00000000", "7fffffff", "80000000", "ffffffff"]
  .concat("ffffffff7f", "ff".repeat(12), "80".repeat(200))
  .map((hex) => Buffer.from(hex, "hex"));

/** One to three flips, cuts, repeats or edge values. */
export function mutateBytes(given, random) {
  let bytes = given;
  for (let left = 1 + random.below(3); left > 0; left--) {
    const at = random.below(bytes.length + 1);
    const edge = random.pick(EDGES);
    const splice = (dropped, added) =>
      Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + dropped)]);
    bytes = random.pick([
      () => splice(1, Buffer.of(bytes[at] ^ (1 << random.below(8)))),
      () => splice(1, random.bytes(1)),
      () => splice(edge.length, edge),
      () => splice(edge.length, edge),
      () => splice(0, edge),
      () => splice(1 + random.below(40), Buffer.alloc(0)),
      () => splice(0, bytes.subarray(random.below(bytes.length)).subarray(0, 80)),
      () => (random.oneIn(3) ? bytes.subarray(0, at) : bytes),
    ])();
  }
  return bytes;
}

const NAMES = ["__proto__", "constructor", "toString", "toJSON", "blobs", "type", "id", "content"];
const ODD_VALUES = [
  ...[null, true, false, 0, -1, 0.5, 2 ** 53, 8.64e15, 3e14, -1e300, 1e308, [], {}, [null], [[]]],
  ...["", " ", "\0", "\ud800", "a\nb", "../..", "\u001b[2J", "x".repeat(70_000), ...NAMES],
  ...["+275760-09-13T00:00:00.000Z", "0000-01-01T00:00:00Z", [{}], { toString: 1, valueOf: 1 }],
];
/** `JSON.stringify` could not write the deepest values, so {@link spell} does. */
const NESTED = /"<nested (\d+)>"/g;

/** Changes some values anywhere in `given`, often to what belongs somewhere else in it. */
export function mutateJson(given, random) {
  const root = structuredClone(given);
  for (let left = 1 + random.below(random.pick([3, 10, 40])); left > 0; left--) {
    const places = placesIn(root);
    if (places.length === 0) break;
    const [holder, key] =
      random.oneIn(6) && root.length > 0 ? [root, random.below(root.length)] : random.pick(places);
    const copyFrom = (choices) => {
      const [other, name] = random.pick(choices.length > 0 ? choices : places);
      return structuredClone(other[name]);
    };
    // Plain assignment would take `__proto__` for the prototype.
    const put = (value, name = key) =>
      Object.defineProperty(holder, name, {
        value,
        enumerable: true,
        writable: true,
        configurable: true,
      });
    const odd = () => structuredClone(random.pick(ODD_VALUES));
    const isList = Array.isArray(holder);
    random.pick([
      () => put(odd()),
      () => put(odd()),
      () => put(copyFrom(places.filter(([, name]) => name === key))),
      // This makes cycles of parents, and results without calls.
      () => put(copyFrom(places.filter(([, name]) => /id$/i.test(name) === /id$/i.test(key)))),
      () => (isList ? holder.splice(key, 1) : Reflect.deleteProperty(holder, key)),
      () =>
        isList ? holder.splice(key, 0, copyFrom(placesOf(holder))) : put(odd(), random.pick(NAMES)),
      () =>
        put(
          random.oneIn(2)
            ? [holder[key]]
            : `<nested ${random.pick([197, 200, 600, 996, 999, 100_000])}>`,
        ),
    ])();
  }
  return root;
}

export function spell(value, indent) {
  const nested = (_, levels) => "[".repeat(levels) + "]".repeat(levels);
  return JSON.stringify(value, null, indent).replace(NESTED, nested);
}

function placesOf(value) {
  return typeof value === "object" && value ? Object.keys(value).map((key) => [value, key]) : [];
}

function placesIn(value) {
  return placesOf(value).flatMap((place) => [place, ...placesIn(value[place[1]])]);
}

const CHARACTERS = [..." \t\n\r\0\"'\\*[]{}():=@#&!|>-_./“”İßﬃ漢\u0301\u200d\ufeff😀", "\ud800"];

/** Joins `pieces` and odd characters. A long run of them shows work that grows faster than it. */
export function textOf(pieces, random, longestRun) {
  const piece = () => random.pick(random.oneIn(3) ? CHARACTERS : pieces);
  const parts = Array.from({ length: 1 + random.below(12) }, piece);
  if (random.oneIn(8)) {
    const unit = piece() + (random.oneIn(2) ? piece() : "");
    parts.splice(random.below(parts.length), 0, unit.repeat(longestRun / unit.length));
  }
  return parts.join("");
}
