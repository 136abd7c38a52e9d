import { Column } from "../core/column.ts";
import { type Dataset, endOfJudged, setCount } from "../core/dataset.ts";
import type { LikelihoodSettings } from "./settings.ts";
import { forfeitTerms, judgedTerms, NONE, type Terms } from "./terms.ts";

/** Terms of one kind. Term t holds the configs `item[start[t]..start[t + 1])`. */
export interface Block {
  readonly start: Int32Array;
  readonly item: Int32Array;
  /** For a ranking, its depth. */
  readonly weight: Float64Array;
}

/** A log-likelihood laid out for many passes: the terms of `Terms`, by kind, over configs. */
export interface PackedLikelihood {
  /** The coefficient of each utility in the linear part. */
  readonly credit: Float64Array;
  /** Best-choices, pairs included. */
  readonly best: Block;
  readonly worst: Block;
  readonly bestThenWorst: Block;
  readonly ranking: Block;
  readonly spread: Block;
  readonly last: Block;
}

/** Up to this many configs, a set of them is a bit mask, and repeated choices are merged. */
const MASK_BITS = 24;
/** Up to this many configs, repeated pairs are merged in a square table. */
const PAIR_TABLE = 512;

/** A block under construction. It grows by hand, since this is the fit's hottest loop but one. */
class BlockWriter {
  private readonly start = new Column(Int32Array);
  private readonly weight = new Column(Float64Array);
  private item = new Int32Array(256);
  private length = 0;

  /** Adds a term of the configs at `config[from..to)`, less `skip`, with `tail` moved to the end. */
  add(
    config: Int32Array,
    from: number,
    to: number,
    skip: number,
    tail: number,
    weight: number,
  ): void {
    if (this.length + to - from >= this.item.length) {
      const larger = new Int32Array(2 * (this.length + to - from));
      larger.set(this.item);
      this.item = larger;
    }
    this.start.push(this.length);
    this.weight.push(weight);
    const { item } = this;
    let length = this.length;
    for (let row = from; row < to; row++) {
      if (row !== skip && row !== tail) item[length++] = config[row];
    }
    if (tail !== NONE) item[length++] = config[tail];
    this.length = length;
  }

  finish(): Block {
    this.start.push(this.length);
    return { start: this.start.values(), item: this.item, weight: this.weight.values() };
  }
}

class Packer implements Terms {
  private readonly config: Int32Array;
  private readonly configs: number;
  private readonly credits: Float64Array;
  private readonly pairWeights: Float64Array;
  /** Bit mask, negated for a worst-choice, to the total weight of that choice. */
  private readonly choiceWeights = new Map<number, number>();
  private readonly bests = new BlockWriter();
  private readonly worsts = new BlockWriter();
  private readonly bothEnds = new BlockWriter();
  private readonly rankings = new BlockWriter();
  private readonly spreads = new BlockWriter();
  private readonly lasts = new BlockWriter();

  constructor(data: Dataset) {
    this.config = data.config;
    this.configs = data.configs.length;
    this.credits = new Float64Array(this.configs);
    this.pairWeights = new Float64Array(this.configs <= PAIR_TABLE ? this.configs ** 2 : 0);
  }

  credit(row: number, amount: number): void {
    this.credits[this.config[row]] += amount;
  }

  pair(a: number, b: number, share: number, weight: number): void {
    const i = this.config[a];
    const j = this.config[b];
    this.credits[i] += weight * share;
    this.credits[j] += weight * (1 - share);
    if (this.configs <= PAIR_TABLE) this.pairWeights[i * this.configs + j] += weight;
    else this.bests.add(this.config, a, a + 1, NONE, b, weight);
  }

  choice(from: number, to: number, skip: number, sign: 1 | -1, weight: number): void {
    if (this.configs > MASK_BITS) {
      (sign === 1 ? this.bests : this.worsts).add(this.config, from, to, skip, NONE, weight);
      return;
    }
    let mask = 0;
    for (let row = from; row < to; row++) if (row !== skip) mask |= 1 << this.config[row];
    this.choiceWeights.set(sign * mask, (this.choiceWeights.get(sign * mask) ?? 0) + weight);
  }

  bestThenWorst(from: number, to: number): void {
    if (this.configs > MASK_BITS) {
      this.bothEnds.add(this.config, from, to, NONE, NONE, 1);
      return;
    }
    this.choice(from, to, NONE, 1, 1);
    this.choice(from, to, from, -1, 1);
  }

  ranking(from: number, to: number, depth: number): void {
    this.rankings.add(this.config, from, to, NONE, NONE, depth);
  }

  spread(from: number, to: number): void {
    this.spreads.add(this.config, from, to, NONE, NONE, 1);
  }

  last(from: number, to: number, skip: number, worst: number, weight: number): void {
    for (let row = from; row < to; row++)
      if (row !== skip && row !== worst) this.credit(row, weight);
    this.lasts.add(this.config, from, to, skip, worst, weight);
  }

  finish(): PackedLikelihood {
    const { configs, pairWeights } = this;
    const both = new Int32Array(2);
    for (let i = 0; i < configs && pairWeights.length > 0; i++) {
      for (let j = 0; j < i; j++) {
        const weight = pairWeights[i * configs + j] + pairWeights[j * configs + i];
        both[0] = i;
        both[1] = j;
        if (weight > 0) this.bests.add(both, 0, 2, NONE, NONE, weight);
      }
    }
    const members = new Int32Array(MASK_BITS);
    for (const [mask, weight] of this.choiceWeights) {
      let size = 0;
      for (let i = 0; i < configs; i++) if (Math.abs(mask) & (1 << i)) members[size++] = i;
      (mask > 0 ? this.bests : this.worsts).add(members, 0, size, NONE, NONE, weight);
    }
    return {
      credit: this.credits,
      best: this.bests.finish(),
      worst: this.worsts.finish(),
      bestThenWorst: this.bothEnds.finish(),
      ranking: this.rankings.finish(),
      spread: this.spreads.finish(),
      last: this.lasts.finish(),
    };
  }
}

export function packLikelihood(data: Dataset, settings: LikelihoodSettings): PackedLikelihood {
  const packer = new Packer(data);
  const { setStart, value } = data;
  const sets = setCount(data);
  for (let set = 0; set < sets; set++) {
    const from = setStart[set];
    const to = setStart[set + 1];
    const judged = endOfJudged(value, from, to);
    judgedTerms(data, settings.model, from, judged, packer);
    if (judged < to && settings.onError === "worst")
      forfeitTerms(settings, from, judged, to, packer);
  }
  return packer.finish();
}
