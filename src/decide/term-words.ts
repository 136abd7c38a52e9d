import { listOf } from "../core/words.ts";
import type { EffectResult, TermResult } from "./result.ts";

type Term = Omit<TermResult, "summary">;

const MOST_CLAUSES = 4;

/** A sentence on what a term does, in the names of its levels. */
export function summariseTerm(term: Term, all: readonly Term[]): string {
  const { factors } = term;
  const subject = factors.length === 1 ? factors[0] : `the interaction of ${listOf(factors)}`;
  if (term.df === 0)
    return `The configs that were run cannot separate ${subject} from other terms.`;
  if (!term.significant) return `No clear effect of ${subject}.`;
  const lead = factors.length === 1 ? `${factors[0]} matters` : `${listOf(factors)} interact`;
  if (term.effects[0].estimate === null || factors.length > 2) return `${lead}.`;
  if (factors.length === 1) {
    const interacts = all.some(
      (other) =>
        other.significant && other.factors.length > 1 && other.factors.includes(factors[0]),
    );
    return `${lead}: ${interacts ? "on average " : ""}${contrast(term.effects, factors[0], () => 0)}.`;
  }

  const [given, varied] = factors;
  const main = all.find((other) => other.factors.length === 1 && other.factors[0] === varied);
  const mainEffect = (level: string): number =>
    main?.effects.find((effect) => effect.levels[varied] === level)?.estimate ?? 0;
  const clauses = [...new Set(term.effects.map((effect) => effect.levels[given]))].map((level) => {
    const cells = term.effects.filter((effect) => effect.levels[given] === level);
    return `with ${level}, ${contrast(cells, varied, mainEffect)}`;
  });
  const more = clauses.length > MOST_CLAUSES ? "; and so on" : "";
  return `${lead}: ${clauses.slice(0, MOST_CLAUSES).join("; ")}${more}.`;
}

/** The best of a factor's levels against its worst. */
function contrast(
  effects: readonly EffectResult[],
  factor: string,
  baseline: (level: string) => number,
): string {
  const sorted = effects
    .map(({ levels, estimate }) => ({
      level: levels[factor],
      total: (estimate ?? 0) + baseline(levels[factor]),
    }))
    .sort((a, b) => b.total - a.total);
  const [top, bottom] = [sorted[0], sorted[sorted.length - 1]];
  const gap = (top.total - bottom.total).toFixed(2);
  if (Number(gap) === 0) return `${factor} makes no difference`;
  return sorted.length === 2
    ? `${top.level} is ahead of ${bottom.level} by ${gap}`
    : `${top.level} is first, ${gap} ahead of ${bottom.level}, which is last`;
}
