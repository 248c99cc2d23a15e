export { context, contextBars } from "./context.ts";
export { files, playback, thinkback } from "./history.ts";
export { insights, status, summary } from "./overview.ts";
export { cost, usage } from "./spending.ts";
