/** The latest samples that an estimate rests on, and the fewest. */
const SAMPLES = { most: 180, fewest: 5 };

/** How long work will go on at its recent pace. It is given a sample each second. */
export class TimeLeft {
  private readonly samples: { readonly at: number; readonly done: number }[] = [];

  sample(done: number): void {
    if (this.samples.push({ at: performance.now(), done }) > SAMPLES.most) this.samples.shift();
  }

  seconds(done: number, total: number): number | undefined {
    const [first] = this.samples;
    if (this.samples.length < SAMPLES.fewest || done <= first.done || done >= total)
      return undefined;
    const each = (performance.now() - first.at) / (done - first.done);
    return Math.ceil((each * (total - done)) / 1000);
  }
}
