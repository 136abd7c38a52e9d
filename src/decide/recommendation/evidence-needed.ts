import { range } from "../../core/column.ts";
import { normal, seeded } from "../../core/random.ts";
import { cholesky, invertSymmetric, times } from "../../stats/dense.ts";
import { normalCdf } from "../../stats/distributions.ts";
import { centre } from "../../stats/space.ts";
import { evidenceToFit } from "../boundary.ts";
import type { Look } from "../decide.ts";
import { criticalToMeet, type RuleCheck } from "../guardrails/check.ts";
import { Guardrails } from "../guardrails/guardrails.ts";
import type { Agenda } from "../questions.ts";
import type { AnalysisSettings } from "../settings.ts";
import { type Recommendation, STOPPING_Z } from "./recommend.ts";

/** Only this many configs, the likeliest to be best, are simulated. */
const MOST_CONTENDERS = 32;
const FUTURES = 80;
const DRAWS = 150;
/** The share of simulated futures that must settle it. It is well above a half, since the normal posterior is rough. */
const PROBABLY = 0.7;
const GROWTH = { least: 0.1, most: 200, halvings: 7 };

/** A rule that holds the decision up, and the config that it is unsettled for. */
export interface RuleNeed {
  readonly id: string;
  readonly check: RuleCheck;
  /** How many examples it takes in all, if the estimate holds. Null if no number in reason will do. */
  readonly examples: number | null;
  /** Whether no run has gone against it so far, and the count supposes that none will. */
  readonly isClean?: boolean;
}

/** Adding examples makes this a repeated look, so the count is for the stricter boundary. */
export function ruleNeed({ evidence, decision }: Look, config: number): RuleNeed | undefined {
  const { id } = evidence.data.configs[config];
  if (!evidence.guardrails.unmet(id, decision.contenders)) return undefined;
  const settings = { ...evidence.settings, boundary: "sequential" } as const;
  const check = new Guardrails(evidence.asRun, settings).unmet(id, decision.contenders);
  if (!check) return undefined;
  const examples = cleanExamples(check, settings, decision.contenders);
  if (examples !== undefined && examples > check.examples)
    return { id, check, examples, isClean: true };
  const isInReach = check.evidenceNeeded <= GROWTH.most;
  const needed = Math.max(check.examples + 1, Math.ceil(check.examples * check.evidenceNeeded));
  return { id, check, examples: isInReach ? needed : null };
}

/** A rate or a percentile is proven by n clean examples once a config at the limit would hardly ever have so many. */
function cleanExamples(
  { rule: { percentile, side, limit }, estimate, past, unknowns }: RuleCheck,
  settings: AnalysisSettings,
  contenders: number,
): number | undefined {
  const isRate = estimate === (side > 0 ? 0 : 1) && limit > 0 && limit < 1;
  if (past + unknowns > 0 || (percentile === undefined && !isRate)) return undefined;
  const share = percentile ?? limit;
  const clean = side > 0 === (percentile !== undefined) ? share : 1 - share;
  return Math.ceil(
    Math.log(normalCdf(-criticalToMeet(settings, contenders, true))) / Math.log(clean),
  );
}

/** How much more evidence, as a multiple of all so far, would answer these questions if the estimates held. Null if no amount in reason will. */
export function growthToAnswer(questions: Agenda["questions"]): number | null {
  const times = questions.map(({ bound, room }) => evidenceToFit(bound(), room));
  const growth = Math.max(GROWTH.least, ...times.map((each) => each - 1));
  return growth <= GROWTH.most ? growth : null;
}

/**
 * How much more evidence, as a multiple of all so far, will probably bring the expected loss under half the
 * margin, and make a loss of more than the margin unlikely.
 * Each future draws a truth from the posterior, and the new evidence from that truth. Null if no amount in reason will.
 * @param margin As a gap between estimates.
 * @param focus The size of a set, if the new evidence will go to the contenders. Otherwise it is shared as it has been.
 */
export function growthToShip(
  field: Recommendation["field"],
  margin: number,
  focus?: number,
): number | null {
  const chances = field.configs.map(() => 0);
  for (const drawn of field.draws)
    chances[drawn.indexOf(Math.max(...drawn))] += 1 / field.draws.length;
  const places = range(chances.length)
    .sort((a, b) => chances[b] - chances[a])
    .slice(0, MOST_CONTENDERS);
  const size = places.length;
  const draws = field.draws.map((drawn) =>
    centre(
      Float64Array.from(places, (i) => drawn[i]),
      [range(size)],
    ),
  );
  const mean = new Float64Array(size);
  for (const drawn of draws) for (let i = 0; i < size; i++) mean[i] += drawn[i] / draws.length;
  // Centred values have a singular covariance. Adding 1 to every entry makes it invertible, and
  // changes no difference between two configs.
  const covariance = new Float64Array(size * size).fill(1);
  for (const drawn of draws)
    for (let i = 0; i < size; i++)
      for (let j = 0; j < size; j++)
        covariance[i * size + j] += ((drawn[i] - mean[i]) * (drawn[j] - mean[j])) / draws.length;
  const precision = invertSymmetric(covariance, size);
  if (!precision) return null;
  const prior = times(precision, mean);

  const total = field.information.reduce((sum, amount) => sum + amount, 0);
  const favoured = Math.max(
    Math.min(focus ?? 0, size),
    chances.filter((chance) => chance >= 0.01).length,
  );
  const rates = Float64Array.from(places, (place, rank) =>
    focus === undefined ? field.information[place] : rank < favoured ? total / favoured : 0,
  );

  const chanceAt = (growth: number): number => {
    const random = seeded("futures");
    const weights = rates.map((rate) => growth * rate);
    const weight = weights.reduce((sum, each) => sum + each);
    const added = precision.map(
      (_, cell) =>
        weights[cell % size] *
        (Number(cell % (size + 1) === 0) - weights[Math.floor(cell / size)] / weight),
    );
    const after = invertSymmetric(
      precision.map((entry, cell) => entry + added[cell]),
      size,
    );
    const root = after && cholesky(after, size);
    if (!after || !root) return 0;
    const errors = range(DRAWS / 2).flatMap(() => {
      const error = times(
        root,
        mean.map(() => normal(random)),
      );
      return [error, error.map((entry) => -entry)];
    });
    // The bounds pool nothing, so each config's error rests on its own evidence alone.
    const variances = weights.map(
      (more, i) => (size - 1) / size / (field.information[places[i]] + more),
    );
    const settled = draws.slice(0, FUTURES).filter((truth) => {
      const noise = weights.map((each) => Math.sqrt(each) * normal(random));
      const common = noise.reduce((sum, each) => sum + each) / weight;
      const seen = times(added, truth).map(
        (entry, i) => entry + noise[i] - weights[i] * common + prior[i],
      );
      const estimate = times(after, seen);
      let best = 0;
      for (const error of errors) {
        let top = Number.NEGATIVE_INFINITY;
        for (let i = 0; i < size; i++) top = Math.max(top, estimate[i] + error[i]);
        best += top / DRAWS;
      }
      const top = Math.max(...estimate);
      const chosen = estimate.indexOf(top);
      const isWithinMargin = (rival: number, i: number): boolean =>
        i === chosen ||
        rival - top + STOPPING_Z * Math.sqrt(variances[i] + variances[chosen]) < margin;
      return best - top < margin / 2 && estimate.every(isWithinMargin);
    });
    return settled.length / Math.min(FUTURES, draws.length);
  };

  let [low, high] = [GROWTH.least, GROWTH.most];
  if (chanceAt(high) < PROBABLY) return null;
  for (let step = 0; step < GROWTH.halvings; step++) {
    const middle = Math.sqrt(low * high);
    if (chanceAt(middle) >= PROBABLY) high = middle;
    else low = middle;
  }
  return high;
}
