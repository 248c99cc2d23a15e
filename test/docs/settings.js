// What each page takes for granted, as shell that runs before its examples, and what must hold
// after them. `standIns` gives, for a random id that a page shows, the command that prints a real one.
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { Database } from "node-sqlite3-wasm";
import { meta, saveRollout, turn } from "../importers/codex-support.js";
import { openTerminal } from "../support/cli.js";

const SESSION = `reverie --no-dream -s fix-login run "Fix login"`;
const LEAK = `
  echo swordfish-tuesday > leaked.txt
  reverie --no-dream run "The door code is swordfish-tuesday"`;
const NO_LEAK = `[ "$(reverie search swordfish --all --json)" = "[]" ]`;
const CLAUDE_CODE = `
  mkdir -p ~/.claude/projects/-srv-cafe
  cp "$FIXTURES/claude-code/session.jsonl" ~/.claude/projects/-srv-cafe/one.jsonl`;
const REMOTES = `
  git init -q --bare ~/remotes/me/history.git
  git init -q --bare ~/remotes/team/api-history.git
  git config --global url."$HOME/remotes/".insteadOf git@example.com:`;

const prints = (command, text) => `grep -F -- '${text}' <<< "$(${command})"`;
const hasPushed = (remote) => prints(`git -C ~/remotes/${remote} branch`, "sessions/");
const hasImported = (text) => prints("reverie sessions --all", text);
const HAS_CLAUDE_CODE = prints("reverie search sell --all --source claude-code", "café");

export const SETTINGS = {
  "README.md": {
    before: [CLAUDE_CODE, REMOTES, LEAK],
    after: [
      NO_LEAK,
      hasPushed("me/history.git"),
      prints("reverie memory history", "staging"),
      `[ "$(reverie memory list --json | grep -c '"content"')" = 1 ]`,
      prints("reverie memory list", "two cores"),
    ],
  },
  "docs/backup.md": { before: [SESSION, "mkdir ~/safe"] },
  "docs/care.md": { before: [SESSION] },
  "docs/claude-code.md": { before: [CLAUDE_CODE], after: [HAS_CLAUDE_CODE] },
  "docs/compaction.md": { before: [SESSION] },
  "docs/dreams.md": { before: [`reverie --no-dream run "Always run the linter."`] },
  "docs/import.md": {
    before: [
      CLAUDE_CODE,
      "mkdir -p ~/backup/chats",
      `cp "$FIXTURES/pi/version-1.jsonl" ~/backup/chats`,
      `cp "$FIXTURES/pi/version-3.jsonl" session.jsonl`,
    ],
  },
  "docs/import/agents-sdk.md": {
    make({ env, project }) {
      saveDatabase(join(env.HOME, ".koder/koder.db"), "From Koder");
      saveDatabase(join(project, "sessions.db"), "From the SDK");
    },
    after: [hasImported("From Koder"), hasImported("From the SDK")],
  },
  "docs/import/claude-code.md": { before: [CLAUDE_CODE], after: [HAS_CLAUDE_CODE] },
  "docs/import/codex.md": {
    make: ({ env }) =>
      saveRollout(join(env.HOME, ".codex"), [1], [meta(1), ...turn(1, "From Codex", "Yes.")]),
    before: ["mkdir ~/.codex/archived_sessions"],
    after: [hasImported("From Codex")],
  },
  "docs/import/reverie.md": { before: [SESSION] },
  "docs/messages.md": {
    before: [
      "reverie --no-dream -s api-tests run Hello",
      `echo '{"scripts": {"test": "echo 3 passed"}}' > package.json`,
    ],
    after: [prints("reverie sessions inbox api-tests", "3 passed")],
  },
  "docs/performance.md": {
    before: [`cp "$FIXTURES/claude-code/session.jsonl" .`],
    after: [HAS_CLAUDE_CODE],
  },
  "docs/purge.md": {
    before: [SESSION, LEAK, "mkdir ../old-client", "reverie -C ../old-client --no-dream run Hi"],
    standIns: { note_809bx51fa51d: `reverie memory add Old --json | grep -om1 'note_[a-z0-9]*'` },
    after: [NO_LEAK, `[ "$(reverie sessions --all --json | grep -c '"handle"')" = 1 ]`],
  },
  "docs/repair.md": {
    before: [
      SESSION,
      REMOTES,
      "reverie sync git@example.com:me/history.git --yes",
      "mkdir ~/safe",
      "reverie backup ~/safe/reverie.bundle",
    ],
  },
  "docs/rewind.md": {
    before: [SESSION],
    standIns: { "4f2a91c": "reverie sessions log fix-login --json | grep -Eom1 '[0-9a-f]{40}'" },
  },
  "docs/search.md": { before: [SESSION] },
  "docs/secrets.md": { after: [prints("reverie memory list", "app:[redacted:url-password]@")] },
  "docs/streaming.md": { before: [SESSION], background: "reverie serve" },
  "docs/sync.md": {
    before: [SESSION, REMOTES],
    after: [hasPushed("me/history.git"), hasPushed("team/api-history.git")],
  },
  "docs/tools.md": {
    async make(machine) {
      const { server, flags } = await machine.serve();
      server.script({ calls: [{ name: "shell", input: { command: "true" } }] }, { text: "Done." });
      const terminal = openTerminal(machine, [...flags, "run", "Try it"]);
      await terminal.shows("[n] deny: ");
      terminal.press("a\r");
      await terminal.done;
    },
  },
};

function saveDatabase(path, prompt) {
  mkdirSync(dirname(path), { recursive: true });
  const database = new Database(path);
  database.exec(
    "CREATE TABLE items (id INTEGER PRIMARY KEY, session_id, message_data, created_at)",
  );
  const message = JSON.stringify({ role: "user", content: prompt });
  database.run("INSERT INTO items VALUES (1, 'one', ?, '2026-01-05 09:00:00')", [message]);
  database.close();
}
