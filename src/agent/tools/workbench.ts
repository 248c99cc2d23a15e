import type { Redactor } from "../../secrets/redactor.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { Gate } from "../permissions/gate.ts";
import type { TurnContext } from "../turn-context.ts";
import { environmentFor } from "./shell/environment.ts";

const MOST_OUTPUT_CHARACTERS = 48_000;
const LEAST_OUTPUT_CHARACTERS = 1000;

/** What one call of a tool works with. */
export interface Workbench {
  context: TurnContext;
  workspace: Workspace;
  gate: Gate;
  cwd: string;
  signal: AbortSignal;
  /** How many characters its result may have: at most about an eighth of the context window. */
  room: number;
  /** What a command runs with. */
  environment: Record<string, string>;
  /** It also knows the keys that were kept out of that, which no result may show. */
  redactor: Redactor;
}

export function roomFor(contextWindow: number): number {
  return Math.max(Math.min(contextWindow >> 1, MOST_OUTPUT_CHARACTERS), LEAST_OUTPUT_CHARACTERS);
}

export async function workbenchFor(context: TurnContext): Promise<Workbench> {
  const workspace = await context.workspace();
  const { signal, contextWindow, shellEnvironment } = context.options;
  const room = roomFor(contextWindow);
  const gate = new Gate(context, workspace.root);
  const { cwd } = context.session.place;
  const { environment, secrets } = environmentFor(shellEnvironment);
  const redactor = context.session.redactor.with(secrets);
  return { context, workspace, gate, cwd, signal, room, environment, redactor };
}
