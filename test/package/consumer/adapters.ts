import assert from "node:assert/strict";
import { mkdtempSync } from "node:fs";
import { BaseCheckpointSaver, emptyCheckpoint } from "@langchain/langgraph-checkpoint";
import type { Session } from "@openai/agents-core";
import { openReverie } from "reverie";
import { ReverieSaver } from "reverie/langgraph";
import { ReverieSession } from "reverie/openai-agents";

const reverie = openReverie({ home: mkdtempSync("history-") });

const session: Session = new ReverieSession(reverie, { sessionId: "user-7" });
await session.addItems([{ role: "user", content: "Will it rain?" }]);
assert.deepEqual(await session.getItems(), [{ role: "user", content: "Will it rain?" }]);

// @ts-expect-error An id is text, which types that had decayed to `any` would not know.
assert.throws(() => new ReverieSession(reverie, { sessionId: 7 }));

const saver: BaseCheckpointSaver = new ReverieSaver(reverie);
assert.ok(saver instanceof BaseCheckpointSaver);
const thread = { configurable: { thread_id: "user-7" } };
const checkpoint = emptyCheckpoint();
await saver.put(thread, checkpoint, { source: "input", step: -1, parents: {} }, {});
assert.equal((await saver.get(thread))?.id, checkpoint.id);

await reverie.close();
console.log("ok");
