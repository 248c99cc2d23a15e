import { setTimeout as sleep } from "node:timers/promises";
import { availableParallelism } from "node:os";
import { deflateSync } from "node:zlib";
import { Chunks } from "../../src/sessions/log/chunks.ts";
import { hashObject } from "../../src/store/objects/object.ts";
import { editTree } from "../../src/store/objects/tree.ts";
import { ReadAhead } from "../../src/store/packs/read-ahead.ts";
import { Store } from "../../src/store/store.ts";
import { scratchFolder } from "../support/scratch.js";

const withTwoCores = availableParallelism() > 1 ? test : test.skip;

function jobOf(text) {
  const object = { type: "blob", data: Buffer.from(text.repeat(40_000)) };
  const deflated = Buffer.concat([deflateSync(object.data), Buffer.from("the next entry")]);
  return { ...object, oid: hashObject(object), size: object.data.length, deflated };
}

withTwoCores("the other thread gives sound objects, and nothing for faulty ones", async () => {
  const [sound, other, cut, last] = ["a", "b", "c", "d"].map(jobOf);
  const ahead = ReadAhead.start(() => {});
  try {
    // It answers in order, so once it has been in time for the last job it has tried them all.
    let answer;
    for (let wait = 20; !answer; wait *= 2) {
      const faulty = [
        { ...other, deflated: sound.deflated },
        { ...cut, deflated: cut.deflated.subarray(0, 20) },
      ];
      ahead.expect([sound, sound, ...faulty, last]);
      await sleep(wait);
      answer = ahead.take(last.oid);
    }
    expect(answer.data.equals(last.data)).toBe(true);
    expect(ahead.take(sound.oid).data.equals(sound.data)).toBe(true);
    expect([ahead.take(other.oid), ahead.take(cut.oid)]).toEqual([undefined, undefined]);
  } finally {
    ahead.stop();
  }
});

describe("a long log", () => {
  const COUNT = 100;
  const seqs = Array.from({ length: COUNT }, (_, at) => at + 1);
  const lineOf = (seq) => Buffer.from(`{"seq":${seq},"text":"${"ab".repeat(64 << 10)}"}\n`);

  async function withLog(work) {
    const store = new Store({ gitDir: `${scratchFolder()}/store.git` });
    try {
      const tree = await store.transact((draft) => {
        const { files } = new Chunks(draft, undefined, 0).append(draft, seqs.map(lineOf));
        const to = editTree(draft, undefined, files);
        draft.update("refs/local/log", { from: undefined, to });
        return to;
      });
      await store.fold();
      await work(store, tree);
    } finally {
      await store.close();
    }
  }

  test("is read whole and in order, and a first page announces nothing", () =>
    withLog(async (store, tree) => {
      const announced = jest.spyOn(store, "expect");
      const seen = [];
      for (const { seq } of new Chunks(store, tree, COUNT).from(1)) {
        seen.push(seq);
        if (seq === 3) expect(announced).not.toHaveBeenCalled();
        if (seq % 8 === 0) await sleep(20);
      }
      expect(seen).toEqual(seqs);
      expect(announced.mock.calls.flat(2).length).toBeGreaterThan(COUNT * 0.8);
    }));

  test("gives every event that comes before a missing chunk", () =>
    withLog((store, tree) => {
      const seen = [];
      expect(() => {
        for (const { seq } of new Chunks(store, tree, COUNT + 1).from(1)) seen.push(seq);
      }).toThrow("lacks log/00/03/04.jsonl");
      expect(seen).toEqual(seqs);
    }));
});
