import { answer, aside, prompt } from "./prose.js";
import { Random, times } from "./random.js";
import { Workspace } from "./workspace.js";

const ID_CHARACTERS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const text = (text) => ({ type: "text", text });

/** Makes up a coding session, in reverie's message format. Its name is its seed. */
export class Conversation {
  #random;
  #workspace;

  constructor(name) {
    this.#random = new Random(name);
    this.#workspace = new Workspace(this.#random);
  }

  /** Whole turns, each an array of messages, with exactly `events` messages in all (4 or more). */
  *turns(events) {
    for (let left = events; left > 0;) {
      const wanted = 2 * this.#random.size(4.6, 0.8) + this.#random.between(0, 1);
      // No turn has one message or three, so neither may be drawn or left over.
      const length = left - wanted < 4 ? left : wanted === 3 ? 2 : wanted;
      yield this.#turn(length);
      left -= length;
    }
  }

  #turn(length) {
    const messages = [{ role: "user", content: [this.#say(prompt)] }];
    // A round is a message with calls, then one for each result. An odd turn has two calls at once.
    for (let left = length - 2; left > 0;) {
      const calls = left % 2 === 0 ? 1 : 2;
      messages.push(...this.#round(calls));
      left -= 1 + calls;
    }
    return [...messages, this.#assistant([this.#say(answer)])];
  }

  #round(count) {
    const random = this.#random;
    const uses = times(count, () => ({
      id: `call_${random.characters(ID_CHARACTERS, 24)}`,
      ...this.#workspace.act(),
    }));
    const calls = uses.map(({ id, name, input }) => ({ type: "tool_call", id, name, input }));
    const results = uses.map(({ id, output }) => ({
      role: "tool",
      content: [{ type: "tool_result", id, output, is_error: random.chance(0.04) }],
    }));
    return [this.#assistant(random.chance(0.6) ? [this.#say(aside), ...calls] : calls), ...results];
  }

  #say(kind) {
    return text(kind(this.#random, this.#workspace.vocabulary));
  }

  #assistant(content) {
    const cached = this.#random.size(40_000, 0.5);
    const usage = {
      input_tokens: cached + this.#random.size(500, 1),
      output_tokens: this.#random.size(200, 1),
      cache_read_tokens: cached,
    };
    return { role: "assistant", content, provider: "openai", model: "coding-model", usage };
  }
}
