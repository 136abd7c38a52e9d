// Configs drawn at random, without a look at the request. Routing within a budget must beat these, or it has only spent more.

/** For each config, a figure on each example. */
export type Figures = readonly Float64Array[];

export interface Corner {
  readonly config: number;
  readonly price: number;
  readonly quality: number;
}

/** The best random mix at one price. */
export interface RandomMix {
  readonly parts: readonly { readonly config: number; readonly share: number }[];
  readonly quality: number;
  /** The quality that one more unit of price would buy. */
  readonly slope: number;
}

export const meanOf = (values: Float64Array): number =>
  values.reduce((sum, value) => sum + value, 0) / values.length;

export class RandomMixes {
  /** Those on the upper hull of quality against price, cheapest first. */
  readonly corners: readonly Corner[];

  constructor(configs: readonly number[], quality: Figures, paid: Figures) {
    const points = configs.map((config) => ({
      config,
      price: meanOf(paid[config]),
      quality: meanOf(quality[config]),
    }));
    const corners: Corner[] = [];
    for (const point of points.sort((a, b) => a.price - b.price || b.quality - a.quality)) {
      if (point.quality <= (corners.at(-1)?.quality ?? Number.NEGATIVE_INFINITY)) continue;
      while (
        corners.length > 1 &&
        slopeBetween(corners[corners.length - 1], point) >=
          slopeBetween(corners[corners.length - 2], corners[corners.length - 1])
      )
        corners.pop();
      corners.push(point);
    }
    this.corners = corners;
  }

  /** The best mix that costs no more than this, or else the cheapest config. */
  at(price: number): RandomMix {
    const below = this.corners.findLastIndex((corner) => corner.price <= price);
    const [cheap, dear] = this.corners.slice(Math.max(0, below));
    const share = dear ? (price - cheap.price) / (dear.price - cheap.price) : 0;
    if (!(share > 1e-9))
      return { parts: [{ config: cheap.config, share: 1 }], quality: cheap.quality, slope: 0 };
    return {
      parts: [
        { config: cheap.config, share: 1 - share },
        { config: dear.config, share },
      ],
      quality: cheap.quality + share * (dear.quality - cheap.quality),
      slope: slopeBetween(cheap, dear),
    };
  }
}

function slopeBetween(from: Corner, to: Corner): number {
  return (to.quality - from.quality) / (to.price - from.price);
}
