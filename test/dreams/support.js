import { call, FINISH, idleSession, modelOf, newWorld, text } from "../support/library.js";

export const remember = (content, fields) => ({ action: "remember", content, ...fields });
export const revise = (id, content) => ({ action: "revise", id, content });
export const forget = (id) => ({ action: "forget", id });
export const retire = (id) => ({ action: "retire_part", id });
export const skill = (name, instructions) => ({ action: "skill", name, instructions });
export const addPart = (name, role) => ({ action: "add_part", name, role, instruction: "Look." });
/** Text that a part writes beside its proposals. */
export const thought = text;

export const AUTOMATIC = { writeMode: "automatic" };

const nameIn = ({ instructions }) => /You are the part (\w+)/.exec(instructions)?.[1];

/**
 * A model that proposes `script`: a list for every part, or lists by the parts' names. `meanwhile`
 * runs once, after the dream has read memory and before any part answers.
 */
export function dreamer(script = [], meanwhile = () => {}) {
  let interlude;
  return modelOf(async function* (request) {
    await (interlude ??= Promise.resolve(meanwhile()));
    const steps = Array.isArray(script) ? script : (script[nameIn(request)] ?? []);
    for (const [position, step] of steps.entries()) {
      if (step instanceof Error) throw step;
      const isOutput = step?.type === "text" || step?.type === "tool_call";
      yield isOutput ? step : call(`call_${position}`, step, "dream_suggest");
    }
    yield FINISH;
  });
}

/** Has one new turn, in a session of its own, and dreams `script` over it. */
export async function dreamOver(reverie, script, { prompt, meanwhile, ...options } = {}) {
  const session = await idleSession(reverie, {}, prompt);
  const model = dreamer(script, meanwhile);
  return { session, model, ...(await reverie.dream({ model, ...options })) };
}

export function newProject() {
  const world = newWorld();
  const reverie = world.open();
  const dream = (script, options) => dreamOver(reverie, script, options);
  return { world, reverie, memory: reverie.memory, dream };
}

/** A promise, and the function that fulfils it. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

const sorted = (notes) => notes.map(({ content }) => content).sort();
export const contents = (memory) => sorted(memory.list({ limit: 0 }).items);
export const waiting = (memory) => sorted(memory.candidates.list({ limit: 0 }).items);
export const privateNotes = (memory, part = "reverie", mode = "solo") =>
  sorted(memory.parts.notes(part, mode));
export const activeParts = (memory, mode) =>
  memory.parts.list(mode).flatMap(({ name, active }) => (active ? [name] : []));
export const reasons = ({ rejected }) => rejected.map(({ reason }) => reason);
export const saying = (...words) => words.map((each) => expect.stringContaining(each));
export const heads = (memory) => memory.status().map(({ revision }) => revision);
