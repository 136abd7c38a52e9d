import { shuffle } from "simple-statistics";
import { seeded } from "../core/random.ts";
import { judgedBy } from "../decide/analyse.ts";
import { type Checked, checkJudge, type Judged } from "../decide/people/check.ts";
import type { Finding } from "../decide/withholding.ts";
import { SweepData } from "../results/dataset.ts";
import { gatherSweep } from "../results/gather.ts";
import { aboutOutputs } from "../results/people/basis.ts";
import { ReviewedSets } from "../results/people/reviewed-sets.ts";
import { noGaps } from "../results/ran-set.ts";
import type { Sweep } from "../results/sweep.ts";
import { directedSets, type Offer } from "../sampling/directed.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import { PEOPLE } from "../spec/stored.ts";
import { type Item, itemNamed, pairName } from "./sets.ts";

/** One set in so many is a whole one of the judge's, drawn at random, on which to measure agreement. */
const RANDOM_EVERY = 5;

/** What people should review next in a sweep. It reads the whole plan once, and after that only the reviews. */
export class Queue {
  readonly sweep: Sweep;
  readonly reviewed: ReviewedSets;
  /** Absent where people are the only judge. */
  private readonly judge: Judged | undefined;
  private readonly findings: readonly Finding[] = [];

  constructor({ asRun }: Sweep) {
    this.sweep = asRun.judgedBy(PEOPLE);
    this.reviewed = new ReviewedSets(this.sweep, asRun.sets());
    if (asRun.design.people) return;
    const gathered = gatherSweep(asRun);
    this.judge = judgedBy(gathered.data, gathered.settings, []);
    this.findings = aboutOutputs(gathered);
  }

  /** Where people's verdict stands. */
  check(): Checked | undefined {
    if (!this.judge) return undefined;
    const [votes, gaps] = [new SweepData(this.sweep, {}, "run"), noGaps()];
    for (const set of this.reviewed.judged(gaps)) votes.add(set);
    return checkJudge(this.judge, {
      data: votes.dataset(),
      count: gaps.picks,
      warnings: () => this.findings,
    });
  }

  nameOf(planned: PlannedSet): string {
    return String(this.sweep.numberOf(planned));
  }

  /** The plan's own sets, in random order. */
  *whole(isFree: (key: string) => boolean): Generator<Item, undefined> {
    for (const { planned, key } of this.reviewed.planned.asked) {
      const item = isFree(key) && itemNamed(this.sweep, this.nameOf(planned));
      if (item) yield item;
    }
  }

  /** Directed pairs with a few whole sets among them, or only whole sets once no pair would help. */
  draw(checked: Checked | undefined, count: number, isFree: (key: string) => boolean): Item[] {
    const taken = new Set<string>();
    const isLeft = (key: string): boolean => !taken.has(key) && isFree(key);
    const takeFrom = (items: Iterator<Item, undefined>) => (): Item | undefined => {
      const { value } = items.next();
      if (value) taken.add(value.lineup.key);
      return value;
    };
    const offers = (checked ? this.reviewed.pairings.pairs : []).map(
      (configs): Offer<Item> => ({
        ids: configs.map((config) => this.sweep.design.configs[config].id),
        take: takeFrom(this.pairs(configs, isLeft)),
      }),
    );
    const items = checked
      ? directedSets(checked, offers, count - Math.floor(count / RANDOM_EVERY))
      : [];
    const isMixed = items.length > 0;
    const takeWhole = takeFrom(this.whole(isLeft));
    while (items.length < count) {
      const item = takeWhole();
      if (!item) break;
      items.push(item);
    }
    return isMixed ? shuffle(items, seeded("queue", ...taken)) : items;
  }

  private *pairs(
    configs: readonly number[],
    isFree: (key: string) => boolean,
  ): Generator<Item, undefined> {
    for (const planned of this.reviewed.pairings.of(configs)) {
      const showing = this.reviewed.showing(planned);
      if (showing && showing.lineup.candidates.length > 1 && isFree(showing.lineup.key))
        yield { ...showing, name: pairName(this.sweep, planned) };
    }
  }
}
