import type { Checked } from "../decide/people/check.ts";
import type { Sweep } from "../results/sweep.ts";
import type { ReviewRow } from "../store/results.ts";
import { Queue } from "./queue.ts";
import { type Item, itemNamed, pairName } from "./sets.ts";

/** People's verdict is looked at after this many votes, as the sequential boundary allows. */
const BATCH = 10;
/** One in so many of a person's sets is one that somebody else has judged. */
const OVERLAP_EVERY = 10;
/** How long a set that someone has open is kept from the others. */
const HOLD_MS = 600_000;

/** Who has which set open, and what each has skipped. It is kept when the store changes and the session is made anew. */
export class Assignments {
  readonly open = new Map<
    string,
    { readonly name: string; readonly key: string; readonly at: number }
  >();
  readonly skipped = new Set<string>();
}

/** Deals a sweep's queue out among the people who are reviewing it. */
export class ReviewSession {
  readonly queue: Queue;
  checked: Checked | undefined;
  private names: Map<string, string> | undefined;
  private batch: Item[] = [];
  private batchAt = Number.NEGATIVE_INFINITY;

  constructor(
    sweep: Sweep,
    private readonly assignments: Assignments,
  ) {
    this.queue = new Queue(sweep);
  }

  /** The reviews that are still in the fit, oldest first, each with its set's name. */
  reviews(): (ReviewRow & { readonly name: string })[] {
    const { queue } = this;
    this.names ??= new Map(
      queue.reviewed.planned.asked.map(({ planned, key }) => [key, queue.nameOf(planned)]),
    );
    return queue.sweep.results.reviews().flatMap((review) => {
      const pair = JSON.parse(review.directed ?? "null");
      const isLive = pair && queue.reviewed.showing(pair)?.lineup.key === review.key;
      const name = isLive ? pairName(queue.sweep, pair) : this.names?.get(review.key);
      return name === undefined ? [] : [{ ...review, name }];
    });
  }

  /** How many of the plan's sets nobody has reviewed. */
  unreviewed(): number {
    const done = new Set(this.queue.sweep.results.reviews().map(({ key }) => key));
    return this.queue.reviewed.planned.asked.filter(({ key }) => !done.has(key)).length;
  }

  /**
   * @param after The set that they have just judged or skipped.
   * @param isWhole Whether they want only the judge's own sets.
   */
  next(reviewer: string, after: string | undefined, isWhole: boolean): Item | undefined {
    const { queue, assignments } = this;
    const reviews = this.reviews();
    const mine = new Set(
      reviews.flatMap((review) => (review.reviewer === reviewer ? review.key : [])),
    );
    const done = new Set(reviews.map(({ key }) => key));
    const now = Date.now();
    const held = assignments.open.get(reviewer);
    if (held && held.name === after && !mine.has(held.key))
      assignments.skipped.add(`${held.key} ${reviewer}`);
    const others = new Set(
      [...assignments.open].flatMap(([who, { key, at }]) =>
        who !== reviewer && now - at < HOLD_MS ? key : [],
      ),
    );
    const isNew = (key: string): boolean =>
      !mine.has(key) && !assignments.skipped.has(`${key} ${reviewer}`);
    const isFree = (key: string): boolean => isNew(key) && !done.has(key) && !others.has(key);
    const named = (name: string | undefined): Item | undefined =>
      name === undefined ? undefined : itemNamed(queue.sweep, name);
    const again = (): Item | undefined => named(reviews.findLast(({ key }) => isNew(key))?.name);

    if (
      reviews.length >= this.batchAt + BATCH ||
      !this.batch.some(({ lineup }) => isFree(lineup.key))
    ) {
      this.checked = queue.check();
      [this.batch, this.batchAt] = [queue.draw(this.checked, BATCH, isFree), reviews.length];
    }
    const item =
      named(held && isNew(held.key) ? held.name : undefined) ??
      (mine.size % OVERLAP_EVERY === OVERLAP_EVERY - 1 ? again() : undefined) ??
      (isWhole
        ? queue.whole(isFree).next().value
        : this.batch.find(({ lineup }) => isFree(lineup.key))) ??
      again() ??
      queue.whole((key) => !mine.has(key) && !done.has(key)).next().value;
    if (item) assignments.open.set(reviewer, { name: item.name, key: item.lineup.key, at: now });
    return item;
  }
}
