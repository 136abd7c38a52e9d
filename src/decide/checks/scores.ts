import { range } from "../../core/column.ts";
import { LIMITS } from "../../core/limits.ts";
import { most } from "../../core/order.ts";
import { formatCount, formatScore, listOf, plural, quote } from "../../core/words.ts";
import { oneSidedZ } from "../../stats/distributions.ts";
import { scoreScaleOf } from "../../stats/scores/range.ts";
import { tally } from "../../stats/tally.ts";
import { byScore, typicalDifference } from "../estimators/score.ts";
import { byWins } from "../estimators/wins.ts";
import { estimatorFor } from "../evidence.ts";
import type { EvidenceWarning } from "../withholding.ts";
import { finding } from "../withholding.ts";
import type { Checked } from "./rows.ts";
import { forInstance, idsOf } from "./rows.ts";

/**
 * A config is at the floor when all but a share of its scores are the lowest, so many of those are on
 * examples where the others mostly do better, and it is so many standard errors below the weakest of
 * them. A config that is merely weak seldom is.
 */
export const FLOOR = { exceptions: 0.02, examples: 12, apart: 3 };
/** The tops of the scales that scores are commonly on. */
const SCALES = [1, 5, 10, 100];
const FEWEST_SCORES = 10;

export function* aboutScores(checked: Checked): Generator<EvidenceWarning> {
  const { data, settings, among } = checked;
  if (data.outcome !== "score" || !data.runs.score || among.length < 2) return;
  const counts = new Map<number, number>();
  for (const score of data.runs.score)
    if (!Number.isNaN(score)) counts.set(score, (counts.get(score) ?? 0) + 1);
  if (counts.size > 1) {
    yield* aboutScale(checked, counts);
    yield* aboutFloor(checked, counts);
    if (!settings.scoreRange && [...counts.keys()].every((score) => score >= 0))
      yield* aboutDirection(data.runs.scoreName);
    return;
  }
  const [[score, count] = [1, 0]] = counts;
  const rows = forInstance(data, (run) => data.runs.score?.[run] === score);
  // Scores that all tie would pass for equality. Passing everything is common enough to be believed.
  if (score === 0)
    yield finding("all-zero", {
      fact: "every output scored 0",
      detail: `Either no config works, or the metric is broken. ${rows} Check the metric against those outputs.`,
    });
  else if (score !== 1 && count >= FEWEST_SCORES)
    yield finding("constant-scores", {
      fact: `every output scored ${score}`,
      detail: `The metric tells no two outputs apart, and may be giving a default. ${rows}`,
    });
}

/** Scores such as -1 among ratings, 999 among shares, or percentages among fractions. */
function* aboutScale(
  { data, settings }: Checked,
  counts: ReadonlyMap<number, number>,
): Generator<EvidenceWarning> {
  const values = [...counts.keys()];
  const [low, high] = settings.scoreRange ?? data.runs.scoreRange ?? [];
  const odd =
    low === undefined
      ? oddValues(counts)
      : values.filter((own) => own < low - 1e-9 || own > high + 1e-9);
  if (odd.length === 0) return;
  const strays = new Set(odd);
  const rest = values.filter((own) => !strays.has(own)).sort((a, b) => a - b);
  const count = odd.reduce((sum, own) => sum + (counts.get(own) ?? 0), 0);
  const scale =
    low === undefined
      ? `where the rest run from ${rest[0]} to ${rest.at(-1)}`
      : `outside the range of ${low} to ${high}`;
  const remedy =
    odd.length <= 3
      ? `If that stands for no score, pass --missing ${odd.join(",")}.`
      : "Put all the scores on one scale.";
  const whole = scoreScaleOf(data.runs, settings.scoreRange).range.join(",");
  yield finding("off-scale", {
    fact: `${plural(count, "score is", "scores are")} ${listOf(odd.map(String), 4, "or")}, ${scale}`,
    detail: `${forInstance(data, (run) => strays.has(data.runs.score?.[run] ?? Number.NaN))} ${remedy} If it is a real score, pass --score-range ${whole}.`,
  });
}

function oddValues(counts: ReadonlyMap<number, number>): number[] {
  const values = [...counts.keys()];
  const count = (some: readonly number[]): number =>
    some.reduce((sum, own) => sum + (counts.get(own) ?? 0), 0);
  const [negative, others] = [values.filter((own) => own < 0), values.filter((own) => own >= 0)];
  const total = count(values);
  if (negative.length > 0) {
    const top = others.reduce((most, own) => Math.max(most, own), 0);
    // Losses, ties and wins as -1, 0 and 1 are a scale, unless the losses are too few to be one's end.
    const isBalanced =
      values.every(Number.isInteger) &&
      counts.has(-top) &&
      (others.length < 2 || negative.length > 1 || 2 * count([-top]) >= count([top]));
    const isCode = negative.length <= 2 && negative.every(Number.isInteger) && others.length > 0;
    return isCode && !isBalanced && 2 * count(negative) <= total ? negative : [];
  }
  // A long tail has scores just beyond the top of a scale. A code, or another unit, leaves a gap.
  for (const top of SCALES) {
    const [within, beyond] = [
      values.filter((own) => own <= top),
      values.filter((own) => own > top),
    ];
    const isScale = within.length > 1 && count(within) >= Math.max(FEWEST_SCORES, 0.4 * total);
    if (isScale && beyond.every((own) => own > 3 * top)) return beyond;
  }
  return [];
}

function* aboutFloor(
  { data, settings, among }: Checked,
  counts: ReadonlyMap<number, number>,
): Generator<EvidenceWarning> {
  const { start, config, score = new Float64Array() } = data.runs;
  const isRating =
    counts.size > 3 &&
    counts.has(1) &&
    [...counts.keys()].every((own) => Number.isInteger(own) && own >= 1);
  const floor = isRating ? 1 : scoreScaleOf(data.runs, settings.scoreRange).range[0];
  if ((counts.get(floor) ?? 0) < FLOOR.examples) return;

  const [scored, above, telling, lastTold] = [0, 0, 0, 0].map(
    () => new Int32Array(data.configs.length),
  );
  for (let run = 0; run < config.length; run++) {
    if (!Number.isNaN(score[run])) scored[config[run]]++;
    if (score[run] > floor) above[config[run]]++;
  }
  const isLow = (own: number): boolean =>
    scored[own] > 0 && above[own] <= FLOOR.exceptions * scored[own];
  if (!among.some(isLow)) return;
  for (let example = 0; example < start.length - 1; example++) {
    const runs = range(start[example + 1] - start[example]).map(
      (offset) => start[example] + offset,
    );
    const theirs = runs.filter((run) => !isLow(config[run]) && !Number.isNaN(score[run]));
    if (2 * theirs.filter((run) => score[run] > floor).length <= theirs.length) continue;
    for (const run of runs) {
      if (score[run] !== floor || lastTold[config[run]] === example + 1) continue;
      lastTold[config[run]] = example + 1;
      telling[config[run]]++;
    }
  }
  const weakest = Math.min(
    ...range(scored.length).flatMap((i) =>
      scored[i] > 0 && !isLow(i) ? [above[i] / scored[i]] : [],
    ),
  );
  const standsApart = (own: number): boolean =>
    weakest * scored[own] - above[own] >
    FLOOR.apart * Math.sqrt(scored[own] * weakest * (1 - weakest));
  const stuck = among.filter(
    (own) => isLow(own) && telling[own] >= FLOOR.examples && standsApart(own),
  );
  if (stuck.length === 0) return;
  const shares = stuck.map(
    (i) =>
      `${formatCount(scored[i] - above[i])} of ${plural(scored[i], "run")} of ${data.configs[i].id}`,
  );
  yield finding("at-floor", {
    fact: `${listOf(idsOf(data, stuck), 4)} scored ${floor} on ${stuck.some((i) => above[i] > 0) ? "nearly " : ""}every example, where other configs did better`,
    detail: `That is ${listOf(shares)}, and more often a broken set-up than a bad config. ${forInstance(data, (run) => stuck.includes(config[run]) && score[run] === floor)} Check that the metric can read those outputs.`,
    concerns: idsOf(data, stuck),
    isOwnFault: true,
  });
}

/** A score whose name says that less is better, where every verdict takes more to be. */
export function* aboutDirection(name: string): Generator<EvidenceWarning> {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .replace(/[\W_]+/g, " ")
    .trim();
  const isCost =
    /(^| )(loss|errors?|(error|failure) rate|wer|cer|mae|mape|r?mse|perplexity|ppl|distance|latency( ms| s)?|cost( usd)?|regret|violations|mistakes)$/;
  if (
    !isCost.test(words) ||
    /(^| )(no|not|neg|negative|minus|without|within|under|low|inverse|win) /.test(words)
  )
    return;
  yield finding("lower-is-better", {
    fact: `the score is called ${quote(name)}, as if lower were better`,
    detail:
      "Verdicts take a higher score to be better, so they would favour the worst config. Use its negative.",
  });
}

/** Where a setting chose wins unasked, the configs that wins favour and the mean scores do not. */
export function* aboutMeans({ data, settings, among }: Checked): Generator<EvidenceWarning> {
  const isUnasked =
    data.outcome === "score" &&
    settings.by === undefined &&
    data.configs.length <= LIMITS.denseConfigs;
  if (!isUnasked || estimatorFor(data, settings) !== byWins) return;
  const counts = tally(data, settings);
  const [wins, scores] = [byWins.fit(data, settings, counts), byScore.fit(data, settings, counts)];
  // The margin in the score's units, at what a win is typically worth.
  const worth = typicalDifference(data, scores, settings) / Math.max(counts.decisiveShare, 1e-9);
  const margin = scores.scale.toGap(wins.margin * worth);
  const z = oneSidedZ(settings.confidence);
  const pairs = scores.groups.flatMap((group) => {
    const own = group.filter((config) => among.includes(config));
    return own.flatMap((config) => {
      const isAhead = (rival: number): boolean =>
        rival !== config &&
        scores.bound(rival, config, -z).value >
          (wins.estimate[config] >= wins.estimate[rival] ? 0 : margin);
      const rival = own.find(isAhead);
      return rival === undefined ? [] : [{ config, rival }];
    });
  });
  // A config that wins also show to be far behind will not be deployed, or prune another.
  const flattered = pairs.filter(
    ({ config, rival }) => wins.bound(rival, config, -z).value <= wins.scale.toGap(wins.margin),
  );
  if (flattered.length === 0) return;
  const { config, rival } = most(flattered, (pair) => wins.estimate[pair.config]) ?? flattered[0];
  const [ours, theirs] = [config, rival].map(
    (i) => `${formatScore(scores.mean[i])} for ${data.configs[i].id}`,
  );
  yield finding("means-disagree", {
    fact: `the mean scores contradict the wins, at ${ours} against ${theirs}`,
    detail:
      "With --margin or --adjust, scores count only by which is higher. To compare means, use --score-margin instead. To go by wins, pass --by wins.",
    flatters: idsOf(
      data,
      flattered.map((pair) => pair.config),
    ),
  });
}
