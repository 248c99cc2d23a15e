import type { SlashCommands } from "./command.ts";

/** None of these asks a model. */
export const REPORTS: SlashCommands = {};
