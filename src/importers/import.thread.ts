/** Imports files through a store of its own, as another process would. */

import { workerData } from "node:worker_threads";
import { answerRequests } from "../base/threads.ts";
import type { Warning } from "../base/warning.ts";
import { Gatherer } from "../indexes/search/gatherer.ts";
import { Projects } from "../projects/projects.ts";
import { Redactor } from "../secrets/redactor.ts";
import { livePendingRefs } from "../sessions/ownership.ts";
import { Store } from "../store/store.ts";
import type { ThreadReply, ThreadSetup } from "./crew.ts";
import { FileImporter, type Job } from "./file-importer.ts";
import { Gauge } from "./gauge.ts";

const { gitDir, cwd, userHome, clockOffset, settings, gauge, redaction } =
  workerData as ThreadSetup;
const warnings: Warning[] = [];
const store: Store = new Store({
  gitDir,
  redactor: new Redactor(redaction),
  clock: () => Date.now() + clockOffset,
  onWarning: (warning) => warnings.push(warning),
  passingRefs: () => livePendingRefs(store),
});
const context = {
  store,
  projects: new Projects(store, { userHome }),
  cwd,
  gatherer: new Gatherer(),
};
const importer = new FileImporter(context, settings, new Gauge(gauge));

answerRequests(
  async (job: Job | "close"): Promise<ThreadReply> => {
    if (job === "close") await store.close();
    const result =
      job === "close" ? { files: [], storedBytes: 0, gathered: [] } : await importer.run(job);
    return { ...result, warnings: warnings.splice(0) };
  },
  ({ gathered }) =>
    gathered.flatMap(({ segments }) => segments.map(({ buckets }) => buckets.bytes.buffer)),
);
