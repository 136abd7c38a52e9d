// npm run bench:routing [-- --experiments N]
import { parseArgs } from "node:util";
import { isMainThread } from "node:worker_threads";
import { markdownTable, share } from "../table.ts";
import { onThreads, serveJobs } from "../threads.ts";
import { type Job, type Row, routeMany, TRUTHS } from "./experiments.ts";

if (isMainThread) {
  const { values } = parseArgs({ options: { experiments: { type: "string", default: "1000" } } });
  const jobs = (Object.keys(TRUTHS) as Job["truth"][]).flatMap((truth) =>
    [200, 1000].map((examples) => ({ truth, examples, experiments: Number(values.experiments) })),
  );
  const rows = await onThreads<Job, Row>(new URL(import.meta.url), jobs);
  console.log(
    markdownTable(
      ["Truth", "Examples", "Routes", "Of an oracle's gain", "Interval covers"],
      rows.map(({ routed, ofOracle, covered }, index) => [
        jobs[index].truth,
        String(jobs[index].examples),
        ...[routed, ofOracle, covered].map(share),
      ]),
    ),
  );
} else {
  serveJobs(routeMany);
}
