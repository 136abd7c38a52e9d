import { range } from "../core/column.ts";
import type { Config, Outcome } from "../core/dataset.ts";
import { DatasetBuilder, type RowDetails } from "../core/dataset-builder.ts";
import { decide, type FullDecision } from "../decide/decide.ts";
import { type Evidence, gatherEvidence } from "../decide/evidence.ts";
import { type AnalysisSettings, MIN_EXAMPLES } from "../decide/settings.ts";
import { nextBatch, type SamplerState } from "./adaptive.ts";
import type { PlannedSet } from "./plan.ts";

/** A simulated agent and judge: how a set on an example turns out, one row for each config. */
export type Oracle = (set: PlannedSet) => readonly (RowDetails & { readonly value: number })[];

export interface Stage {
  readonly grid: readonly Config[];
  readonly outcome: Outcome;
  readonly settings: AnalysisSettings;
  readonly oracle: Oracle;
}

/** A simulated sweep, which uses the real sampler, fit and verdicts. */
export class Simulation {
  readonly planned: PlannedSet[] = [];
  private readonly stage: Stage;
  private readonly builder = new DatasetBuilder();
  private readonly indices = new Map<number, number>();

  constructor(stage: Stage) {
    this.stage = stage;
  }

  /** The agent runs so far. Sets on one run of an example share them. */
  get runs(): number {
    return new Set(
      this.planned.flatMap(({ example, repeat, configs }) =>
        configs.map((config) => `${repeat} ${config} ${example}`),
      ),
    ).size;
  }

  judge(sets: readonly PlannedSet[]): void {
    const { builder, indices, stage } = this;
    for (const planned of sets) {
      const set = builder.addSet(planned.example);
      for (const [i, row] of stage.oracle(planned).entries()) {
        const number = planned.configs[i];
        if (!indices.has(number)) indices.set(number, builder.addConfig(stage.grid[number]));
        builder.addRow(
          set,
          indices.get(number) ?? 0,
          row.value,
          Object.keys(row).length > 1 ? row : undefined,
        );
      }
      this.planned.push(planned);
    }
  }

  private dataset(): SamplerState["data"] {
    return this.builder.build(this.stage.outcome, Object.keys(this.stage.grid[0].levels));
  }

  look(): { evidence: Evidence; decision: FullDecision } {
    const evidence = gatherEvidence(this.dataset(), this.stage.settings);
    return { evidence, decision: decide(evidence) };
  }

  /** Samples adaptively until the sweep stops, and says whether it reached its decision. */
  adapt(given: Pick<SamplerState, "sampling" | "units" | "judgeCost" | "steer">): boolean {
    const grid = new Map(this.stage.grid.entries());
    for (;;) {
      const step = nextBatch({
        ...given,
        grid,
        planned: this.planned,
        data: this.dataset(),
        settings: this.stage.settings,
      });
      if (step.sets.length === 0) return step.decided;
      this.judge(step.sets);
    }
  }

  /** Takes sets from a fixed plan, looking each time that it grows by a tenth, until one gives a deploy. */
  follow(plan: (index: number) => PlannedSet, length: number): boolean {
    for (
      let count = MIN_EXAMPLES;
      this.planned.length < length;
      count = Math.max(10, Math.floor(this.planned.length / 10))
    ) {
      const done = this.planned.length;
      this.judge(range(Math.min(count, length - done)).map((offset) => plan(done + offset)));
      if (this.look().decision.deploy !== null) return true;
    }
    return false;
  }
}
