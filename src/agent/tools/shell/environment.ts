import { SHORTEST_SECRET } from "../../../secrets/redactor.ts";
import type { ToolOptions } from "../options.ts";

const BARE = { PATH: "/usr/local/bin:/usr/bin:/bin", LANG: "C.UTF-8" };
/** Nobody is there to page, to edit or to type a password. */
const UNATTENDED = { TERM: "dumb", PAGER: "cat", GIT_EDITOR: "true", GIT_TERMINAL_PROMPT: "0" };

const PROVIDER =
  /OPENAI|ANTHROPIC|CLAUDE|CODEX|OPENROUTER|GEMINI|BEDROCK|MISTRAL|GROQ|DEEPSEEK|OLLAMA|^XAI_|^HF_|^REVERIE_/i;
const CREDENTIAL = /(KEY|TOKEN|SECRET|PASSWORD|HEADERS)(_|$)/i;
const URL_WITH_SECRET = /:\/\/[^/]*@|\?/;

/** What a command runs with, and the values that were kept from it. */
export function environmentFor(given: ToolOptions["shellEnvironment"] = BARE) {
  const all = Object.entries(given).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, value] as const],
  );
  const secrets = all
    .filter(([name, value]) => isSecret(name, value) && value.length >= SHORTEST_SECRET)
    .map(([, value]) => value);
  // A key is often exported under a second name too.
  const kept = all.filter(
    ([name, value]) => !isSecret(name, value) && !secrets.some((key) => value.includes(key)),
  );
  return { environment: { ...Object.fromEntries(kept), ...UNATTENDED }, secrets };
}

function isSecret(name: string, value: string): boolean {
  if (/API_?KEY$/i.test(name)) return true;
  if (PROVIDER.test(name) && CREDENTIAL.test(name)) return true;
  return (PROVIDER.test(name) || /BASE_URL$/i.test(name)) && URL_WITH_SECRET.test(value);
}
