// What workers say must hold, and how it is checked. Each write carries a mark, a word that no other
// write has. A place is a session's id, "memory", "imports" or "remote". A claim is one of:
//
//   { has: [[place, mark], …] }       acknowledged: each is there, once
//   { whole: [[place, mark], …] }     attempted: all are there once, or none is
//   { lacks: [[place, mark], …] }     acknowledged as purged
//   { session, travels }              so many rewinds and redos were acknowledged
//   { session, seat, edit }           the files of the turn with this mark agree with the log
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const MARKS = /\bmark[0-9x]+z\b/g;
export const markOf = (...numbers) => `mark${numbers.join("x")}z`;
export const filesOf = (mark) => ["a", "b", "c"].map((name) => `${mark}.${name}`);
export const travelsIn = (events) => events.filter(({ type }) => /^re(wind|do)$/.test(type)).length;

/** What people and models said. Tool calls repeat marks, and are left out. */
export function textsOf(events) {
  return events.flatMap(({ content = [] }) => content.flatMap((block) => block.text ?? []));
}

/** Reads each place once. `elsewhere` has the texts of the places that take a pass over a store. */
export function readerOf(reverie, elsewhere = {}) {
  const once = (read) => {
    const known = new Map();
    return (key) => known.get(key) ?? known.set(key, read(key)).get(key);
  };
  const log = once(async (id) => {
    const transcript = await reverie.sessions.read(id);
    return { transcript, events: [...transcript.events()] };
  });
  const textsAt = async (place) => {
    if (place.startsWith("ses_")) return textsOf((await log(place)).events);
    if (place !== "memory") return elsewhere[place];
    return reverie.memory.list({ limit: 0 }).items.map(({ content }) => content);
  };
  const marks = once(async (place) => {
    const texts = await textsAt(place);
    return texts && (texts.join(" ").match(MARKS) ?? []);
  });
  const count = async ([place, mark]) => (await marks(place))?.filter((one) => one === mark).length;
  return { log, count };
}

/** A claim about a place that `reader` does not have is passed over. */
export async function checkClaim(site, reader, claim) {
  const broken = (what) => `${what}: ${JSON.stringify(claim)}`;
  if (claim.edit) return checkEdit(site, await reader.log(claim.session), claim, broken);
  if (claim.travels) {
    const { events } = await reader.log(claim.session);
    return assert(travelsIn(events) >= claim.travels, broken("An acknowledged rewind is lost"));
  }
  const counts = await Promise.all((claim.has ?? claim.whole ?? claim.lacks).map(reader.count));
  if (counts.includes(undefined)) return;
  const allAre = (wanted) => counts.every((count) => count === wanted);
  if (claim.has) assert(allAre(1), broken(`Acknowledged writes are there ${counts} times`));
  else if (claim.lacks) assert(allAre(0), broken("What was purged is there"));
  else assert(allAre(0) || allAre(1), broken(`A write is half applied, ${counts} times`));
}

function checkEdit(site, { transcript, events }, { seat, edit }, broken) {
  const prompt = events.find((event) => textsOf([event]).includes(`Edit ${edit}`));
  const found = filesOf(edit).map((name) => {
    const path = join(site.checkout(seat), name);
    return existsSync(path) ? readFileSync(path, "utf8") : null;
  });
  if (!prompt || transcript.isRewound(prompt.seq))
    return assert.deepEqual(found, [null, null, null], broken("Files outlive their turn"));
  const end = events.find((event) => event.turn_id === prompt.turn_id && event.settlement);
  // The next worker rewinds a turn that was cut short, which shows that its files were saved.
  if (end?.settlement === "completed")
    assert.deepEqual(found, filesOf(edit), broken("A turn's files are not as it left them"));
}

export function checkNoStrayFiles(checkout) {
  const strays = readdirSync(checkout).filter((name) => !/^(\.git|mark\w+\.[abc])$/.test(name));
  assert.deepEqual(strays, [], `Temporary files are left in ${checkout}`);
}
