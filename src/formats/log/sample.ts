// A random sample of a log's requests, in a random order. The first rows would not do, since a log may be sorted by
// user, or have a file for each config.

import { seeded } from "../../core/random.ts";

const SIZE = 20_000;

export interface Sampled {
  readonly id: string;
  readonly config: string;
  /** One over its chance of getting that config, or NaN where the log has no column for that. */
  readonly weight: number;
  readonly user: string;
  /** The columns that play no known part, and the request's cells in them. */
  readonly names: readonly string[];
  readonly cells: readonly string[];
}

export class Sample {
  private readonly kept: Sampled[] = [];
  private readonly random = seeded("sample of a log");
  private offered = 0;

  /** @param make It is called only if the request is kept. */
  offer(make: () => Sampled): void {
    const place = Math.floor(this.random() * ++this.offered);
    if (place >= SIZE) return;
    if (this.offered <= SIZE) this.kept.push(this.kept[place]);
    this.kept[place] = make();
  }

  /** Each request once. No config's weights sum to more than the requests, since every column would then seem sticky. */
  requests(): Sampled[] {
    const rows = [...new Map(this.kept.map((row) => [row.id || row, row])).values()];
    const weightOf = ({ weight }: Sampled): number => weight || rows.length;
    const totals = new Map<string, number>();
    for (const row of rows) totals.set(row.config, (totals.get(row.config) ?? 0) + weightOf(row));
    return rows.map((row) => ({
      ...row,
      weight: weightOf(row) * Math.min(1, rows.length / (totals.get(row.config) ?? 0)),
    }));
  }
}
