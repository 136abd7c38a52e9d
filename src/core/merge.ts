import { type Dataset, DETAILS, exampleCount } from "./dataset.ts";
import { DatasetBuilder } from "./dataset-builder.ts";
import { InputError } from "./errors.ts";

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
    for (let example = 0; example < exampleCount(data); example++) {
      for (let set = data.exampleStart[example]; set < data.exampleStart[example + 1]; set++) {
        const added = builder.addSet(data.exampleIds?.[example]);
        for (let row = data.setStart[set]; row < data.setStart[set + 1]; row++) {
          builder.addRow(added, index[data.config[row]], data.value[row]);
          for (const name of DETAILS)
            builder.setDetail(name, data.details[name]?.[row] ?? Number.NaN);
        }
      }
    }
  }
  return builder.build(first.outcome, first.factors);
}
