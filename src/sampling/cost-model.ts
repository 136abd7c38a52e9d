import type { Evidence } from "../decide/evidence.ts";
import type { FullDecision } from "../decide/verdicts.ts";

/** What calls cost, in any one unit. */
export interface CostModel {
  readonly judge: number;
  readonly run: (config: number) => number;
}

/** What a run is worth against a judge call when neither has a known cost. */
const UNPRICED_RUN = 0.02;

/** Costs are rounded coarsely, so that a cache hit more or less does not change the plan. */
export function costModelOf(
  { counts, data }: Evidence,
  { verdicts }: FullDecision,
  judgeCost?: number | null,
): CostModel {
  const costs = counts.configs.map(({ meanCost }) => meanCost);
  const known = [...verdicts.keys()].flatMap((config) => costs[config] ?? []);
  const typical = known.reduce((sum, cost) => sum + cost, 0) / known.length;
  const isJudged = data.outcome !== "score";
  if (!(typical > 0))
    return { judge: isJudged ? 1 : UNPRICED_RUN, run: () => (isJudged ? UNPRICED_RUN : 1) };
  const rounded = (cost: number): number =>
    1.5 ** Math.round(Math.log(Math.max(cost, UNPRICED_RUN * typical)) / Math.log(1.5));
  const prices = costs.map((cost) => rounded(cost ?? typical));
  return { judge: rounded(isJudged ? (judgeCost ?? 0) : 0), run: (config) => prices[config] };
}
