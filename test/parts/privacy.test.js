import { exported } from "../support/library.js";
import { newStage, relate, report, send, thought, use } from "./support.js";

const keep = (content) => use("remember", { content, type: "private" });
/** Every private word starts with `secret`. */
const SCRIPT = {
  "Reality drafts": [
    [
      thought("secretthought"),
      "secretdraft",
      keep("secretnote"),
      report(0, "secretreport"),
      send("Standards", "secretmail"),
    ],
  ],
  "Desire speaks": [
    [
      thought("secretaside"),
      keep("secretvow"),
      use("peer_sned", { to: "Standards", message: "secrettypo" }),
      send("Standards", "secretquestion"),
    ],
    ["The answer."],
  ],
  "Standards replies": [["secretreply"]],
};

let stage, reverie, first, progress;
beforeEach(async () => {
  stage = await newStage();
  ({ reverie } = stage);
  progress = [];
  first = await stage.turn(SCRIPT, { onProgress: (step) => progress.push(step) });
});

/** The private words that each part was shown, without their common start. */
function seenBy(...models) {
  const seen = {};
  for (const model of models) {
    for (const cue of model.cues) {
      const words = JSON.stringify(
        model.requestsFor(cue).map((request) => ({ ...request, tools: [] })),
      ).match(/(?<=secret)[a-z]+/g);
      const [who] = cue.split(" ");
      seen[who] = [...new Set([...(seen[who] ?? []), ...(words ?? [])])].sort();
    }
  }
  return seen;
}

test("a part is shown only what it wrote or was sent, now and in later sessions", async () => {
  const second = await stage.turn();
  const on = await reverie.sessions.create({ mode: "freudian" });
  const third = await stage.turn({}, { on, prompt: "note vow draft" });
  expect(seenBy(first.model, second.model, third.model)).toEqual({
    Desire: ["aside", "question", "reply", "typo", "vow"],
    Reality: ["draft", "mail", "note"],
    Standards: ["mail", "question", "reply"],
  });
  expect(seenBy(third.model).Reality).toEqual(["draft", "mail", "note"]);
});

test("a relationship, another mode and another project see none of it", async () => {
  const bonded = await stage.turn({ "Desire drafts": [["Hm.", relate("alliance", "id", "ego")]] });
  expect(seenBy(bonded.model).alliance).toEqual([]);

  const on = await reverie.sessions.create({ mode: "solo" });
  const solo = await stage.turn({}, { on, prompt: "secretnote secretdraft" });
  expect(solo.model.requests).toMatchObject([{ background: undefined, recalled: undefined }]);

  const far = await stage.world.open("elsewhere").sessions.create({ mode: "freudian" });
  expect(Object.values(seenBy((await stage.turn({}, { on: far })).model)).flat()).toEqual([]);
});

test("no result, progress, session export, list or search holds any of it", async () => {
  const result = { ...first, model: undefined };
  const exports = [
    await exported(reverie, stage.session.id, "jsonl"),
    await exported(reverie, stage.session.id, "markdown"),
  ];
  for (const shown of [JSON.stringify(result), JSON.stringify(progress), ...exports]) {
    expect(shown).toContain("The answer.");
    expect(shown).not.toContain("secret");
  }
  expect(reverie.memory.list({ all: true }).items).toEqual([]);
  for (const scope of [undefined, "project", "parts"])
    expect((await reverie.memory.search("secretnote secretdraft", { scope })).items).toEqual([]);
});

test("the user can read a part's notes and history, and have it forget them", async () => {
  const notes = reverie.memory.parts.notes("Reality", "freudian");
  const source = { session: stage.session.id, turn_id: first.turn_id };
  expect(notes.toSorted((a, b) => a.type.localeCompare(b.type))).toMatchObject([
    { type: "history", content: expect.stringMatching(/secretdraft[^]*secretmail/), source },
    { type: "private", content: "secretnote", source },
  ]);
  expect(reverie.memory.export().notes).toEqual(expect.arrayContaining(notes));

  for (const { id } of notes) await reverie.memory.forget(id);
  expect(seenBy((await stage.turn()).model).Reality).toEqual([]);
});
