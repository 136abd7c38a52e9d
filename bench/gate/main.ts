// npm run bench:gate, or for one half of it, npm run bench:gate -- check (or compare)
import { isMainThread } from "node:worker_threads";
import { markdownTable, share } from "../table.ts";
import { onThreads, serveJobs } from "../threads.ts";
import { CHANGES, type CheckJob, type CheckRates, checkRates } from "./checks.ts";
import { gateRates, type Job } from "./rates.ts";

const DATA = {
  "Pairs, no ties": { ties: 0 },
  "Pairs, 50% ties": { ties: 0.5 },
  "Pairs, 85% ties": { ties: 0.85 },
  "Pairs, 85% ties, `--margin 0.05`": { ties: 0.85, margin: 0.05 },
  "Pairs, 97% ties": { ties: 0.97 },
  "Picks among 5 of 8": { ties: null },
  "Scores, differences of SD 0.15": { sd: 0.15 },
  "Scores, collapse on 2%": { scores: "collapse on 2%" },
  "Scores, collapse on 5%": { scores: "collapse on 5%" },
  "Scores, collapse on 20%": { scores: "collapse on 20%" },
  "Ratings of 1 to 5": { scores: "1 to 5" },
} as const;
const CANDIDATES = { unchanged: 0, "1.05 margins worse": 1.05, "3 margins worse": 3 };
const SIZES = [50, 200, 1000];
const GATES = 1000;

async function measureCompare(): Promise<void> {
  const rows = Object.entries(DATA).flatMap(([data, kind]) =>
    Object.entries(CANDIDATES).map(([candidate, behind]) => ({
      data,
      candidate,
      job: { ...kind, behind, runs: GATES },
    })),
  );
  const rates = await onThreads<Job, ReturnType<typeof gateRates>>(
    new URL(import.meta.url),
    rows.flatMap(({ job }) => SIZES.map((examples) => ({ ...job, examples }))),
  );
  const cells = rates.map(({ pass, regression, undecided }) =>
    [pass, regression, undecided].map(share).join(" / ").replaceAll("%", ""),
  );
  console.log("Percent of runs that exit 0 / 1 / 3\n");
  console.log(
    markdownTable(
      ["Data", "Candidate", ...SIZES.map((size) => `${size} examples`)],
      rows.map(({ data, candidate }, row) => [
        data,
        candidate,
        ...cells.slice(row * SIZES.length, (row + 1) * SIZES.length),
      ]),
    ),
  );
  const { pass } = gateRates({ sd: 0.15, behind: -2.5, examples: 100, runs: GATES });
  console.log(
    `\nA lead of 0.05, with differences of SD 0.15, passes ${share(pass)} at 100 examples.`,
  );
}

const CHECKS = 2000;
const ALL_CHANGES = Object.keys(CHANGES) as CheckJob["change"][];
const FIRST_CHANGES = ALL_CHANGES.slice(0, 3);

async function checkTable(
  kinds: readonly (readonly [CheckJob["judge"], CheckJob["baseline"]])[],
  changes: readonly CheckJob["change"][],
): Promise<void> {
  const rows = kinds.flatMap(([judge, baseline]) =>
    (["steady", "flaky"] as const).map((suite) => ({ judge, baseline, suite })),
  );
  const jobs = rows.flatMap((row) => changes.map((change) => ({ ...row, change, checks: CHECKS })));
  const rates = await onThreads<CheckJob, CheckRates>(new URL(import.meta.url), jobs);
  const cells = rates.map(({ regression, unfinished, runs }) => {
    const open = unfinished > 0 ? ` + ${share(unfinished)}` : "";
    return `${share(regression)}${open} (${runs.toFixed(1)})`.replaceAll("%", "");
  });
  const lines = rows.map(({ judge, baseline, suite }, row) => [
    ...[judge, baseline, suite],
    ...cells.slice(row * changes.length, (row + 1) * changes.length),
  ]);
  console.log(`${markdownTable(["Judge", "Baseline", "Suite", ...changes], lines)}\n`);
}

async function measureCheck(): Promise<void> {
  console.log("Percent of checks that fail + that are unfinished (mean runs)\n");
  const withEachBaseline = (judge: CheckJob["judge"]) =>
    (["run", "label"] as const).map((baseline) => [judge, baseline] as const);
  await checkTable(withEachBaseline("pass/fail"), ALL_CHANGES);
  await checkTable([["pass/fail", "known"]], FIRST_CHANGES);
  await checkTable([...withEachBaseline("graded"), ...withEachBaseline("picks")], FIRST_CHANGES);
  await checkTable(withEachBaseline("everything"), ["Reworded"]);
}

if (isMainThread) {
  const [only] = process.argv.slice(2);
  if (only !== "compare") await measureCheck();
  if (only !== "check") await measureCompare();
} else {
  serveJobs((job: Job | CheckJob) => ("checks" in job ? checkRates(job) : gateRates(job)));
}
