/** A data set is a folder of JSONL files: a file for each session, a line for each message. */

import { appendFileSync, createReadStream, readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Conversation } from "./conversation.js";

/** Each of `stretches` is a number of events that starts and ends with a turn. */
export function writeSessions({ folder, name, sessions, stretches }) {
  for (let number = 0; number < sessions; number++) {
    const conversation = new Conversation(`${name}/${number}`);
    const file = join(folder, `${String(number).padStart(6, "0")}.jsonl`);
    for (const events of stretches) {
      for (const turn of conversation.turns(events)) {
        appendFileSync(file, turn.map((message) => `${JSON.stringify(message)}\n`).join(""));
      }
    }
  }
}

export function sessionFiles(folder) {
  const names = readdirSync(folder).sort();
  return names.map((name) => join(folder, name));
}

export async function* readTurns(file) {
  let turn = [];
  for await (const line of createInterface({ input: createReadStream(file) })) {
    const message = JSON.parse(line);
    if (message.role === "user" && turn.length > 0) {
      yield turn;
      turn = [];
    }
    turn.push(message);
  }
  yield turn;
}

/** A whole data set in memory: sessions, of turns, of messages. */
export async function loadSessions(folder) {
  const sessions = [];
  for (const file of sessionFiles(folder)) {
    const turns = [];
    for await (const turn of readTurns(file)) turns.push(turn);
    sessions.push(turns);
  }
  return sessions;
}
