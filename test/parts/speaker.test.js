import { failure } from "../support/library.js";
import { floorOf, newStage, refused, relate, report, send } from "./support.js";

let world, reverie, session, turn, retire, types;
beforeEach(async () => ({ world, reverie, session, turn, retire, types } = await newStage()));

const floor = async (script, options) => floorOf(await turn(script, options));
const reporting = (levels) =>
  Object.fromEntries(
    Object.entries(levels).map(([name, level]) => [`${name} drafts`, [["Hm.", report(level)]]]),
  );
const another = (mode = "freudian") => reverie.sessions.create({ mode });

test("each rule for choosing the speaker overrides those after it", async () => {
  expect(await floor()).toBe("Desire: mode-authored-order");
  expect(await floor(reporting({ Standards: 0.5 }))).toBe("Standards: maximum-activation");
  expect(await floor(reporting({ Reality: 0.5 }))).toBe("Standards: previous-completed-speaker");
  await reverie.focus(session, "Desire");
  expect(await floor()).toBe("Desire: active-focus");
  expect(await floor({}, { to: "superego" })).toBe("Standards: caller-target");
  expect(await floor()).toBe("Desire: active-focus");
  expect(await floor()).toBe("Reality: mode-authored-order");
});

test("the last report wins, and is shared by the sessions of its project and mode", async () => {
  await turn({ "Reality drafts": [["Hm.", report(0.9, "first"), report(0.4, "last")]] });
  const active = (client, mode) => client.memory.parts.list(mode).filter((p) => p.activation > 0);
  expect(active(reverie, "freudian")).toMatchObject([{ activation: 0.4, note: "last" }]);
  expect(active(reverie, "jungian")).toEqual([]);
  expect(active(world.open("elsewhere"), "freudian")).toEqual([]);

  const on = await another();
  expect(await floor({}, { on })).toBe("Reality: maximum-activation");
  await turn(reporting({ Reality: 0 }), { on });
  expect(active(reverie, "freudian")).toEqual([]);
});

describe("a focus", () => {
  test("lasts three completed turns, in its own session alone, and survives resuming", async () => {
    await reverie.focus(session, "Standards");
    expect(await floor()).toBe("Standards: active-focus");
    await expect(turn({ "Standards speaks": [[refused(true)]] })).rejects.toThrow("No.");
    expect(await floor({}, { on: await another() })).toBe("Desire: mode-authored-order");

    await session.close();
    const on = await reverie.sessions.resume(session.id);
    expect(await floor({}, { on })).toBe("Standards: active-focus");
    expect(await floor({}, { on })).toBe("Standards: active-focus");
    expect(reverie.focusOf(on)).toBeNull();
    expect(await floor({}, { on })).toBe("Standards: previous-completed-speaker");
  });

  test("can be ended early", async () => {
    await reverie.focus(session, "Standards");
    await reverie.focus(session, null);
    expect(await floor()).toBe("Desire: mode-authored-order");
  });

  test("clears when its part retires, which then takes no part", async () => {
    await reverie.focus(session, "Standards");
    await turn(reporting({ Standards: 1 }));
    await retire("Standards");
    expect(reverie.focusOf(session)).toBeNull();

    const result = await turn();
    expect(floorOf(result)).toBe("Desire: mode-authored-order");
    expect(result.model.cues.slice(0, -1)).toEqual([
      "Desire drafts",
      "Reality drafts",
      "Heir drafts",
    ]);
    await expect(reverie.focus(session, "Standards")).rejects.toEqual(
      failure("INVALID_INPUT", "archived"),
    );
  });
});

describe("a fork", () => {
  const forkAt = async (point) => reverie.sessions.resume((await session.fork(point)).id);

  test("has the speaker and the focus of the turn that it starts from", async () => {
    const { node_id: node } = await turn({}, { to: "Reality" });
    await reverie.focus(session, "Standards");
    await turn();
    expect(await floor({}, { on: await forkAt({ node }) })).toBe(
      "Reality: previous-completed-speaker",
    );
    expect(await floor({}, { on: await forkAt() })).toBe("Standards: active-focus");
  });

  test("at the seq of an answer takes that turn as completed", async () => {
    const { seq } = (await turn()).events.findLast(({ type }) => type === "message");
    const fork = await forkAt({ seq });
    expect(fork.read().turns().items).toMatchObject([{ settlement: "completed" }]);
  });
});

describe("a relationship", () => {
  const FORMING = { "Reality drafts": [["REAL", relate("alliance", "Standards", "Reality")]] };
  const NAME = "Reality+Standards alliance";

  test("speaks for three turns once formed, from its members' drafts", async () => {
    const { model, ...result } = await turn({ ...FORMING, "Desire drafts": [["WISH"]] });
    const [{ id, members }] = reverie.memory.parts.relationships("freudian");
    expect(result).toMatchObject({
      speaker: NAME,
      relationship: { id, kind: "alliance", members },
    });
    expect(model.shown("REAL")).toEqual(["alliance speaks"]);
    expect(model.shown("WISH")).toEqual([]);
    expect([await floor(), await floor(), await floor()]).toEqual([
      `${NAME}: active-focus`,
      `${NAME}: active-focus`,
      "Desire: mode-authored-order",
    ]);
  });

  test("is the same one however often it is formed, and never displaces a focus", async () => {
    await reverie.focus(session, "Desire");
    const again = { "Standards drafts": [["Hm.", relate("alliance", "ego", "superego")]] };
    expect(await floor({ ...FORMING, ...again })).toBe("Desire: active-focus");
    expect(reverie.memory.parts.relationships("freudian")).toMatchObject([{ name: NAME }]);
  });

  test("can be asked for and written to from any session, until a member retires", async () => {
    await turn(FORMING);
    const on = await another();
    expect((await turn({}, { on, to: NAME })).model.cues).toEqual([
      "Reality drafts",
      "Standards drafts",
      "alliance speaks",
    ]);
    const { model } = await turn({ "Desire drafts": [["Hm.", send(NAME, "PING")]] }, { on });
    expect(model.shown("PING")).toEqual(["alliance drafts"]);

    await retire("Standards");
    expect(reverie.focusOf(session)).toBeNull();
    await expect(turn({}, { to: NAME })).rejects.toEqual(failure("INVALID_INPUT", "archived"));
  });
});

describe("a target", () => {
  test("alone is asked, in two calls", async () => {
    const { model } = await turn({}, { to: "reality" });
    expect(model.cues).toEqual(["Reality drafts", "Reality speaks"]);
  });

  test("that does not exist is refused before anything is recorded", async () => {
    await expect(turn({}, { to: "Guardian" })).rejects.toEqual(failure("NOT_FOUND", "Guardian"));
    expect(types()).toEqual([]);
  });

  test("is part of what a turn id stands for, even after it retires", async () => {
    const turnId = "job";
    const { model, ...first } = await turn({}, { turnId, to: "Reality" });
    expect(model.cues).toHaveLength(2);
    expect(await turn({}, { turnId, to: "ego" })).toMatchObject({ ...first, reused: true });
    for (const to of ["Desire", undefined])
      await expect(turn({}, { turnId, to })).rejects.toEqual(failure("TURN_MISMATCH", "target"));

    await retire("Reality");
    const repeated = await turn({}, { turnId, to: "Reality" });
    expect(repeated).toMatchObject({ ...first, reused: true, model: { cues: [] } });
  });
});
