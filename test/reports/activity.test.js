import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { latestOf, Tally } from "../../src/reports/activity.ts";
import { filesOf } from "../../src/reports/files.ts";
import { costOf, Ledger, totalOf } from "../../src/reports/spending.ts";
import { call, newWorld, result, returned, said, text } from "../support/library.js";

const activityOf = (transcript) => new Tally().update(transcript);
const tokens = (input_tokens, output_tokens, more) => ({ input_tokens, output_tokens, ...more });
const answer = (model, usage) => said([text("Done.")], { model, usage });
const charge = (model, usage) => ({ model, usage, requests: 1 });
const PRICES = { big: { input: 3, output: 15, cache_read: 0.5 }, own: { input: 0, output: 0 } };

test("cached tokens are charged once, at their own price", () => {
  const charges = [charge("big", tokens(3e6, 1e6, { cache_read_tokens: 2e6 }))];
  expect(costOf(charges, PRICES)).toEqual({ dollars: 3 + 15 + 1 });
});

test.each([
  [charge("small", tokens(1, 1)), "no price for small"],
  [charge("constructor", tokens(1, 1)), "no price for constructor"],
  [charge("big", tokens(9, 1, { cache_write_tokens: 4 })), "no cache_write price for big"],
  [charge("big", undefined), "no token counts for some requests to big"],
  [charge(null, tokens(1, 1)), "some requests name no model"],
])("one request that cannot be priced makes the whole cost unavailable: %#", (odd, why) => {
  expect(costOf([charge("big", tokens(5, 5)), odd], PRICES)).toEqual({ unavailable: [why] });
});

test("the demo and a model priced at nothing are free, counted or not", () => {
  expect(costOf([charge("demo", tokens(5, 5)), charge("own")], PRICES)).toEqual({ dollars: 0 });
});

test("private calls and compaction go to the model that the session had then", () => {
  const ledger = new Ledger({ settings: { provider: "openai", model: "last" }, forked_from: null });
  const usage = tokens(10, 1);
  const events = [
    { type: "deliberated", calls: 3, failed: [], usage },
    { type: "message", ...answer("first", usage) },
    { type: "compaction_failed", calls: 1, usage },
    { type: "settings_changed", settings: { model: "last" } },
    { type: "compaction", keep_from: 1 },
    { type: "compaction", summary: "So far", calls: 2, usage },
  ];
  events.forEach((event, at) => ledger.add({ ...event, seq: at + 1 }, false));
  expect(ledger.charges().map((one) => `${one.requests} ${one.purpose} ${one.model}`)).toEqual([
    "3 parts first",
    "1 answers first",
    "1 compaction first",
    "2 compaction last",
  ]);
});

test("rewound and inherited turns stay paid for, and rewound ones leave the conversation", async () => {
  const reverie = newWorld().open();
  const original = await reverie.sessions.create();
  await original.record("one", [answer("big", tokens(100, 1))]);
  const fork = await reverie.sessions.resume((await original.fork()).id);
  await fork.record("two", [answer("big", tokens(20, 2))]);
  await reverie.rewind(fork, { only: "conversation" });
  await fork.record("three", [answer("big", tokens(3, 3))]);

  const { charges, prompts, turns } = activityOf(fork.read());
  expect(totalOf(charges)).toMatchObject({ requests: 3, input_tokens: 123, output_tokens: 6 });
  expect(totalOf(charges.filter(({ isInherited }) => isInherited)).input_tokens).toBe(100);
  expect(totalOf(charges.filter(({ isRewound }) => isRewound)).input_tokens).toBe(20);
  expect([turns, prompts.map((prompt) => prompt.text)]).toEqual([2, ["one", "three"]]);
});

test("a tally that follows a session agrees with a new one at every step", async () => {
  const reverie = newWorld().open();
  const session = await reverie.sessions.create();
  const tally = new Tally();
  let turn;
  for (const step of [
    () => session.record("one", [answer("big", tokens(100, 1))]),
    async () => (turn = await session.submit("two")),
    () => turn.complete(answer("small", tokens(20, 2))),
    () => reverie.rewind(session, { only: "conversation" }),
    () => reverie.redo(session),
    () => session.record("three", [answer("big", tokens(3, 3))]),
  ]) {
    await step();
    expect(tally.update(session.read())).toEqual(activityOf(session.read()));
  }
  const { messages, lastAnswer } = tally.update(session.read());
  expect([messages.user, lastAnswer.usage.input_tokens]).toEqual([3, 3]);
  const latest = latestOf(session.read(), 40);
  expect(latest.map((one) => one.text).join(" ")).toBe("one Done. two Done. three Done.");
});

test("a file is listed once however it was spelt, and odd input is passed over", async () => {
  const session = await newWorld().open().sessions.create();
  const { cwd } = session.place;
  writeFileSync(join(cwd, "b.txt"), "");
  const calls = [
    call("1", { path: "./b.txt" }, "edit_file"),
    call("2", { path: join(cwd, "b.txt") }, "read_file"),
    call("3", { path: "a.txt" }, "write_file"),
    call("4", { path: 7 }, "read_file"),
    call("5", { path: "src" }, "grep"),
  ];
  await session.record("go", [said(calls), returned(...calls.map(({ id }) => result(id)))]);
  expect(filesOf(activityOf(session.read()), cwd)).toEqual([
    { path: "a.txt", actions: ["written"], exists: false },
    { path: "b.txt", actions: ["read", "edited"], exists: true },
  ]);
});

test("a summary or a part's call that got no answer leaves the rest of the cost known", () => {
  const ledger = new Ledger({ settings: { provider: "openai", model: "big" }, forked_from: null });
  const events = [
    { type: "compaction_failed", reason: "interrupted", calls: 1, usage: tokens(0, 0) },
    { type: "deliberated", calls: 1, failed: ["Desire"], usage: tokens(0, 0) },
    { type: "message", ...answer("big", tokens(1e6, 0)) },
  ];
  events.forEach((event, at) => ledger.add({ ...event, seq: at + 1 }, false));
  expect(costOf(ledger.charges(), PRICES)).toEqual({ dollars: 3 });
});
