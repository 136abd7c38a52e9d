// npm run bench:calibration [-- --part NAME] [--only PATTERN] [--scale N] [--seed N] [--ci]
import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import { isMainThread } from "node:worker_threads";
import { range } from "../../src/core/column.ts";
import { canBeSwept, MESSY_WORLDS, type MessyWorld, mixture } from "../messy/recipes.ts";
import { SCENARIOS, type Scenario } from "../scenarios.ts";
import { markdownTable, share } from "../table.ts";
import { onThreads, serveJobs } from "../threads.ts";
import { type Cell, calibrate, type Job, misses } from "./cell.ts";
import { calibrateGate, calibrateMetrics, FALLS, gateMisses, metricsMisses } from "./gate.ts";
import { fittedLeads, leadMisses } from "./leads.ts";
import { calibrateLive, type LiveCell, type LiveJob, liveMisses } from "./live.ts";
import { LIVE_WORLDS, MMLU } from "./live-worlds.ts";
import {
  type Count,
  calibrateMessy,
  type MessyCell,
  type MessyJob,
  messyMisses,
  pooled,
  type Size,
} from "./messy.ts";
import {
  calibratePooling,
  LOOKS,
  NIGHT_WORLDS,
  type PoolCell,
  type PoolJob,
  poolMisses,
} from "./pooling.ts";
import { RULE_WORLDS, SWITCH_WORLDS } from "./rule-worlds.ts";
import { calibrateRules, type RuleCell, type RuleJob, ruleMisses } from "./rules.ts";
import { isRare } from "./targets.ts";
import { CURVES, calibrateTrend, type TrendCell, type TrendJob } from "./trends.ts";

const WORK = {
  calibrateLive,
  calibrate,
  calibrateMessy,
  calibratePooling,
  calibrateTrend,
  calibrateRules,
};

/** Among so many rows, chance alone makes one miss now and then. So one that does is judged on this many times the experiments. */
const CLOSER_LOOK = 4;

interface Options {
  readonly isCi: boolean;
  readonly seed: number;
  readonly isWanted: (name: string) => boolean;
  /** How many experiments to run, where there would be this many by default. */
  readonly scaled: (experiments: number) => number;
}

/** A table's header and rows. The last column is the targets that a row misses. */
type Table = [string[], string[][]];

function run<Answer>(
  name: keyof typeof WORK,
  jobs: readonly (Job | PoolJob | TrendJob | MessyJob | RuleJob | LiveJob)[],
): Promise<Answer[]> {
  return onThreads(
    new URL(import.meta.url),
    jobs.map((job) => ({ name, job })),
  );
}

/**
 * CI takes the small grid. Few examples strain the approximations most, but hardly ever give a deploy
 * verdict. So the shapes that test deploys get 1,000 examples too.
 */
async function tidy({ isCi, seed, isWanted, scaled }: Options): Promise<Table> {
  const nameOf = ({ world, shape }: Scenario): string => `${world}, ${shape}`;
  const jobs = SCENARIOS.filter((scenario) => isWanted(nameOf(scenario))).flatMap((scenario) => {
    const testsDeploys = scenario.shape === "slip" || scenario.shape === "factorial";
    const sizes = [
      { examples: 30, experiments: scaled(isCi ? 1000 : 2000) },
      { examples: 100, experiments: scaled(isCi ? 1000 : 2000) },
      ...(isCi && !testsDeploys
        ? []
        : [{ examples: 1000, experiments: scaled(isCi ? 200 : 2000) }]),
    ];
    const limitExamples = isCi ? 60_000 : undefined;
    const grids = isCi ? ["2x2x2"] : ["2x2x2", "4x3x2"];
    return grids.map((grid): Job => ({ ...scenario, grid, sizes, seed, limitExamples }));
  });
  const rates = {
    Coverage: "coverage",
    Deploys: "deploys",
    "Wrong deploys": "wrongDeploys",
    "Best pruned": "bestPruned",
    "False terms": "falseTerms",
    Withheld: "withheld",
  } as const;
  const cells: Cell[] = [];
  for (const [index, found] of (await run<Cell[]>("calibrate", jobs)).entries()) {
    for (const cell of found) {
      const sizes = [{ examples: cell.examples, experiments: CLOSER_LOOK * cell.experiments }];
      const isMissed = misses(cell).length > 0;
      cells.push(...(isMissed ? calibrate({ ...jobs[index], sizes }) : [cell]));
    }
  }
  return [
    ["Scenario", "Grid", "Examples", ...Object.keys(rates)],
    cells.map((cell) => [
      ...[nameOf(cell), cell.grid, String(cell.examples)],
      ...Object.values(rates).map((rate) => share(cell[rate])),
      misses(cell).join("; "),
    ]),
  ];
}

function gate({ isCi, isWanted, scaled }: Options): Table {
  const cells = (isWanted("gate") ? [0, 0.85] : []).map((ties) =>
    calibrateGate(ties, scaled(isCi ? 1000 : 2000)),
  );
  return [
    ["The gate, with ties of", "False alarms", "Wrong passes", "Caught"],
    cells.map((cell) => [
      ...[cell.ties, cell.falseAlarms, cell.wrongPasses, cell.caught].map(share),
      gateMisses(cell).join("; "),
    ]),
  ];
}

function metrics({ isCi, isWanted, scaled }: Options): Table {
  const sizes = [
    [60, 1],
    [60, 3],
    [200, 1],
  ].slice(0, isCi ? 1 : undefined);
  const cells = (isWanted("metrics") ? sizes : []).map(([examples, repeats]) =>
    calibrateMetrics(examples, repeats, scaled(isCi ? 1000 : 2000)),
  );
  return [
    [
      "The gate with five metrics, on examples",
      "Repeats",
      "False alarms",
      ...FALLS.map((to) => `Caught, 1 to ${to}`),
    ],
    cells.map((cell) => [
      ...[cell.examples, cell.repeats].map(String),
      ...[cell.falseAlarms, ...cell.caught].map(share),
      metricsMisses(cell).join("; "),
    ]),
  ];
}

/** @param plan Each size, with its number of experiments. */
async function messyCells(
  worlds: readonly MessyWorld[],
  plan: readonly (readonly [Size, number])[],
  { seed, isWanted, scaled }: Options,
): Promise<MessyCell[][]> {
  const sizes = plan.map(([size, experiments]) => ({ size, experiments: scaled(experiments) }));
  const jobs = worlds
    .flatMap(({ name, recipe, standings }) =>
      standings.map((standing): MessyJob => ({ name, recipe, standing, sizes, seed })),
    )
    .filter(({ name, standing }) => isWanted(`${name}, ${standing}`));
  return run<MessyCell[]>("calibrateMessy", jobs);
}

function messyTable(cells: readonly MessyCell[]): Table {
  const events = {
    Deploys: "deploys",
    Withheld: "withheld",
    "Wrong deploys": "wrongDeploys",
    "Best pruned": "bestPruned",
    "Wrong passes": "wrongPasses",
    "False alarms": "falseAlarms",
    "Wrong cheapest": "wrongCheapest",
  } as const;
  const written = ({ times, of }: Count): string => (of > 0 ? `${times}/${of}` : "-");
  return [
    ["World", "Subject", "Examples", ...Object.keys(events)],
    cells.map((cell) => [
      ...[cell.name, cell.standing, String(cell.size)],
      ...Object.values(events).map((event) => written(cell[event])),
      messyMisses(cell).join("; "),
    ]),
  ];
}

async function messy(options: Options): Promise<Table> {
  const cellsOf = async (worlds: readonly MessyWorld[], times: number): Promise<MessyCell[][]> => {
    const plan = [
      [100, 100 * times],
      [400, 90 * times],
      [4000, 10 * times],
    ] as const;
    const found = await messyCells(worlds, plan, options);
    return found.map((cells) => [...cells, pooled(cells, { ...cells[0], size: "all" })]);
  };
  const all: MessyCell[] = [];
  for (const cells of await cellsOf(MESSY_WORLDS, 1)) {
    const [{ name, standing }] = cells;
    const again = MESSY_WORLDS.filter((world) => world.name === name).map((world) => ({
      ...world,
      standings: world.standings.filter((each) => each === standing),
    }));
    const isMissed = cells.some((cell) => messyMisses(cell).length > 0);
    all.push(...(isMissed ? (await cellsOf(again, CLOSER_LOOK)).flat() : cells));
  }
  return messyTable(all);
}

/** A mixture has few experiments, so they are pooled by size. One that misses a target by itself gets a row too. */
async function ofMixtures(
  count: number,
  plan: readonly (readonly [Size, number])[],
  options: Options,
): Promise<MessyCell[]> {
  const worlds = range(count).map((number) => mixture(number, options.seed));
  const mixed = await messyCells(worlds, plan, options);
  if (mixed.length === 0) return [];
  const name = `${mixed.length} mixtures`;
  return [
    ...plan.map(([size], index) =>
      pooled(
        mixed.map((cells) => cells[index]),
        { name, size, standing: "any" },
      ),
    ),
    ...mixed
      .map((cells) => pooled(cells, { ...cells[0], size: "all" }))
      .filter((cell) => messyMisses(cell).length > 0),
  ];
}

async function mixtures(options: Options): Promise<Table> {
  const plan = [
    [100, 4],
    [400, 4],
    [4000, 1],
  ] as const;
  return messyTable(await ofMixtures(options.isCi ? 60 : 200, plan, options));
}

async function sweeps(options: Options): Promise<Table> {
  const worlds = MESSY_WORLDS.filter(({ recipe }) => canBeSwept(recipe));
  const cells = (await messyCells(worlds, [["adaptive", 10]], options)).flat();
  const all = pooled(cells, { name: "all of those", standing: "any", size: "adaptive" });
  const mixed = await ofMixtures(200, [["adaptive", 1]], options);
  return messyTable([...cells, ...(cells.length > 0 ? [all] : []), ...mixed]);
}

/** Adaptive sweeps take long, so CI leaves them out. Where every choice is right, a few experiments show that some are made. */
async function rules({ isCi, seed, isWanted, scaled }: Options): Promise<Table> {
  const jobs = [...RULE_WORLDS, ...SWITCH_WORLDS].flatMap(({ name, isWrong }) => {
    const plan: (readonly [Size, number])[] = isWrong(0)
      ? [
          [25, 400],
          [100, 400],
          [600, isCi ? 50 : 400],
        ]
      : [
          [100, 40],
          [600, 20],
        ];
    return [...plan, ...(isCi ? [] : [["adaptive", isWrong(0) ? 100 : 10] as const])]
      .map(([size, count]): RuleJob => ({ name, size, experiments: scaled(count), seed }))
      .filter(({ size }) => isWanted(`${name}, ${size}`));
  });
  const cells = (await run<RuleCell>("calibrateRules", jobs)).map((cell) =>
    ruleMisses(cell).length > 0
      ? calibrateRules({ ...cell, experiments: CLOSER_LOOK * cell.experiments })
      : cell,
  );
  return [
    ["Guardrails and switching", "Examples", "Experiments", "Deploys or switches", "Wrong"],
    cells.map((cell) => [
      ...[cell.name, String(cell.size), String(cell.experiments)],
      ...[cell.chosen, cell.wrong].map((count) => share(count / cell.experiments)),
      ruleMisses(cell).join("; "),
    ]),
  ];
}

async function pooling({ isCi, seed, isWanted, scaled }: Options): Promise<Table> {
  const experiments = scaled(isCi ? 100 : 200);
  const jobs = Object.keys(NIGHT_WORLDS)
    .filter((name) => !(isCi && NIGHT_WORLDS[name].isUnpromised))
    .flatMap((name) =>
      (["pass/fail", "pairs"] as const).map((judging) => ({ name, judging, experiments, seed })),
    )
    .filter(({ name, judging }) => isWanted(`${name}, ${judging}`));
  const cells = (await run<PoolCell>("calibratePooling", jobs))
    .flat()
    .map((cell) =>
      poolMisses(cell).length > 0
        ? calibratePooling({ ...cell, experiments: CLOSER_LOOK * experiments })
        : cell,
    );
  return [
    [
      "Pooled nights",
      `Coverage after ${LOOKS.join(", ")}`,
      "Wrong deploys",
      "Best pruned",
      "Deploys a clear winner",
    ],
    cells.map((cell) => [
      `${cell.name}, ${cell.judging}`,
      cell.coverage.map(share).join(", ") || "-",
      ...[cell.wrongDeploys, cell.bestPruned, cell.deploys].map(({ times, of }) =>
        share(times / of),
      ),
      poolMisses(cell).join("; "),
    ]),
  ];
}

async function trends({ isCi, seed, isWanted, scaled }: Options): Promise<Table> {
  const jobs = (Object.keys(CURVES) as TrendJob["name"][]).filter(isWanted).flatMap((name) =>
    (["pass/fail", "picks"] as const).flatMap((judging) =>
      (isCi ? [100] : [60, 400]).map((examples) => ({
        name,
        judging,
        examples,
        seed,
        experiments: scaled(200),
      })),
    ),
  );
  return [
    ["The numeric factor", "Examples", "False claims", "Its shape is named"],
    (await run<TrendCell>("calibrateTrend", jobs))
      .flat()
      .map((cell) => [
        ...[`${cell.name}, ${cell.judging}`, String(cell.examples)],
        ...[cell.falseClaims, cell.found].map(({ times, of }) => share(times / of)),
        isRare(cell.falseClaims) ? "" : "false claims over 5%",
      ]),
  ];
}

async function live({ isCi, seed, isWanted, scaled }: Options): Promise<Table> {
  const jobs = (Object.keys(LIVE_WORLDS) as LiveJob["name"][])
    .filter((name) => isWanted(name) && (!name.startsWith("MMLU") || (!isCi && existsSync(MMLU))))
    .map((name) => ({ name, seed, isRouted: !isCi, experiments: scaled(isCi ? 15 : 60) }));
  const rate = ({ times, of }: Count): string => (of > 0 ? share(times / of) : "");
  return [
    [
      "Live traffic",
      "Intervals miss",
      "Gains miss",
      "Wrong verdicts",
      "Needless routes",
      "Wrongly better",
      "Answered",
    ],
    (await run<LiveCell>("calibrateLive", jobs)).map((cell) => [
      cell.name,
      ...[
        cell.misses,
        cell.gainMisses,
        cell.wrong,
        cell.wrongRoutes,
        cell.wrongChanges,
        cell.answered,
      ].map(rate),
      liveMisses(cell).join("; "),
    ]),
  ];
}

function leads({ seed, isWanted }: Options): Table {
  return [
    ["Luck", "True lead", "Fitted", "Direct meetings", "At least", "At most"],
    (isWanted("leads") ? fittedLeads(seed) : []).map((cell) => [
      cell.name,
      ...[cell.truth, cell.fitted, cell.meetings, cell.lower, cell.upper].map(share),
      leadMisses(cell).join("; "),
    ]),
  ];
}

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: {
      part: { type: "string" },
      only: { type: "string", default: "" },
      scale: { type: "string", default: "1" },
      seed: { type: "string", default: "0" },
      ci: { type: "boolean", default: false },
    },
  });
  const options: Options = {
    isCi: values.ci,
    seed: Number(values.seed),
    isWanted: (name) => new RegExp(values.only).test(name),
    scaled: (experiments) => Math.ceil(Number(values.scale) * experiments),
  };
  const parts = {
    tidy,
    gate,
    metrics,
    leads,
    messy,
    mixtures,
    rules,
    pooling,
    trends,
    live,
    ...(values.ci ? {} : { sweeps }),
  };
  let cells = 0;
  for (const [name, part] of Object.entries(parts)) {
    if ((values.part ?? name) !== name) continue;
    const [header, rows] = await part(options);
    if (rows.length > 0) console.log(`${markdownTable([...header, "Misses"], rows)}\n`);
    if (rows.some((row) => row.at(-1))) process.exitCode = 1;
    cells += rows.length;
  }
  if (cells === 0)
    throw new Error(`Nothing matches. --part is one of ${Object.keys(parts).join(", ")}.`);
}

if (isMainThread) await main();
else serveJobs(({ name, job }: { name: keyof typeof WORK; job: never }) => WORK[name](job));
