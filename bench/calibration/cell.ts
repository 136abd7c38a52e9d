import { seeded } from "../../src/core/random.ts";
import { withChecks } from "../../src/decide/checks/check.ts";
import { decide } from "../../src/decide/decide.ts";
import type { Evidence } from "../../src/decide/evidence.ts";
import { gatherEvidence } from "../../src/decide/evidence.ts";
import { explainFactors } from "../../src/decide/explanation.ts";
import { DEFAULT_SETTINGS } from "../../src/decide/settings.ts";
import { twoSidedZ } from "../../src/stats/distributions.ts";
import { balancedSets, gridOf, marginOf, type Scenario, simulate, truthsOf } from "../scenarios.ts";
import { WORLDS } from "../worlds.ts";

export interface Job extends Scenario {
  readonly grid: string;
  readonly sizes: readonly number[];
  readonly experiments: number;
  /** How many examples pin down the true utilities, where they are not known exactly. */
  readonly limitExamples?: number;
}

/** Shares of experiments, or of intervals, for one scenario, grid and number of examples. */
export interface Cell extends Scenario {
  readonly grid: string;
  readonly examples: number;
  readonly experiments: number;
  readonly coverage: number;
  /** By the evidence checks. The other rates are without them, so they cannot help to keep a promise. */
  readonly withheld: number;
  readonly deploys: number;
  readonly wrongDeploys: number;
  readonly bestPruned: number;
  /** Null when every term has an effect. */
  readonly falseTerms: number | null;
}

/** Analyses simulated experiments with the product's default settings, and scores it against the truth. */
export function calibrate(job: Job): Cell[] {
  const { world, shape, experiments } = job;
  const grid = gridOf(job.grid);
  const truthOf = truthsOf(job, grid, job.limitExamples);
  const z = twoSidedZ(DEFAULT_SETTINGS.confidence);
  return job.sizes.map((examples) => {
    const plans = [1, 2, 3, 4].map((seed) =>
      balancedSets(grid, examples, WORLDS[world].setsPerExample, seed),
    );
    let [covered, deploys, wrongDeploys, bestPruned, falseTerms, hasNulls] = [0, 0, 0, 0, 0, false];
    let withheld = 0;
    for (let experiment = 0; experiment < experiments; experiment++) {
      const random = seeded("calibration", world, shape, job.grid, examples, experiment);
      const { strength, utility, nullTerms } = truthOf(random);
      const evidence = gatherEvidence(
        simulate(grid, WORLDS[world], strength, plans[experiment % plans.length], random),
        DEFAULT_SETTINGS,
      );
      const decision = decide(evidence);
      const { deploy, verdicts } = decision;

      const top = Math.max(...utility);
      covered += utility.filter((own, i) => covers(evidence, i, own, z)).length;
      if (
        withChecks(evidence.data, DEFAULT_SETTINGS, [], { isPlanned: true }).some(
          ({ withhold }) => withhold,
        )
      )
        withheld++;
      if (deploy !== null) deploys++;
      if (deploy !== null && top - utility[deploy] > marginOf(evidence)) wrongDeploys++;
      if (verdicts.get(utility.indexOf(top))?.verdict === "prune") bestPruned++;
      hasNulls = nullTerms.length > 0;
      if (
        hasNulls &&
        explainFactors(evidence, decision, true).terms.some(
          (term) => term.significant && nullTerms.includes(term.term),
        )
      )
        falseTerms++;
    }
    return {
      ...{ world, shape, grid: job.grid, examples, experiments },
      coverage: covered / (experiments * grid.configs.length),
      withheld: withheld / experiments,
      deploys: deploys / experiments,
      wrongDeploys: wrongDeploys / experiments,
      bestPruned: bestPruned / experiments,
      falseTerms: hasNulls ? falseTerms / experiments : null,
    };
  });
}

/** Whether the interval that a result gives for a config holds its true value. */
function covers(
  { estimates, scores }: Evidence,
  config: number,
  truth: number,
  z: number,
): boolean {
  const error = truth / (scores?.unit ?? 1) - estimates.estimate[config];
  const reach = scores
    ? scores.halfWidth(config, undefined, error < 0 ? -z : z).guarded
    : z * Math.sqrt(estimates.uncertainty?.reported.variance[config] ?? 0);
  return Math.abs(error) <= reach;
}

/** The targets that a cell misses by more than two binomial standard errors. */
export function misses(cell: Cell): string[] {
  const slack = (target: number): number =>
    2 * Math.sqrt((target * (1 - target)) / cell.experiments);
  const over = (rate: number | null, target: number): boolean =>
    (rate ?? 0) > target + slack(target);
  const exact = WORLDS[cell.world].exact;
  return [
    over(1 - cell.coverage, 0.07) && "coverage under 93%",
    exact && cell.examples >= 100 && over(cell.coverage, 0.975) && "coverage over 97.5%",
    over(cell.wrongDeploys, 0.05) && "wrong deploys over 5%",
    over(cell.bestPruned, 0.05) && "best pruned over 5%",
    over(cell.falseTerms, 0.05) && "false terms over 5%",
    over(cell.withheld, 0.01) && "withheld over 1%",
    cell.shape === "factorial" &&
      cell.grid === "2x2x2" &&
      cell.examples >= 1000 &&
      cell.deploys < 0.5 &&
      "deploys under 50%",
  ].filter((miss) => miss !== false);
}
