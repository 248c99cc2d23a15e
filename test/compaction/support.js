import {
  call,
  eventsOf,
  FINISH,
  modelOf,
  result,
  returned,
  said,
  text,
} from "../support/library.js";

export const SUMMARY = "<analysis>scratch</analysis>\n<summary>HANDOVER</summary>";

export const isSummaryRequest = ({ tools }) => tools === undefined;
export const sent = (request) => JSON.stringify(request.messages);
export const eventsOfType = (session, type) =>
  eventsOf(session).filter((event) => event.type === type);

/**
 * A model that gives `summarise(request, count)` as each summary, and `speak(request, count)` in
 * turns. Either is text, or a list of outputs. `summaries` and `turns` hold what each was asked.
 */
export function twoFaced({ summarise = () => SUMMARY, speak = () => "ok" } = {}) {
  const [summaries, turns] = [[], []];
  const model = modelOf(async function* (request) {
    const [asked, answer] = isSummaryRequest(request) ? [summaries, summarise] : [turns, speak];
    const reply = await answer(request, asked.push(request));
    yield* typeof reply === "string" ? [text(reply)] : reply;
    yield FINISH;
  });
  return { ...model, summaries, turns };
}

/** Records `count` turns, each of about `characters`. */
export async function chat(session, count, characters = 1000) {
  for (let turn = 0; turn < count; turn++)
    await session.record(`prompt ${turn}.`, [said(`answer ${turn}. `.padEnd(characters, "a"))]);
}

export function toolTurn(session, id, output, input = { path: `src/${id}.ts` }) {
  const messages = [said([call(id, input, "read_file")]), returned(result(id, output))];
  return session.record(`read ${id}`, [...messages, said(`seen ${id}`)]);
}
