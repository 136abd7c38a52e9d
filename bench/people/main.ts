// npm run bench:people [-- --seeds N] [--part arena|simulated]
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { isMainThread } from "node:worker_threads";
import { parse } from "csv-parse/sync";
import { shuffle } from "simple-statistics";
import { seeded } from "../../src/core/random.ts";
import { formatCount } from "../../src/core/words.ts";
import { breaksPromise } from "../efficiency/simulated.ts";
import { markdownTable, share } from "../table.ts";
import { onThreads, serveJobs } from "../threads.ts";
import { askPeople, judgeOf, type Summary, summarise } from "./replay.ts";
import { JUDGES, type SimulatedJob, simulatePeople } from "./simulated.ts";

const VOTES = join(process.env.BESTWORST_DATA ?? "../shared/data", "arena-judges/votes.csv");
type Job =
  SimulatedJob | { readonly judge: string; readonly truth: "arena"; readonly seeds: number };

/** By all of people's votes, gpt-4 leads every other model by more than the margin. */
function replayArena(judge: string, seeds: number): Summary {
  const rows: Record<string, string>[] = parse(readFileSync(VOTES), { columns: true });
  const vote = (cell: string): number => Number(cell === "a") - Number(cell === "b");
  const pairs = rows.map((row) => ({
    example: row.example,
    ids: [row.model_a, row.model_b],
    judge: vote(row[judge]),
    people: vote(row.people),
  }));
  const judged = judgeOf(pairs);
  return summarise(seeds, (seed) => [
    askPeople(judged, shuffle(pairs, seeded("arena", seed))),
    (id) => id !== "gpt-4",
  ]);
}

if (isMainThread) {
  const { values } = parseArgs({
    options: { seeds: { type: "string", default: "200" }, part: { type: "string" } },
  });
  const seeds = Number(values.seeds);
  const arena = ["claude3", "gpt35"].map((judge): Job => ({ judge, truth: "arena", seeds }));
  const simulated = (["slip", "spread"] as const).flatMap((truth) =>
    (Object.keys(JUDGES) as SimulatedJob["judge"][]).map((judge): Job => ({ judge, truth, seeds })),
  );
  if (!existsSync(VOTES)) console.log("Arena data absent; set BESTWORST_DATA.");
  const jobs = [
    ...(values.part !== "simulated" && existsSync(VOTES) ? arena : []),
    ...(values.part === "arena" ? [] : simulated),
  ];
  const answers = await onThreads<Job, Summary>(new URL(import.meta.url), jobs);
  const rows = answers.map(({ votes, decided, wrong, overruled }, i) => [
    jobs[i].truth,
    jobs[i].judge,
    formatCount(Math.round(votes)),
    ...[decided, wrong, overruled].map(share),
  ]);
  console.log(markdownTable(["Truth", "Judge", "Votes", "Decided", "Wrong", "Overruled"], rows));
  process.exitCode = Number(answers.some(({ wrong }) => breaksPromise(seeds, wrong)));
} else
  serveJobs((job: Job) =>
    job.truth === "arena" ? replayArena(job.judge, job.seeds) : simulatePeople(job),
  );
