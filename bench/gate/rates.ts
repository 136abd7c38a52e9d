import { range } from "../../src/core/column.ts";
import { normal, seeded } from "../../src/core/random.ts";
import { autoMargin, utilityGap } from "../../src/decide/margin.ts";
import { DEFAULT_SETTINGS } from "../../src/decide/settings.ts";
import { gate } from "../../src/gate/gate.ts";
import type { GateOutcome } from "../../src/gate/result.ts";
import type { Grid } from "../scenarios.ts";
import { balancedSets, gridOf, simulate, truthsOf } from "../scenarios.ts";
import type { WorldName } from "../worlds.ts";
import { WORLDS, type World } from "../worlds.ts";

export interface Job {
  /** Pairs with this share of ties or, with null, best-worst picks among five of eight configs. */
  readonly ties?: number | null;
  /** Or scores: those of a world, or ones whose differences are normal with this SD. */
  readonly scores?: WorldName;
  readonly sd?: number;
  /** How far the candidate is behind, in margins. */
  readonly behind: number;
  readonly examples: number;
  readonly runs: number;
  readonly margin?: number;
}

/** The `auto` margin of scores from 0 to 1 that differ little. */
const LEAST_MARGIN = 0.02;

function pairsWorld(ties: number, net: number): World {
  return {
    ...WORLDS["pass/fail"],
    example: (_, random) => {
      const draw = random();
      const lead = draw < ties ? 0 : draw < ties + (1 - ties + net) / 2 ? 1 : -1;
      return (configs) =>
        configs.map((config) => ({ value: Number(lead !== (config === 0 ? 1 : -1)) }));
    },
  };
}

/** Scores near 0.5 whose differences have this SD. */
function normalWorld(sd: number, lead: number): World {
  return {
    ...WORLDS["pass/fail"],
    example: (_, random) => {
      const half = Math.max(-0.5, Math.min(0.5, (lead + sd * normal(random)) / 2));
      return (configs) => configs.map((config) => ({ value: 0.5 + (config ? half : -half) }));
    },
  };
}

/** The world and the strengths at which the candidate is so many margins behind. */
function setUp({ ties = 0, sd, scores, behind, margin, examples }: Job): {
  grid: Grid;
  world: World;
  strength: readonly number[];
} {
  const grid = gridOf(ties === null ? "2x2x2" : "2");
  if (sd !== undefined)
    return { grid, world: normalWorld(sd, -behind * LEAST_MARGIN), strength: [0, 0] };
  if (scores) {
    // A slip is 1.05 margins.
    const { strength } = truthsOf(
      { world: scores, shape: "slip" },
      grid,
      100_000,
    )(seeded(examples));
    return { grid, world: WORLDS[scores], strength: strength.map((own) => (own * behind) / 1.05) };
  }
  const net = -behind * (margin ?? autoMargin(1 - (ties ?? 0)));
  const strength = grid.configs.map((_, index) => (index === 1 ? utilityGap(net) : 0));
  return { grid, world: ties === null ? WORLDS.sequential : pairsWorld(ties, net), strength };
}

/** The share of simulated gates that end each way. Config 0 is the baseline, and 1 the candidate. */
export function gateRates(job: Job): Record<GateOutcome, number> {
  const { examples, runs } = job;
  const { grid, world, strength } = setUp(job);
  const plan = balancedSets(grid, examples, 1);
  const outcomes = range(runs).map(
    (run) =>
      gate({
        data: simulate(grid, world, strength, plan, seeded("gate", JSON.stringify(job), run)),
        settings: { ...DEFAULT_SETTINGS, margin: job.margin ?? "auto" },
        pairs: [{ baseline: grid.configs[0].id, candidate: grid.configs[1].id }],
        ...{ examples: new Map(), warnings: [] },
      }).outcome,
  );
  const share = (wanted: GateOutcome): number =>
    outcomes.filter((own) => own === wanted).length / runs;
  return {
    pass: share("pass"),
    regression: share("regression"),
    undecided: share("undecided"),
    unfinished: share("unfinished"),
  };
}
