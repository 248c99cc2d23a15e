/** One dream: read what is new, hear every part, vet what they propose, and commit once. */

import { messageOf, ReverieError } from "../../base/errors.ts";
import { clip, plural } from "../../base/text.ts";
import { branchOf } from "../../memory/branches.ts";
import { commitDream } from "../../memory/dreams/commit.ts";
import { noteOf } from "../../memory/note.ts";
import type { NoteChange } from "../../memory/notes.ts";
import { partsIn, type Part } from "../../memory/parts/membership.ts";
import { isDreamed, markDreamed } from "../../sessions/dreamed.ts";
import { textOf } from "../../sessions/events.ts";
import type { Transcript } from "../../sessions/transcript.ts";
import { callsIn, collectAnswer, inParallel, retryProgress, type Answer } from "../answer.ts";
import { withDefaults, type Tuning } from "../options.ts";
import { requestBudget } from "../window.ts";
import { prepareRequests } from "./briefing.ts";
import { noteDreamTime } from "./cadence.ts";
import { noDream, type DreamOptions, type DreamReport, type DreamSubject } from "./dreaming.ts";
import { Evidence } from "./evidence.ts";
import { readUndreamed, type ReadTurn } from "./reading.ts";
import { Vetting, type Brief } from "./vetting.ts";

const MOST_TURN_TOKENS = 24_000;
const LONGEST_REFLECTION = 4000;

export async function dream(
  { memory, mode, sessions }: DreamSubject,
  chosen: DreamOptions,
  id: string,
): Promise<DreamReport> {
  const options = withDefaults(chosen);
  const { store } = memory.site;
  const budget = Math.min(requestBudget(options.contextWindow) / 2, MOST_TURN_TOKENS);
  // What was said to a local model must not reach a vendor unless its session is named.
  const mayRead = ({ state: { settings } }: Transcript) =>
    options.session !== undefined || settings.host === null || settings.host === options.model.host;
  const { turns, ...left } = readUndreamed(store, await sessions(), budget, mayRead);
  const latest = turns.at(-1);
  if (!latest) return { ...noDream(), ...left };

  const project = memory.site.project();
  // A dream that fails or runs out of time would otherwise be paid for at every exit.
  if (options.unlessWithinMinutes)
    await store.transact((draft) => noteDreamTime(draft, project, store.now()));
  const base = {
    project: branchOf(store, project, "project"),
    user: branchOf(store, project, "user"),
  };
  const evidence = new Evidence(memory, base, turns);
  const parts = partsIn(store, base.project.tree, mode);
  const brief = { ...options, dream: id, project, mode, memory, evidence, parts };
  const replies = await hearParts(brief, options);

  const vetting = new Vetting(brief);
  const tokens = { input_tokens: 0, output_tokens: 0 };
  for (const { part, answer } of replies) {
    if ("failure" in answer) {
      const reason = messageOf(answer.failure);
      vetting.rejected.push({ part: part.name, action: null, summary: "No answer", reason });
      continue;
    }
    tokens.input_tokens += answer.usage.input_tokens;
    tokens.output_tokens += answer.usage.output_tokens;
    for (const call of callsIn(answer.content)) await vetting.consider(part, call);
    vetting.changes.push(...reflection(brief, part, textOf(answer.content), latest));
  }

  const { accepted, rejected, changes, proposals } = vetting;
  const origin = {
    project,
    dream: brief.dream,
    session: latest.session.id,
    turn_id: latest.turn_id,
  };
  const summary = `${plural(turns.length, "turn")}, ${accepted.length} proposed, ${rejected.length} refused`;
  const outcome = await store.transact((draft) => {
    options.signal?.throwIfAborted();
    if (memory.site.projects.current(project, draft) !== project)
      throw overtaken("The project was linked to another");
    // Dreams take turns, so only a retraction can have moved a session's mark meanwhile.
    if (turns.some(({ session, seq }) => isDreamed(draft, session, seq)))
      throw overtaken("A session was retracted");
    const now = store.now();
    for (const { session, seq } of turns.toSorted((a, b) => b.seq - a.seq))
      markDreamed(draft, session, seq, now);
    noteDreamTime(draft, project, now);
    const work = { origin, summary, base, changes, proposals, rejected };
    return commitDream(draft, work, options.writeMode, now);
  });
  return {
    dream: brief.dream,
    ...outcome,
    accepted,
    rejected,
    turns: turns.length,
    ...left,
    ...tokens,
  };
}

function overtaken(event: string): ReverieError {
  return new ReverieError("CONFLICT", `${event} during the dream.`, {
    hint: "Nothing was changed. Dream again.",
  });
}

/** One call for each active part. It throws if none of them answers. */
async function hearParts(
  brief: Brief,
  { model, effort, signal, onProgress, maxParallel, contextWindow }: DreamOptions & Tuning,
): Promise<{ part: Part; answer: Answer }[]> {
  const requestOf = await prepareRequests(brief, requestBudget(contextWindow));
  const dreamers = brief.parts.filter(({ active }) => active);
  onProgress?.({ type: "started", turns: brief.evidence.turns.length, calls: dreamers.length });
  const replies = await inParallel(dreamers, maxParallel, async (part) => {
    const answer = await collectAnswer(model, { ...requestOf(part), effort, signal }, (output) => {
      if (output.type === "retry") onProgress?.(retryProgress(output));
    });
    return { part, answer };
  });

  const failures = replies.flatMap(({ answer }) => ("failure" in answer ? [answer.failure] : []));
  if (failures.length < replies.length) return replies;
  const [cause] = failures;
  throw new ReverieError("PROVIDER", `The dream failed, and changed nothing. ${messageOf(cause)}`, {
    hint: "A later one reads the same turns.",
    cause,
  });
}

/** What a part wrote beside its proposals becomes a private note. */
function reflection(brief: Brief, { id }: Part, text: string, latest: ReadTurn): NoteChange[] {
  if (text.trim() === "") return [];
  const { dream, mode, evidence, memory } = brief;
  const sessions = [...new Set(evidence.turns.map(({ session }) => session.id))];
  const from = { session: latest.session.id, turn_id: latest.turn_id, dream, sessions };
  const fields = {
    type: "private",
    source: { kind: "dream", ...from },
    part: { mode, id },
  } as const;
  const after = noteOf(
    clip(memory.site.store.redactor.text(text.trim()), LONGEST_REFLECTION),
    fields,
    memory.site.store,
  );
  return [{ id: after.id, before: null, after }];
}
