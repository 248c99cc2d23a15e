import {
  answering,
  failure,
  FINISH,
  modelOf,
  newSession,
  text,
  textsOf,
} from "../support/library.js";

const model = answering("answer");
const broken = modelOf(() => {
  throw new Error("boom");
});

async function labelAfter({ reverie, session }, smallModel) {
  for (const prompt of ["the login is broken", "still broken"])
    await reverie.run(session, prompt, { model, smallModel });
  await session.close();
  return session.summary().label;
}

test.each([
  ['**"Login fix."**\nI hope that helps.', "Login fix"],
  ["<think>\nHm.\n</think>\nLogin\0fix", "Login fix"],
  ["<think>\nNo end", "the login is broken"],
  [" ", "the login is broken"],
])("the small model is asked once, and %j gives the label %j", async (answer, label) => {
  const small = answering(answer);
  expect(await labelAfter(await newSession(), small)).toBe(label);
  expect(small.requests.map(({ messages }) => textsOf(messages))).toEqual([
    ["the login is broken"],
  ]);
});

test("a session whose first turn was interrupted is labelled at its first answer", async () => {
  const start = await newSession();
  await expect(start.reverie.run(start.session, "oops", { model: broken })).rejects.toEqual(
    failure("PROVIDER"),
  );
  expect(await labelAfter(start, answering("Login fix"))).toBe("Login fix");
});

test("the small model is not asked about a session that a person has named", async () => {
  const small = answering("Login fix");
  expect(await labelAfter(await newSession({ label: "Mine" }), small)).toBe("Mine");
  const renamed = await newSession();
  await renamed.session.rename("Mine too");
  expect(await labelAfter(renamed, small)).toBe("Mine too");
  expect(small.requests).toEqual([]);
});

test("the turn does not wait for the label, and a rename meanwhile wins", async () => {
  const { reverie, session } = await newSession();
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const smallModel = modelOf(async function* () {
    await held;
    yield* [text("Too late"), FINISH];
  });
  await reverie.run(session, "hello", { model, smallModel });
  await session.rename("Mine");
  release();
  await session.close();
  expect(session.summary().label).toBe("Mine");
});

test("a small model that fails costs only a warning", async () => {
  const start = await newSession();
  expect(await labelAfter(start, broken)).toBe("the login is broken");
  expect(start.world.takeWarnings()).toEqual([expect.stringMatching(/no label.*boom/)]);
});
