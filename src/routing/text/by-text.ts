import { range } from "../../core/column.ts";
import { exampleCount, exampleId } from "../../core/dataset.ts";
import { isAtMost } from "../../core/order.ts";
import { abbreviate } from "../../core/words.ts";
import type { Interval } from "../../decide/result.ts";
import { MIN_EXAMPLES } from "../../decide/settings.ts";
import type { TextModel } from "../policy.ts";
import {
  allowedLoss,
  asGain,
  budgetAbove,
  byExample,
  type Found,
  mixingOf,
  type Problem,
  relativeWeights,
} from "../problem.ts";
import { type Figures, RandomMixes } from "../random-mixes.ts";
import { readRequest } from "./features.ts";
import { type Linear, learn } from "./learn.ts";
import { completed, pricesOf, qualitiesOf } from "./outcomes.ts";
import { type Requests, requestsOf, type TextField } from "./requests.ts";
import { choicesAt, gainsOver, intervalOf, meanUnder, rateFor, taken } from "./trade-off.ts";

const CURVE_POINTS = 8;
/** The prices that a preference for cost or latency tries, from the dearest down. */
const THRIFTY_STEPS = 40;
const SAMPLES = 3;
/** An offset that leaves a config as a fallback, whatever the text says. */
const LAST = -1e30;

/** Learns to route by a field's text, and measures that on held-out requests against random mixing. */
export function byText(problem: Problem, field: TextField, hasSegments: boolean): Found {
  const { split, assigner, goal, single, isPriced, isForced, withheld, isDoubted } = problem;
  const { data, rivals, evidence, segments } = split;
  const { settings, estimates } = evidence;
  const ids = range(exampleCount(data)).map((example) => exampleId(data, example));
  const segmentOf = byExample(split, range(segments.length));
  const requests = requestsOf(
    field,
    ids,
    hasSegments ? segmentOf : undefined,
    rivals.length,
    data.cluster,
  );
  const assigned = isForced ? assigner.assign(goal) : segments.map(() => single);
  const plain = {
    routed: isForced,
    served: assigned,
    bar: 0,
    choices: byExample(split, assigned),
    heldOutChoices: byExample(split, assigned),
    meanCost: assigner.meanCost(assigned),
    gain: null,
    overSingle: null,
    mixing: [],
    saving: null,
    timeSaving: null,
    curve: [],
  };
  if (withheld) return plain;
  if (requests.groups < MIN_EXAMPLES) return { ...plain, fewRequests: requests.groups };

  // The models learn from each example as it is. Policies are measured on figures whose plain means are weighted ones.
  const weights = relativeWeights(data);
  const weighted = (values: Float64Array): Float64Array =>
    values.map((value, example) => value * weights[example]);
  const targets = qualitiesOf(split);
  const quality = targets.map(weighted);
  const observed =
    goal === "latency" || isPriced
      ? pricesOf(split, goal === "latency" ? "latencyMs" : "cost")
      : rivals.map(() => new Float64Array(ids.length));
  const models = learn(requests, [...targets, ...observed.map((prices) => completed(prices))]);
  const [ofQuality, ofPrice] = [models.slice(0, rivals.length), models.slice(rivals.length)];
  const paid = observed.map((prices, place) => weighted(completed(prices, ofPrice[place].heldOut)));
  const dollars = isPriced
    ? goal === "latency"
      ? pricesOf(split, "cost").map((prices) => weighted(completed(prices)))
      : paid
    : undefined;
  const placesOf = (configs: readonly number[]): number[] =>
    configs.map((config) => rivals.indexOf(config));
  const eligible = assigner.all.segments.map((estimate) => placesOf(assigner.eligible(estimate)));
  const options = {
    quality: ofQuality.map(({ heldOut }) => heldOut),
    price: ofPrice.map(({ heldOut }) => heldOut),
    eligible: segmentOf.map((segment, example) =>
      requests.isBlank[example] ? placesOf([assigned[segment]]) : eligible[segment],
    ),
  };
  const everywhere = placesOf(isForced ? rivals : assigner.singles("quality"));
  const mixes = new RandomMixes(everywhere, quality, paid);

  const interval = (values: Float64Array): Interval =>
    intervalOf(values, weights, requests, settings.confidence);
  const guarded = (gap: Interval): Interval => asGain(gap, requests.groups, evidence);
  const against = (figures: Figures, choices: readonly number[], config: number): Interval =>
    interval(taken(figures, choices).map((value, example) => value - figures[config][example]));
  const gainOf = (choices: readonly number[]): Interval =>
    guarded(interval(gainsOver(mixes, choices, quality, paid)));
  const [least, most] = [mixes.corners[0].price, meanUnder(paid, choicesAt(options, 0))];
  const between = (steps: number): number[] =>
    most > least ? range(steps + 1).map((step) => least + ((most - least) * step) / steps) : [];

  const allowed = allowedLoss(evidence);
  // Testing in a fixed order, and stopping at the first that fails, needs no correction.
  const thriftiest = (): number => {
    const { config: best } = mixes.corners[mixes.corners.length - 1];
    let rate = 0;
    for (const budget of between(THRIFTY_STEPS).reverse()) {
      const next = rateFor(options, paid, budget);
      if (guarded(against(quality, choicesAt(options, next), best)).lower <= -allowed) break;
      rate = next;
    }
    return rate;
  };
  const rate =
    typeof goal === "number" ? rateFor(options, paid, goal) : goal === "quality" ? 0 : thriftiest();
  const choices = choicesAt(options, rate);
  const gain = gainOf(choices);
  const alone = rivals.indexOf(single);
  const savingOf = (figures: Figures): Interval =>
    against(
      figures.map((values) => values.map((value) => -value)),
      choices,
      alone,
    );
  const price = meanUnder(paid, choices);
  // Beating a mix is not enough, where the single config would serve the goal better.
  const overSingle = guarded(against(quality, choices, alone));
  const isBetterBuy =
    typeof goal === "number"
      ? isAtMost(price, goal) && overSingle.estimate > 0
      : goal === "quality"
        ? overSingle.estimate > 0 && overSingle.lower > -allowed
        : overSingle.lower > -allowed && savingOf(paid).lower > 0;
  const routed = isForced || (isBetterBuy && gain.lower > 0 && !isDoubted);

  const { unit } = estimates.scale;
  const leadOf = (chosen: readonly number[]): number =>
    unit * (meanUnder(quality, chosen) - mixes.corners[0].quality);
  const pointAt = (
    budget: number,
    chosen: readonly number[],
    isPolicy = false,
  ): Found["curve"][number] => ({
    meanCost: meanUnder(paid, chosen),
    budget,
    lead: leadOf(chosen),
    isPolicy,
    gain: gainOf(chosen),
  });
  const budgets = new Set(between(CURVE_POINTS - 1).map((cost) => budgetAbove(cost)));
  const curve = [
    pointAt(typeof goal === "number" ? goal : budgetAbove(price), choices, true),
    ...[...budgets]
      .map((budget) => pointAt(budget, choicesAt(options, rateFor(options, paid, budget))))
      .filter(({ meanCost }) => meanCost !== price),
  ];
  const hasCurve = isPriced && goal !== "latency";
  const mixing = hasCurve
    ? mixingOf(
        split,
        mixes.corners.map((corner) => ({ ...corner, config: rivals[corner.config] })),
      )
    : [];
  const isSpare = (index: number, place: number): boolean =>
    split.logged !== undefined && !eligible[index].includes(place);
  const configs = choices.map((place) => rivals[place]);
  const scorers = ofQuality.map((learnt, place) => less(learnt, rate, ofPrice[place]));
  return {
    routed,
    served: assigned,
    bar: 0,
    choices: configs,
    heldOutChoices: configs,
    gain,
    overSingle,
    mixing,
    meanCost: routed && dollars ? meanUnder(dollars, choices) : plain.meanCost,
    saving: dollars ? savingOf(dollars) : null,
    timeSaving: goal === "latency" ? savingOf(paid) : null,
    curve: hasCurve ? curve.sort((a, b) => a.meanCost - b.meanCost) : [],
    model: modelOf(
      field.name,
      requests,
      scorers,
      rivals.map((config) => data.configs[config].id),
    ),
    offsets: segments.map((_, index) =>
      scorers.map(({ weights }, place) =>
        isSpare(index, place) ? LAST : weights[requests.size + index],
      ),
    ),
    text: {
      field: field.name,
      mixing,
      traffic: rivals
        .map((config, place) => {
          const served = range(ids.length).filter((example) => choices[example] === place);
          const sampled = range(Math.min(SAMPLES, served.length)).map(
            (at, _, all) => served[Math.floor((at * served.length) / all.length)],
          );
          const samples = sampled.map((example) => ({
            example: ids[example],
            text: abbreviate(readRequest(requests.values[example]).text.replace(/\s+/g, " "), 100),
          }));
          return {
            id: data.configs[config].id,
            share: served.reduce((sum, example) => sum + weights[example], 0) / ids.length,
            samples,
          };
        })
        .filter(({ share }) => routed && share > 0),
    },
  };
}

function less(quality: Linear, rate: number, price: Linear): Linear {
  return {
    bias: quality.bias - rate * price.bias,
    weights: quality.weights.map((weight, column) => weight - rate * price.weights[column]),
    perLogLength: quality.perLogLength - rate * price.perLogLength,
    perLength: quality.perLength - rate * price.perLength,
  };
}

function modelOf(
  field: string,
  { kind, size, lengths, factors }: Requests,
  scorers: readonly Linear[],
  ids: readonly string[],
): TextModel {
  const configs = scorers.map(({ weights: all, ...terms }, place) => {
    const weights = all.slice(0, size).map((weight, column) => weight * (factors?.[column] ?? 1));
    const scale = weights.reduce((most, weight) => Math.max(most, Math.abs(weight)), 0) / 32_767;
    const bytes = Buffer.alloc(2 * size);
    for (const [column, weight] of weights.entries())
      bytes.writeInt16LE(scale && Math.round(weight / scale), 2 * column);
    return { id: ids[place], ...terms, scale, weights: bytes.toString("base64") };
  });
  return { field, kind, size, lengths, configs };
}
