import assert from "node:assert/strict";
import { mkdtempSync } from "node:fs";
import { demoModel, doctor, openReverie, ReverieError } from "reverie";
import type { Note, Page, SessionEvent, TurnResult } from "reverie";

const home = mkdtempSync("history-");
const reverie = openReverie({ home });
const session = await reverie.sessions.open("support");
const result: TurnResult = await reverie.run(session, "Which port?", { model: demoModel });
assert.match(result.text, /\[demo\]/);

const events: SessionEvent[] = [...session.read().events()];
assert.equal(events.at(-1)?.type, "turn_settled");
assert.equal((await reverie.search("ports")).items.length, 1);

await reverie.memory.add("It listens on 8080");
const notes: Page<Note> = reverie.memory.list();
assert.equal(notes.items[0]?.content, "It listens on 8080");

// @ts-expect-error There is no such role, which types that had decayed to `any` would not know.
await assert.rejects(session.record("Hello", [{ role: "oracle", content: "Hi" }]), ReverieError);

await reverie.close();
assert.deepEqual((await doctor({ home })).problems, []);
console.log("ok");
