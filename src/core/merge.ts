import { range } from "./column.ts";
import { type Dataset, DETAILS } from "./dataset.ts";
import { DatasetBuilder } from "./dataset-builder.ts";
import { InputError } from "./errors.ts";
import { MEASURES, STATUSES } from "./runs.ts";

/** One dataset from several. Configs with one id, and examples with one id, are the same. */
export function mergeDatasets([first, ...others]: readonly Dataset[]): Dataset {
  if (others.length === 0) return first;
  const odd = others.find(({ outcome }) => outcome !== first.outcome);
  if (odd) {
    throw new InputError(
      "mixed-outcomes",
      `One file has ${first.outcome}s and another has ${odd.outcome}s. Fit them apart.`,
    );
  }
  const builder = new DatasetBuilder();
  const indices = new Map<string, number>();
  for (const data of [first, ...others]) {
    for (const config of data.configs)
      if (!indices.has(config.id)) indices.set(config.id, builder.addConfig(config));
    const index = data.configs.map(({ id }) => indices.get(id) ?? -1);
    const { runs, exampleStart, setStart } = data;
    for (let own = 0; own < runs.start.length - 1; own++) {
      const example = builder.addExample(data.exampleIds?.[own]);
      const added = range(runs.start[own + 1] - runs.start[own]).map((offset) => {
        const run = runs.start[own] + offset;
        return builder.addRun(example, index[runs.config[run]], {
          ...Object.fromEntries(MEASURES.map((name) => [name, runs[name]?.[run]])),
          status: STATUSES[runs.status[run]],
        });
      });
      for (let set = exampleStart[own]; set < exampleStart[own + 1]; set++) {
        const merged = builder.addSet(example);
        for (let row = setStart[set]; row < setStart[set + 1]; row++) {
          const run = added[(data.run?.[row] ?? row) - runs.start[own]];
          builder.addRow(merged, index[data.config[row]], data.value[row], { run });
          for (const name of DETAILS) builder.setDetail(name, data.details[name]?.[row]);
        }
      }
    }
  }
  return builder.build(first.outcome, first.factors);
}
