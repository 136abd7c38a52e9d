import type { Dataset } from "../core/dataset.ts";
import { DatasetBuilder } from "../core/dataset-builder.ts";
import type { StoredDesign } from "../spec/stored.ts";
import type { JudgedSet } from "./judged-sets.ts";
import type { JudgedRow } from "./ran-set.ts";

/** The score shown beside a row: the judging metric's, else the first metric's. */
export function headlineScore({ judgeMetric }: StoredDesign, row: JudgedRow): number | null {
  if (judgeMetric === null) return row.scores[0] ?? null;
  return Number.isNaN(row.value) ? null : row.value;
}

/** Gathers a sweep's judged sets into the dataset that a file of them would give. */
export class SweepData {
  private readonly design: StoredDesign;
  private readonly builder = new DatasetBuilder();
  /** Config numbers to the builder's indices. */
  private readonly indices = new Map<number, number>();
  private readonly metricSums = new Map<string, { sum: number; count: number }[]>();

  /** @param listing Whether to list the whole grid, or only the configs that are in a set. */
  constructor(design: StoredDesign, listing: "grid" | "run" = "grid") {
    this.design = design;
    for (const [number, config] of design.configs.entries())
      if (config.live && listing === "grid") this.indexOf(number);
  }

  private indexOf(number: number): number {
    let index = this.indices.get(number);
    if (index === undefined) {
      const { levels } = this.design.configs[number];
      index = this.builder.addConfig({ id: this.idOf(number), levels });
      this.indices.set(number, index);
    }
    return index;
  }

  /** A removed config's stored id may have its levels in an earlier order of the factors. */
  private idOf(number: number): string {
    if (this.design.configs[number].live) return this.design.configs[number].id;
    return this.design.factors
      .map((factor) => this.design.configs[number].levels[factor])
      .join("/");
  }

  add({ example, rows }: JudgedSet): void {
    const set = this.builder.addSet(example);
    for (const row of rows) {
      const { output, position } = row;
      this.builder.addRow(set, this.indexOf(row.config), row.value, {
        group: position,
        position,
        length: position === null ? null : output.length,
        score: this.design.judgeMetric === null ? headlineScore(this.design, row) : null,
        cost: output.cost,
        latencyMs: output.latencyMs,
      });
      const id = this.builder.configs[this.indexOf(row.config)].id;
      const sums = this.metricSums.get(id) ?? row.scores.map(() => ({ sum: 0, count: 0 }));
      this.metricSums.set(id, sums);
      for (const [metric, score] of row.scores.entries()) {
        if (score === null) continue;
        sums[metric].sum += score;
        sums[metric].count++;
      }
    }
  }

  dataset(): Dataset {
    return this.builder.build(
      this.design.judgeMetric === null ? "pick" : "score",
      this.design.factors,
    );
  }

  /** The ids of removed configs that are in the data. */
  retired(): string[] {
    return [...this.indices.keys()]
      .filter((number) => !this.design.configs[number].live)
      .map((number) => this.idOf(number));
  }

  metricMeans(id: string): Record<string, number | null> {
    const sums = this.metricSums.get(id);
    return Object.fromEntries(
      this.design.metrics.map(({ name }, i) => [
        name,
        sums?.[i].count ? sums[i].sum / sums[i].count : null,
      ]),
    );
  }
}
