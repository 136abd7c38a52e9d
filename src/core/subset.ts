import type { Dataset } from "./dataset.ts";

/** The part of a dataset that is on these examples, with all its configs. */
export function onExamples(data: Dataset, examples: readonly number[]): Dataset {
  const [exampleStart, setStart, rows] = [[0], [0], [] as number[]];
  for (const example of examples) {
    for (let set = data.exampleStart[example]; set < data.exampleStart[example + 1]; set++) {
      for (let row = data.setStart[set]; row < data.setStart[set + 1]; row++) rows.push(row);
      setStart.push(rows.length);
    }
    exampleStart.push(setStart.length - 1);
  }
  const taken = (values: Float64Array): Float64Array =>
    new Float64Array(rows.length).map((_, i) => values[rows[i]]);
  return {
    ...data,
    exampleIds: null,
    exampleStart: Int32Array.from(exampleStart),
    setStart: Int32Array.from(setStart),
    config: new Int32Array(rows.length).map((_, i) => data.config[rows[i]]),
    value: taken(data.value),
    offset: data.offset && taken(data.offset),
    details: Object.fromEntries(
      Object.entries(data.details).map(([name, values]) => [name, taken(values)]),
    ),
  };
}
