import { oneLine } from "../../base/text.ts";
import { changeLocal, readLocal } from "../../config/local.ts";
import type { Rule } from "../../config/rules.ts";
import { redactChange } from "../../secrets/change.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import type { Json, PermissionMode } from "../../sessions/events.ts";
import type { Session } from "../../sessions/session.ts";
import { queuesOf, topOf } from "../subagents/lineage.ts";
import { unlessInterrupted } from "../tools/interruption.ts";
import { refusal } from "../tools/tool.ts";
import type { TurnContext } from "../turn-context.ts";
import { patternFor } from "./commands.ts";
import { modeOf } from "./mode.ts";
import type { Action, PermissionRequest } from "./request.ts";
import { RuleSet } from "./rule-set.ts";

/** What was allowed "for this session". It goes with the handle, and is never stored. */
const sessionGrants = new WeakMap<Session, string[]>();

/** Decides whether a call goes ahead. Every method throws a refusal where it may not. */
export class Gate {
  readonly denied: RuleSet;
  readonly #context: TurnContext;
  readonly #root: string;
  readonly #mode: PermissionMode;

  constructor(context: TurnContext, root: string) {
    const { options } = context;
    this.denied = new RuleSet("deny", options.deny, root);
    this.#context = context;
    this.#root = root;
    this.#mode = modeOf(context);
  }

  /** `subjects` are the names that one thing goes by, such as a link and its target. */
  refuseIfDenied(kind: Rule["kind"], ...subjects: string[]): void {
    for (const subject of subjects) {
      const rule = this.denied.find(kind, subject);
      if (rule) throw refusal(`Permission denied by the rule ${rule}. Do not work around it.`);
    }
  }

  refuseIfReadOnly(): void {
    if (this.#mode === "read-only")
      throw refusal("Permission denied: this session is read-only. Say what you would do instead.");
  }

  /** For a call that may change something. Only `allow-all` and a person allow a `sensitive` one. */
  async authorize(call: Action & { tool: string; input: Json }, { sensitive = false } = {}) {
    const subject = subjectOf(call);
    this.refuseIfDenied(call.kind, subject);
    this.refuseIfReadOnly();
    if (this.#mode === "allow-all") return;
    const isAllowed = () => !sensitive && this.#isAllowed(call.kind, subject);
    if (isAllowed()) return;
    const { options, session } = this.#context;
    const asker = options.lineage && {
      agent: { name: options.lineage.agent, handle: session.summary().handle },
    };
    await queuesOf(topOf(this.#context)).user.run(async () => {
      // The answer to another agent's question may have settled this one meanwhile.
      if (isAllowed()) return;
      const { redactor } = session;
      const rule = ruleFor(call);
      // A rule that holds a secret can be neither stored as it is nor matched without it.
      const isOffered = !sensitive && redactor.text(rule) === rule;
      await this.#ask({ ...shown(call, redactor), ...asker, rule: isOffered ? rule : undefined });
    });
  }

  #isAllowed(kind: Action["kind"], subject: string): boolean {
    if (kind === "write" && this.#mode === "accept-edits") return true;
    const { options, session, memory } = topOf(this.#context);
    const rules = [
      ...(options.allow ?? []),
      ...(sessionGrants.get(session) ?? []),
      ...(readLocal(memory.site.store)[memory.site.project()]?.grants ?? []),
    ];
    return new RuleSet("allow", rules, this.#root).find(kind, subject) !== undefined;
  }

  async #ask(request: PermissionRequest): Promise<void> {
    const { options, session, memory, warn } = topOf(this.#context);
    const { onPermission, signal } = options;
    const { rule, tool, kind, agent } = request;
    if (!onPermission) {
      const mode = kind === "write" && rule ? "accept-edits" : "allow-all";
      warn({
        message: `Refused ${tool} (${oneLine(session.redactor.text(subjectOf(request)), 100)})${agent ? ` for the agent ${agent.name}` : ""}: it needs permission, and there is nobody to ask.`,
        hint: `Use ${rule ? "an allow rule, or " : ""}the permission mode ${mode}.`,
      });
      throw refusal(
        "Permission denied: this needs the user's approval, and there is nobody to ask. Nothing " +
          "was done. Do not try another way; say what you needed.",
      );
    }

    const answer = await unlessInterrupted(signal, 0, async () =>
      onPermission(request, { signal }),
    );
    if (!["once", "session", "always"].includes(answer))
      throw refusal("Permission denied by the user. Do not try another way; ask what they want.");
    if (rule === undefined) return;
    if (answer === "session")
      sessionGrants.set(session, [...(sessionGrants.get(session) ?? []), rule]);
    if (answer === "always") {
      await changeLocal(memory.site.store, memory.site.project(), ({ grants = [] }) => ({
        grants: [...new Set([...grants, rule])],
      }));
    }
  }
}

/** A command stays as it is, since whoever allows it must see all that will run. */
function shown<Call extends Action & { input: Json }>(call: Call, redactor: Redactor): Call {
  if (call.kind !== "write") return call;
  const [before, after] = redactChange(redactor, call.before ?? Buffer.alloc(0), call.after);
  return { ...call, input: redactor.data(call.input), before: call.before && before, after };
}

function subjectOf(call: Action & { tool: string }): string {
  return call.kind === "write" ? call.path : call.kind === "shell" ? call.command : call.tool;
}

/** Edits can be rewound, so one answer covers them all. A command's effects may not be. */
function ruleFor(call: Action & { tool: string }): string {
  if (call.kind === "write") return "write";
  return call.kind === "shell" ? `shell(${patternFor(call.command)})` : `tool(${call.tool})`;
}
