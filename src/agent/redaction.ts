import type { Redactor } from "../secrets/redactor.ts";
import type { Block, ContextMessage } from "../sessions/events.ts";
import { redactBlocks } from "../sessions/redaction.ts";
import { isStorable } from "../sessions/validation.ts";
import type { Model, ModelOutput, ModelRequest } from "./model.ts";
import type { RunOptions } from "./turn-context.ts";

const WORKSPACE_TOOLS = ["read_file", "write_file", "edit_file", "glob", "grep", "shell"];

/**
 * `model`, given no secrets, and with its own key known to `redactor` from now on. Its calls are
 * redacted too, before reverie's tools cut or hash them, but for those of the tools named in
 * `exact`, which act outside the store and must do just what was asked.
 */
export function shielded(model: Model, redactor: Redactor, exact: readonly string[] = []): Model {
  redactor.learn(model.secrets?.() ?? []);
  const { provider, name, host, efforts } = model;
  const redactOutput = (output: ModelOutput) =>
    output.type === "tool_call" && !exact.includes(output.name) && isStorable(output.input)
      ? { ...output, input: redactor.data(output.input) }
      : output;
  return {
    provider,
    name,
    host,
    efforts,
    async *stream(request) {
      for await (const output of model.stream(redactRequest(redactor, request)))
        yield redactOutput(output);
    },
  };
}

/** The options of a turn, with its models shielded and its context redacted before it is cut. */
export function shieldedOptions<Options extends RunOptions>(
  options: Options,
  redactor: Redactor,
): Options {
  const exact = [...WORKSPACE_TOOLS, ...(options.tools ?? []).map(({ name }) => name)];
  return {
    ...options,
    model: shielded(options.model, redactor, exact),
    smallModel: options.smallModel && shielded(options.smallModel, redactor),
    context: redactor.data(options.context),
  };
}

function redactRequest(redactor: Redactor, request: ModelRequest): ModelRequest {
  const { instructions, background, recalled } = request;
  const messages = request.messages.map((message) => {
    const content = redactBlocks<Block>(redactor, message.content);
    return content === message.content ? message : ({ ...message, content } as ContextMessage);
  });
  return {
    ...request,
    instructions: redactor.text(instructions),
    ...(background && { background: redactor.text(background) }),
    ...(recalled && { recalled: redactor.text(recalled) }),
    messages,
  };
}
