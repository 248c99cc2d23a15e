/** Each MCP tool, called on one server. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { COMMAND } from "../harness/build.js";
import { environmentOf } from "./shell.js";

export async function mcpTools(site, timings, rounds) {
  const server = spawn(process.execPath, [COMMAND, "mcp"], {
    cwd: site.project,
    env: environmentOf(site),
    stdio: ["pipe", "pipe", "inherit"],
  });
  const closed = once(server, "close");
  const replies = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  let id = 0;
  const ask = (method, params, work = method) =>
    timings.of(work, server.pid, async () => {
      server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params })}\n`);
      const { value = "{}" } = await replies.next();
      const { result } = JSON.parse(value);
      if (!result || result.isError) throw new Error(`${work} gave ${value}`);
      return result;
    });
  const call = (name, input) => ask("tools/call", { name, arguments: input }, name);
  try {
    const clientInfo = { name: "survey", version: "1" };
    await ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
    const existing = (await ask("tools/list")).tools.map(({ name }) => name);
    for (let round = 0; round < rounds; round++) {
      await call("recall", { query: site.names.WORDS });
      await call("read_around", { session: site.names.LONG, seq: 2 });
      await call("memory_history", {});
      for (const name of existing.filter((name) => name.startsWith("remember")))
        await call(name, { content: `The tool ${name} was called in round ${round}.` });
    }
    timings.requireAll(existing, (name, work) => name === work);
  } finally {
    server.stdin.end();
    await closed;
  }
}
