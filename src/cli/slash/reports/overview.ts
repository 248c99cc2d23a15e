import manifest from "../../../../package.json" with { type: "json" };
import { compareText, oneLine, printable } from "../../../base/text.ts";
import { lastAnswerOf } from "../../../reports/activity.ts";
import { filesOf } from "../../../reports/files.ts";
import { totalOf } from "../../../reports/spending.ts";
import { workingTreeAt } from "../../../reports/working-tree.ts";
import { shownGoal } from "../../../sessions/goal.ts";
import { table } from "../../render/table.ts";
import { ago } from "../../render/time.ts";
import { completionsOf } from "../registry.ts";
import { countFields } from "./history.ts";
import { fields, figure, note, paragraphs } from "./layout.ts";
import type { Sitting } from "./sitting.ts";
import { costField, modelTable, shareTable, tokensOf } from "./spending.ts";

const MOST_TOOLS = 10;
const NOT_STARTED = "none yet; the first prompt starts one";

export function status(sitting: Sitting): string[] {
  const { out, conversation, place } = sitting;
  const { config, model } = conversation.setup;
  const session = conversation.session?.summary();
  const stored = sitting.transcript?.state.goal;
  // No command runs at the prompt while a goal is pursued.
  const goal = stored && shownGoal(stored, false);
  return fields(out, [
    ["Version", `reverie ${manifest.version}, on Node ${process.versions.node}`],
    ["Session", session ? `${session.handle} (${session.id})` : NOT_STARTED],
    ["Title", session?.label],
    ["Forked from", session?.forked_from?.session],
    ["Goal", goal && `${goal.status}: ${oneLine(goal.objective, 200)}`],
    ["Provider", model.host ? `${model.provider}, at ${model.host}` : model.provider],
    ["Model", config.effort ? `${model.name}, effort ${config.effort}` : model.name],
    ["Account", accountAt(config.provider)],
    ["Connection", connectionOf(sitting)],
    ["Mode", config.mode],
    ["Permissions", config.permission_mode],
    ["Commands", `${completionsOf("/").length}; /help lists them`],
    ["Folder", place.cwd],
  ]);
}

export async function summary(sitting: Sitting): Promise<string[]> {
  const { out, conversation, place, activity, signal } = sitting;
  const total = totalOf(activity.charges);
  const width = Math.min(out.width, 100);
  const tree = await workingTreeAt(place.cwd, { width, signal });
  const session = fields(out, [
    conversation.session
      ? ["Title", conversation.session.summary().label]
      : ["Session", NOT_STARTED],
    ["Turns", figure(activity.turns)],
    ["Requests", figure(total.requests)],
    ["Tokens", tokensOf(total)],
    costField(sitting),
  ]);
  if (!tree) return paragraphs(session, note(out, "Git has no commits to show here."));
  const { changes, commits } = tree;
  return paragraphs(
    session,
    changes.length > 0
      ? [out.style.bold("Uncommitted changes"), ...changes.map(printable)]
      : note(out, "No tracked file has changed since the last commit."),
    [out.style.bold("Latest commits"), ...commits.map((line) => ` ${oneLine(line, width - 1)}`)],
  );
}

export function insights(sitting: Sitting): string[] {
  const { out, activity, place } = sitting;
  const total = totalOf(activity.charges);
  const metered = totalOf(activity.charges.filter(({ usage }) => usage)).requests;
  const average = {
    input_tokens: total.input_tokens / metered,
    output_tokens: total.output_tokens / metered,
  };
  const tools = [...activity.tools]
    .sort(([a, callsOfA], [b, callsOfB]) => callsOfB - callsOfA || compareText(a, b))
    .slice(0, MOST_TOOLS)
    .map(([name, calls]) => [oneLine(name, 40), figure(calls)]);
  return paragraphs(
    fields(out, [
      ...countFields(activity),
      ["Files", figure(filesOf(activity, place.cwd).length)],
      ["Compactions", activity.compactions > 0 && figure(activity.compactions)],
      ["Requests", figure(total.requests)],
      ["Tokens", tokensOf(total)],
      ["Per request", metered > 0 && tokensOf(average)],
      costField(sitting),
    ]),
    table(out, ["TOOL", "CALLS"], tools),
    modelTable(sitting),
    shareTable(sitting),
  );
}

/** Says where the key comes from, and nothing of the key. */
function accountAt(provider: string): string {
  if (provider === "demo") return "none needed";
  const variable = `${provider.toUpperCase()}_API_KEY`;
  return process.env[variable]?.trim() ? `the key in ${variable}` : `${variable} is not set`;
}

function connectionOf({ conversation, transcript }: Sitting): string {
  const { provider } = conversation.config;
  if (provider === "demo") return "offline; the demo needs none";
  const lastAnswer = lastAnswerOf(transcript);
  if (lastAnswer?.provider !== provider) return "not checked; no answer yet";
  return `not checked; last answered ${ago(lastAnswer.at)}`;
}
