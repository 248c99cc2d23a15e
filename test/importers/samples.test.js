/** Real recordings, which are not part of the project: REVERIE_SAMPLES names a folder with `pi/`. */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { demoModel } from "../../src/index.ts";
import { parseJsonl, report, workbench } from "./support.js";

const folder = process.env.REVERIE_SAMPLES && join(process.env.REVERIE_SAMPLES, "pi");
const sampleTest = folder ? test : test.skip;
const entriesOf = (name) => parseJsonl(readFileSync(join(folder, name), "utf8"));
const sum = (items, amount) => items.reduce((total, item) => total + amount(item), 0);
const blocksOf = (messages, type) =>
  messages.flatMap(({ content }) => content ?? []).filter((block) => block.type === type);
const textsOf = (messages) => blocksOf(messages, "text").map(({ text }) => text);

sampleTest.each(folder ? readdirSync(folder) : ["a sample"])(
  "%s loses no prompt, answer, call, result or token",
  async (name) => {
    const { reverie, events, warnings } = workbench();
    const { imported } = await reverie.import([join(folder, name)]);
    const entries = entriesOf(name);
    const theirs = (role) =>
      entries.flatMap(({ message }) => (message?.role === role ? message : []));
    const all = (await Promise.all(imported.map(events))).flat().filter(({ role }) => role);
    const distinct = [...new Map(all.map((event) => [event.origin, event])).values()];
    const ours = (role) => distinct.filter((event) => event.role === role);

    for (const role of ["user", "assistant"]) {
      expect(ours(role)).toHaveLength(theirs(role).length);
      expect(textsOf(ours(role)).sort()).toEqual(textsOf(theirs(role)).sort());
    }
    expect(new Map(blocksOf(distinct, "tool_call").map(({ id, input }) => [id, input]))).toEqual(
      new Map(blocksOf(theirs("assistant"), "toolCall").map((call) => [call.id, call.arguments])),
    );
    expect(
      blocksOf(distinct, "tool_result")
        .map(({ id, output }) => id + output)
        .sort(),
    ).toEqual(
      theirs("toolResult")
        .map((result) => result.toolCallId + textsOf([result]).join("\n"))
        .sort(),
    );
    expect(blocksOf(distinct, "image").map(({ data }) => data)).toEqual(
      blocksOf(
        entries.flatMap(({ message }) => message ?? []),
        "image",
      ).map(({ data }) => data),
    );
    expect(sum(ours("assistant"), ({ usage }) => usage.input_tokens)).toBe(
      sum(theirs("assistant"), ({ usage }) => usage.input + usage.cacheRead + usage.cacheWrite),
    );
    expect(sum(ours("assistant"), ({ usage }) => usage.output_tokens)).toBe(
      sum(theirs("assistant"), ({ usage }) => usage.output),
    );
    expect(warnings).toEqual([]);
    expect(await reverie.import([join(folder, name)])).toEqual(report({ unchanged: imported }));
  },
  30_000,
);

sampleTest(
  "a compacted session goes on from its last summary and what pi kept",
  async () => {
    const name = "pimono-before-compaction.jsonl";
    const { reverie } = workbench();
    const [id] = (await reverie.import([join(folder, name)])).imported;
    const entries = entriesOf(name);
    const compaction = entries.findLast(({ type }) => type === "compaction");
    const kept = entries
      .slice(compaction.firstKeptEntryIndex)
      .flatMap(({ message }) => message ?? [])
      .filter(({ stopReason }) => stopReason !== "aborted" && stopReason !== "error");

    const [summary, ...context] = (await reverie.sessions.read(id)).context();
    expect(summary.content[0].text).toContain(compaction.summary);
    expect(textsOf(context)).toEqual(
      kept.flatMap((message) => {
        if (message.role === "bashExecution") return expect.stringContaining(message.command);
        return message.role === "toolResult"
          ? []
          : textsOf([message]).filter((text) => text.trim());
      }),
    );
    const ids = (messages, type) => blocksOf(messages, type).map((block) => block.id);
    expect(ids(context, "tool_call")).toEqual(ids(kept, "toolCall"));
    expect(
      context.map((_, index) => ids(context.slice(index + 1, index + 2), "tool_result")),
    ).toEqual(context.map((message) => ids([message], "tool_call")));

    const session = await reverie.sessions.resume(id);
    const { text } = await reverie.run(session, "Where were we?", { model: demoModel });
    expect(text).toContain(`${context.length + 1} earlier messages`);
    expect(session.summary().turns).toBe(
      entries.filter(({ message }) => message?.role === "user").length + 1,
    );
  },
  30_000,
);
