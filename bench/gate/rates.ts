import { range } from "../../src/core/column.ts";
import { seeded } from "../../src/core/random.ts";
import { autoMargin, utilityGap } from "../../src/decide/margin.ts";
import { DEFAULT_SETTINGS } from "../../src/decide/settings.ts";
import { gate } from "../../src/gate/gate.ts";
import type { GateOutcome } from "../../src/gate/result.ts";
import { balancedSets, gridOf, simulate } from "../scenarios.ts";
import { WORLDS, type World } from "../worlds.ts";

export interface Job {
  /** Pairs with this share of ties or, with null, best-worst picks among five of eight configs. */
  readonly ties: number | null;
  /** How far the candidate is behind, in margins. */
  readonly behind: number;
  readonly examples: number;
  readonly runs: number;
  readonly margin?: number;
}

function pairsWorld(ties: number, net: number): World {
  return {
    ...WORLDS["pass/fail"],
    example: (_, random) => {
      const draw = random();
      const lead = draw < ties ? 0 : draw < ties + (1 - ties + net) / 2 ? 1 : -1;
      return (configs) => configs.map((config) => ({ value: config * lead }));
    },
  };
}

/** The share of simulated gates that end each way. Config 0 is the baseline, and 1 the candidate. */
export function gateRates(job: Job): Record<GateOutcome, number> {
  const { ties, behind, examples, runs } = job;
  const net = -behind * (job.margin ?? autoMargin(1 - (ties ?? 0)));
  const grid = gridOf(ties === null ? "2x2x2" : "2");
  const world = ties === null ? WORLDS.sequential : pairsWorld(ties, net);
  const strength = grid.configs.map((_, index) => (index === 1 ? utilityGap(net) : 0));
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
