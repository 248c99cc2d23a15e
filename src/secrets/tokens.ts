/**
 * Credentials that their issuers made recognisable by a prefix. Each shape begins with, or is, a
 * run of at least 20 word characters and hyphens, since the scan looks nowhere else. Lengths are
 * minimums wherever the prefix is telling enough, so a longer new format is still taken whole.
 */

import type { Span } from "./scan.ts";

const B62 = "[A-Za-z\\d]";
const B64URL = "[\\w-]";
const HEX = "[a-f\\d]";

/** A kind is under 20 characters, so that no placeholder is itself looked at. The first match wins. */
const TOKENS: readonly (readonly [kind: string, starts: string, shape: string])[] = [
  ["anthropic-key", "sk-a", `sk-ant-[a-z]+\\d\\d-${B64URL}{20,}`],
  ["openrouter-key", "sk-o", `sk-or-v1-${HEX}{32,}`],
  [
    "openai-key",
    "sk-",
    `sk-(?:proj|svcacct|admin|None)-${B64URL}{32,}|sk-${B62}{20}T3BlbkFJ${B62}{20,}`,
  ],
  ["api-key", "sk-", `sk-${B62}{32,}`],
  ["groq-key", "gsk_", `gsk_${B62}{48,}`],
  ["xai-key", "xai-", `xai-${B62}{64,}`],
  ["perplexity-key", "pplx-", `pplx-${B62}{48,}`],
  ["huggingface-token", "hf_ api_org_", `(?:hf|api_org)_${B62}{34,}`],
  ["replicate-token", "r8_", `r8_${B62}{37,}`],
  ["langsmith-key", "lsv2_", `lsv2_(?:pt|sk)_${HEX}{32}_${HEX}{10}`],
  ["aws-key-id", "AKIA ASIA", `A[KS]IA[A-Z2-7]{16}(?!${B62})`],
  ["aws-bedrock-key", "ABSK bedrock-", `(?:ABSKQmVkcm9ja|bedrock-api-key-)[A-Za-z\\d+/]{40,}=*`],
  ["google-key", "AIza", `AIza${B64URL}{35}(?!${B64URL})`],
  ["google-token", "GOCSPX-", `GOCSPX-${B64URL}{28,}`],
  ["digitalocean-token", "doo_ dop_ dor_", `do[opr]_v1_${HEX}{64}`],
  [
    "github-token",
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    `gh[pousr]_${B62}{36,}|github_pat_\\w{60,}`,
  ],
  [
    "gitlab-token",
    "glpat- gldt- glrt- glptt- glcbt- gloas-",
    `gl(?:pat|dt|rt|ptt|cbt|oas)-${B64URL}{20,}(?:\\.[a-z\\d]{2,}){0,2}`,
  ],
  ["npm-token", "npm_", `npm_${B62}{36,}`],
  ["pypi-token", "pypi-", `pypi-AgE${B64URL}{50,}`],
  ["rubygems-key", "rubygems_", `rubygems_${HEX}{48}`],
  ["docker-token", "dckr_", `dckr_[po]at_${B64URL}{27,}`],
  ["slack-token", "xox xapp-", `(?:xox[abeprs]|xapp)-\\d+-[A-Za-z\\d-]{18,}`],
  [
    "stripe-key",
    "sk_ rk_ whsec_",
    `[sr]k_(?:live|test|prod)_${B62}{20,}|whsec_[A-Za-z\\d+/]{32,}=*`,
  ],
  ["shopify-token", "shp", `shp(?:at|ca|pa|ss)_${HEX}{32}`],
  ["linear-key", "lin_api_", `lin_api_${B62}{40}`],
  ["notion-token", "ntn_", `ntn_\\d{11}${B62}{35}`],
  ["atlassian-token", "ATATT3", `ATATT3[\\w=-]{100,}`],
  ["databricks-token", "dapi", `dapi${HEX}{32}`],
  ["grafana-token", "glsa_ glc_", `glsa_${B62}{32}_${HEX}{8}|glc_[A-Za-z\\d+/]{32,}=*`],
  ["sentry-token", "sntry", `sntryu_${HEX}{64}|sntrys_eyJ[\\w+/=]{60,}`],
  ["postman-key", "PMAK-", `PMAK-${HEX}{24}-${HEX}{34}`],
  ["pulumi-token", "pul-", `pul-${HEX}{40}`],
  ["supabase-key", "sbp_ sb_secret_", `sbp_${HEX}{40}|sb_secret_${B64URL}{30,}`],
  ["tailscale-key", "tskey-", `tskey-[a-z]+-${B62}{8,}-${B62}{20,}`],
  ["1password-token", "ops_eyJ", `ops_eyJ[\\w+/-]{100,}=*`],
  ["private-key", "AGE-", `AGE-SECRET-KEY-1[A-Z\\d]{58}`],
  ["jwt", "eyJ", `eyJ${B64URL}{17,}\\.eyJ${B64URL}{7,}\\.${B64URL}{20,}`],
];

/** These have a dot after their prefix, so the long run is what follows it. */
const DOTTED: typeof TOKENS = [
  ["google-token", "ya29.", `${B64URL}{20}[\\w.-]*${B64URL}`],
  ["sendgrid-key", "SG.", `${B64URL}{22}\\.${B64URL}{43}`],
  ["vault-token", "hvs. hvb.", `${B64URL}{24,}`],
];

interface Rule {
  kind: string;
  prefix: string;
  shape: RegExp;
}

/** V8 compiles an expression at its first use, so a rule costs nothing until its prefix is met. */
function rulesOf(table: typeof TOKENS): Rule[] {
  return table.flatMap(([kind, starts, source]) => {
    const shape = new RegExp(source, "y");
    return starts.split(" ").map((prefix) => ({ kind, prefix, shape }));
  });
}

let rules: { plain: Rule[]; dotted: Rule[]; beginnings: Set<number> } | undefined;

/** The token that starts exactly at `start`, if one does. */
export function tokenAt(text: string, start: number): Span | undefined {
  const { plain, dotted, beginnings } = (rules ??= loadRules());
  if (text.charCodeAt(start - 1) === 0x2e) {
    const rule = dotted.find(({ prefix }) => text.endsWith(prefix, start));
    if (rule) return spanOf(rule, text, start);
  }
  if (!beginnings.has(beginningAt(text, start))) return undefined;
  for (const rule of plain) {
    const span = text.startsWith(rule.prefix, start) && spanOf(rule, text, start);
    if (span) return span;
  }
  return undefined;
}

function loadRules() {
  const plain = rulesOf(TOKENS);
  const beginnings = new Set(plain.map(({ prefix }) => beginningAt(prefix, 0)));
  return { plain, dotted: rulesOf(DOTTED), beginnings };
}

/** Three characters as one number. */
function beginningAt(text: string, at: number): number {
  return (text.charCodeAt(at) << 14) | (text.charCodeAt(at + 1) << 7) | text.charCodeAt(at + 2);
}

function spanOf({ kind, shape }: Rule, text: string, start: number): Span | undefined {
  shape.lastIndex = start;
  return shape.test(text) ? { start, end: shape.lastIndex, kind } : undefined;
}
