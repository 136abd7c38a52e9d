import type { Dataset } from "../core/dataset.ts";
import { DatasetBuilder } from "../core/dataset-builder.ts";
import type { StoredDesign } from "../spec/stored.ts";
import type { JudgedSet } from "./judged-sets.ts";
import type { JudgedRow, RanSet } from "./ran-set.ts";

/** The metric whose score is shown beside a run: the one that judges, else the first. */
export function headlineMetric({ judgeMetric, metrics }: StoredDesign): number {
  return Math.max(
    0,
    metrics.findIndex(({ name }) => name === judgeMetric),
  );
}

/** Gathers a sweep's runs and judged sets into the dataset that a file of them would give. */
export class SweepData {
  private readonly design: StoredDesign;
  private readonly builder: DatasetBuilder;
  /** Config numbers to the builder's indices. */
  private readonly indices = new Map<number, number>();
  /** The builder's index for each run, by its config and its output's key. */
  private readonly runs = new Map<string, number>();
  /** How many runs failed with each error, and the config of each that was cut off. */
  readonly errors = new Map<string, number>();
  readonly truncated: string[] = [];

  /** @param listing Whether to list the whole grid, or only the configs that are in a set. */
  constructor(design: StoredDesign, listing: "grid" | "run" = "grid") {
    const metrics = design.metrics.map(({ name }) => name);
    this.design = design;
    this.builder = new DatasetBuilder({ score: metrics[headlineMetric(design)], metrics });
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

  addRuns({ planned, rows }: RanSet): void {
    for (const row of rows) this.runOf(planned.example, row);
  }

  add({ example, rows }: JudgedSet): void {
    const set = this.builder.addSet(this.builder.addExample(example));
    for (const row of rows) {
      const { output, position } = row;
      this.builder.addRow(set, this.indexOf(row.config), row.value, {
        run: this.runOf(example, row),
        group: position,
        position,
        length: position === null ? null : output.length,
      });
    }
  }

  private runOf(example: string, { config, key, output, scores }: JudgedRow): number {
    const known = this.runs.get(`${config} ${key}`);
    if (known !== undefined) return known;
    const { status, cost, latencyMs, error, usage } = output;
    if (usage?.includes('"truncated":true')) this.truncated.push(this.design.configs[config].id);
    if (error) this.errors.set(error, (this.errors.get(error) ?? 0) + 1);
    const run = this.builder.addRun(this.builder.addExample(example), this.indexOf(config), {
      status: status === "failed" ? "failed" : "succeeded",
      ...{ score: scores[headlineMetric(this.design)], metrics: scores, cost, latencyMs },
    });
    this.runs.set(`${config} ${key}`, run);
    return run;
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
}
