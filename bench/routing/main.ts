// npm run bench:routing [-- --part segments|text --experiments N]
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { isMainThread } from "node:worker_threads";
import { range } from "../../src/core/column.ts";
import { MMLU } from "../calibration/live-worlds.ts";
import { markdownTable, share } from "../table.ts";
import { onThreads, serveJobs } from "../threads.ts";
import { type Job, type Row, routeMany, TRUTHS } from "./experiments.ts";
import { learningLine, mmluLines, shuffledClaims } from "./mmlu.ts";
import { routeTexts, TEXT_TRUTHS, type TextJob } from "./text.ts";

const HERE = new URL(import.meta.url);
const SHUFFLES = 200;

async function bySegments(experiments = 1000): Promise<void> {
  const jobs = (Object.keys(TRUTHS) as Job["truth"][]).flatMap((truth) =>
    [200, 1000].map((examples) => ({ truth, examples, experiments })),
  );
  const rows = await onThreads<Job, Row>(HERE, jobs);
  const lines = rows.map(({ routed, ofOracle, covered }, index) => [
    jobs[index].truth,
    String(jobs[index].examples),
    ...[routed, ofOracle, covered].map(share),
  ]);
  console.log(
    `${markdownTable(["Truth", "Examples", "Routes", "Of an oracle's gain", "Interval covers"], lines)}\n`,
  );
}

async function byText(experiments = 200): Promise<void> {
  const dir = mkdtempSync(join(tmpdir(), "bestworst-bench-"));
  const facts = [learningLine(dir)];
  rmSync(dir, { recursive: true });
  if (existsSync(MMLU)) {
    facts.push(...mmluLines());
    const claims = await onThreads<{ seeds: number[] }, number>(
      HERE,
      range(SHUFFLES / 10).map((job) => ({ seeds: range(10).map((seed) => 10 * job + seed) })),
    );
    facts.push([
      "Gains claimed with the texts shuffled",
      `${claims.reduce((a, b) => a + b)} of ${SHUFFLES}`,
    ]);
  }
  console.log(`${markdownTable(["Measure", "Result"], facts)}\n`);
  const jobs = (Object.keys(TEXT_TRUTHS) as TextJob["text"][]).flatMap((text) =>
    [200, 1000].map((examples) => ({ text, examples, experiments })),
  );
  const rows = await onThreads<TextJob, ReturnType<typeof routeTexts>>(HERE, jobs);
  const lines = rows.map(({ routed, gain, covered }, index) => [
    jobs[index].text,
    String(jobs[index].examples),
    ...[routed, gain, covered].map(share),
  ]);
  console.log(
    markdownTable(["Truth", "Examples", "Routes", "True gain", "Interval covers"], lines),
  );
}

if (isMainThread) {
  const { values } = parseArgs({
    options: { part: { type: "string" }, experiments: { type: "string" } },
  });
  const experiments = values.experiments === undefined ? undefined : Number(values.experiments);
  if (values.part !== "text") await bySegments(experiments);
  if (values.part !== "segments") await byText(experiments);
} else {
  serveJobs((job: Job | TextJob | { seeds: number[] }) =>
    "seeds" in job ? shuffledClaims(job) : "text" in job ? routeTexts(job) : routeMany(job),
  );
}
