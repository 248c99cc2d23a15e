import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newMachine } from "../support/cli.js";

export const KEY = {
  esc: "\u001b",
  up: "\u001b[A",
  left: "\u001b[D",
  ctrlC: "\u0003",
  ctrlD: "\u0004",
};

/** A machine whose commands all talk to its own server. */
export async function servedMachine(provider) {
  const machine = newMachine();
  const { server, flags } = await machine.serve(provider);
  machine.flags.push(...flags);
  return { machine, server };
}

export function configureHook({ home }, event, command) {
  mkdirSync(home, { recursive: true });
  writeFileSync(
    join(home, "config.toml"),
    `[[hooks.${event}]]\ncommand = ${JSON.stringify(command)}\n`,
  );
}

/** Leaves the prompt, and gives the prompts of the latest session, oldest first. */
export async function promptsAfterLeaving(machine, terminal) {
  await terminal.enter(KEY.ctrlD);
  expect((await terminal.done).status).toBe(0);
  const [{ id }] = await machine.json(["sessions"]);
  return (await machine.json(["sessions", "log", id])).map(({ prompt }) => prompt).reverse();
}
