import { ModelError } from "../../src/index.ts";
import { eventsOf, FINISH, modelOf, newSession, text } from "../support/library.js";

let callCount = 0;
export const use = (name, input) => ({ type: "tool_call", id: `c${++callCount}`, name, input });
export const send = (to, message) => use("peer_send", { to, message });
export const report = (activation, note) => use("state_report", { activation, note });
export const relate = (kind, ...members) => use("relate", { kind, members });
export const thought = (content) => ({ type: "reasoning", text: content });
export const refused = (dispatched, message = "No.") =>
  new ModelError("PROVIDER", message, { hint: "Try later.", dispatched });

/** Who a request is for and what is asked of them, such as `Desire drafts` or `alliance speaks`. */
export function cueOf(request) {
  const all = JSON.stringify(request);
  const who = /You are the (?:part )?(\w+)/.exec(all)?.[1] ?? "reverie";
  if (all.includes("brief private draft")) return `${who} drafts`;
  return all.includes("has written to you") ? `${who} replies` : `${who} speaks`;
}

/**
 * A model that plays every part. `script` gives each cue its answers, in order; an answer is a list
 * of outputs, texts, errors to throw and functions to wait for. Once those run out it says its cue.
 */
export function cast(script = {}) {
  const cues = [];
  const model = modelOf(async function* (request) {
    const cue = cueOf(request);
    const answer = script[cue]?.[cues.filter((one) => one === cue).length] ?? [cue];
    cues.push(cue);
    for (const step of answer) {
      if (step instanceof Error) throw step;
      if (typeof step === "function") await step();
      else yield typeof step === "string" ? text(step) : step;
    }
    yield FINISH;
  });
  const requestsFor = (cue) => model.requests.filter((request) => cueOf(request) === cue);
  return Object.assign(model, {
    cues,
    requestsFor,
    /** Those in the last request with this cue. */
    resultsFor: (cue) =>
      requestsFor(cue)
        .at(-1)
        .messages.flatMap(({ role, content }) => (role === "tool" ? content : [])),
    /** The cues of the requests that held `marker`. */
    shown: (marker) =>
      model.requests.filter((request) => JSON.stringify(request).includes(marker)).map(cueOf),
  });
}

/** A session in `mode`, whose `turn` plays one script and returns the result with its `model`. */
export async function newStage(mode = "freudian") {
  const { world, reverie, session } = await newSession({ mode });
  return {
    world,
    reverie,
    session,
    async turn(script, { on = session, prompt = "question", ...options } = {}) {
      const model = cast(script);
      return { ...(await reverie.run(on, prompt, { model, ...options })), model };
    },
    /** Has a dream give `name`'s role to a newcomer, and retire `name`. */
    async retire(name) {
      const { id, role } = reverie.memory.parts.list(mode).find((part) => part.name === name);
      const model = modelOf(async function* ({ instructions }) {
        if (instructions.includes(id)) {
          yield use("dream_suggest", {
            action: "add_part",
            name: "Heir",
            role,
            instruction: "Go.",
          });
          yield use("dream_suggest", { action: "retire_part", id });
        }
        yield FINISH;
      });
      expect((await reverie.dream({ model, session: session.id })).rejected).toEqual([]);
    },
    types: () => eventsOf(session).map(({ type }) => type),
  };
}

/** Who answered a turn, and why. */
export function floorOf({ events }) {
  const { speaker, reason } = events.find(({ type }) => type === "speaker_chosen");
  return `${speaker}: ${reason}`;
}
