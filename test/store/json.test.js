import fc from "fast-check";
import { jsonLine } from "../../src/store/objects/json.ts";

/** The format's rule, spelled out. */
function plainly(value) {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(plainly).join(",")}]`;
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${plainly(value[key])}`).join(",")}}`;
}

test("any JSON is written with its keys in order of code unit", () => {
  const key = fc.oneof(fc.string({ unit: "binary", maxLength: 2 }), fc.nat(120).map(String));
  const wide = fc.dictionary(key, fc.jsonValue({ maxDepth: 3 }), { maxKeys: 40, size: "max" });
  fc.assert(
    fc.property(wide, (value) => {
      expect(jsonLine(value)).toBe(`${plainly(value)}\n`);
    }),
    { seed: 11 },
  );
});

test("keys that objects treat specially are written like any other", () => {
  const line = '{"":0,"10":1,"9":{"__proto__":{"a":2},"toJSON":3},"constructor":4}\n';
  expect(jsonLine(JSON.parse(line))).toBe(line);
});

test("what JSON cannot hold is left out or replaced, as JSON.stringify does it", () => {
  const value = { d: new Date(0), c: [undefined, NaN], b: undefined, a: { 1: undefined } };
  expect(jsonLine(value)).toBe('{"a":{},"c":[null,null],"d":"1970-01-01T00:00:00.000Z"}\n');
});
