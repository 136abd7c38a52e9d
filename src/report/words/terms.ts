import { most } from "../../core/order.ts";
import { listOf } from "../../core/words.ts";
import { netPreference } from "../../decide/margin.ts";
import type { EffectResult, ScaleFields, TermResult, Trend } from "../../decide/result.ts";
import { figureOf, upwardsIn } from "../fields.ts";
import { leadInWords } from "../units.ts";

type Term = Omit<TermResult, "summary">;

type Units = Pick<ScaleFields, "by" | "passFail" | "better">;

export const TERM_WITHHELD = "Nothing can be said of this while the overall answer is held up.";

/** What a term does, in the names of its levels. It is a sentence without its full stop. */
export function termClause(term: Term, all: readonly Term[], units: Units): string {
  const { factors } = term;
  const subject = factors.length === 1 ? factors[0] : `the interaction of ${listOf(factors)}`;
  if (term.df === 0) return `The configs that were run cannot separate ${subject} from other terms`;
  if (!term.significant) return `No clear ${term.trend ? "trend in" : "effect of"} ${subject}`;
  const lead =
    factors.length === 1
      ? `The choice of ${factors[0]} matters`
      : `The effect of ${factors.at(-1)} depends on ${listOf(factors.slice(0, -1))}`;
  if (figureOf(term.effects[0]) === null || factors.length > 2) return lead;
  if (factors.length === 1) {
    const interacts = all.some(
      (other) =>
        other.significant && other.factors.length > 1 && other.factors.includes(factors[0]),
    );
    const average = interacts ? "on average " : "";
    if (term.trend && term.trend.shape !== "unclear")
      return `${lead}: ${average}${trendClause(term, term.trend, units)}`;
    return `${lead}${term.trend ? ", with no clear trend" : ""}: ${average}${contrast(term.effects, factors[0], () => 0, units)}`;
  }

  const [given, varied] = factors;
  const main = all.find((other) => other.factors.length === 1 && other.factors[0] === varied);
  const mainEffect = (level: string): number =>
    figureOf(main?.effects.find((effect) => effect.levels[varied] === level)) ?? 0;
  const clauses = extremesOf(term, given, varied).map((level) => {
    const cells = term.effects.filter((effect) => effect.levels[given] === level);
    return `with ${level}, ${contrast(cells, varied, mainEffect, units)}`;
  });
  return `${lead}: ${clauses.join(", but ")}`;
}

/** The two levels of `given` between which the effect of `varied` differs most, in their own order. */
function extremesOf({ effects }: Term, given: string, varied: string): string[] {
  const pairs = effects.flatMap((one, place) =>
    effects
      .slice(place + 1)
      .flatMap((other) => (other.levels[varied] === one.levels[varied] ? [[one, other]] : [])),
  );
  const widest = most(pairs, ([a, b]) => Math.abs((figureOf(a) ?? 0) - (figureOf(b) ?? 0)));
  return widest?.map(({ levels }) => levels[given]) ?? [];
}

function gapInWords(gap: number, units: Units): string {
  return leadInWords(units, units.by === "wins" ? netPreference(gap) : gap);
}

function trendClause(
  { factors: [factor], effects }: Term,
  { shape, at, mostGain }: Trend,
  units: Units,
): string {
  const levels = effects.map((effect) => effect.levels[factor]);
  const [first, last] = [levels[0], levels[levels.length - 1]];
  const changeTo = (level: string): string => {
    const gap = (figureOf(effects[levels.indexOf(level)]) ?? 0) - (figureOf(effects[0]) ?? 0);
    const [winner, loser] = upwardsIn(units) * gap > 0 ? [level, first] : [first, level];
    return `(${winner} beats ${loser} by ${gapInWords(Math.abs(gap), units)})`;
  };
  const where = at.length > 1 ? `between ${at[0]} and ${at[at.length - 1]}` : `at ${at[0]}`;
  switch (shape) {
    case "peaks":
      return `quality peaks ${where}, and is lower at both ${first} and ${last}`;
    case "dips":
      return `quality dips ${where}, and is higher at both ${first} and ${last}`;
    case "levels-off":
      return `quality rises up to ${at[0]} ${changeTo(at[0])}, and nothing from there to ${last} is better by more than ${leadInWords(units, mostGain ?? 0)}`;
    case "falls":
      return `quality falls as it goes up ${changeTo(last)}`;
    default:
      return `quality rises as it goes up ${changeTo(last)}`;
  }
}

/** The best of a factor's levels against its worst. */
function contrast(
  effects: readonly EffectResult[],
  factor: string,
  baseline: (level: string) => number,
  units: Units,
): string {
  const sorted = effects
    .map((effect) => ({
      level: effect.levels[factor],
      // Levels that differ only by rounding are tied, and stay in their order.
      total:
        upwardsIn(units) *
        Number(((figureOf(effect) ?? 0) + baseline(effect.levels[factor])).toFixed(12)),
    }))
    .sort((a, b) => b.total - a.total);
  const [top, bottom] = [sorted[0], sorted[sorted.length - 1]];
  const gap = gapInWords(top.total - bottom.total, units);
  if (gap === gapInWords(0, units)) return `${factor} makes no difference`;
  return sorted.length === 2
    ? `${top.level} beats ${bottom.level} by ${gap}`
    : `${top.level} beats ${bottom.level} by ${gap}, and the rest lie between`;
}
