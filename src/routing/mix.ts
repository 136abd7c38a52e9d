/** What one choice for one segment adds to the whole, already weighted by the segment's traffic. */
export interface Offer {
  readonly cost: number;
  readonly utility: number;
}

export interface Mix extends Offer {
  /** An index into each segment's offers. */
  readonly choices: () => number[];
}

interface PartialMix extends Offer {
  readonly choice: number;
  readonly before: PartialMix | undefined;
}

/** Past this many, mixes that are next to each other in cost are thinned out. */
const MOST_MIXES = 2000;

/**
 * The ways of taking one offer from each segment that no other beats on both cost and utility,
 * cheapest first. Found a segment at a time (Nemhauser and Ullmann's method for the knapsack).
 */
export function efficientMixes(segments: readonly (readonly Offer[])[]): Mix[] {
  let mixes: PartialMix[] = [{ cost: 0, utility: 0, choice: -1, before: undefined }];
  for (const offers of segments) {
    const worthwhile = undominated(offers.map((offer, choice) => ({ ...offer, choice })));
    const grown = undominated(
      mixes.flatMap((before) =>
        worthwhile.map(({ cost, utility, choice }) => ({
          cost: before.cost + cost,
          utility: before.utility + utility,
          choice,
          before,
        })),
      ),
    );
    const stride = Math.ceil(grown.length / MOST_MIXES);
    mixes = grown.filter((_, index) => index % stride === 0 || index === grown.length - 1);
  }
  return mixes.map((last) => ({
    cost: last.cost,
    utility: last.utility,
    choices: () => {
      const choices = [];
      for (let step = last; step.before; step = step.before) choices.push(step.choice);
      return choices.reverse();
    },
  }));
}

function undominated<T extends Offer>(offers: T[]): T[] {
  let best = Number.NEGATIVE_INFINITY;
  return offers
    .sort((a, b) => a.cost - b.cost || b.utility - a.utility)
    .filter(({ utility }) => {
      const isBetter = utility > best;
      best = Math.max(best, utility);
      return isBetter;
    });
}
