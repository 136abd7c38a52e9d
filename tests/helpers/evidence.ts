import { range } from "./results.ts";

/** A row for each config on each example. A config's function gives its score, its row, or nothing. */
export function scored(examples, configs) {
  return range(examples).flatMap((i) =>
    Object.entries(configs).flatMap(([config, scoreOf]) => {
      const own = scoreOf(i);
      if (own === undefined) return [];
      return { example: `e${i}`, config, ...(typeof own === "object" ? own : { score: own }) };
    }),
  );
}

/** Passes on this many examples in every ten. */
export const passing = (inTen) => (i) => Number((i * 7) % 10 < inTen);

/** An Inspect log. A sample is a score's value, or fields of its own. */
export const inspectLog = (model, samples, spec = {}) => ({
  version: 2,
  status: "success",
  eval: { task: "quiz", model, ...spec },
  samples: samples.map((own, id) => ({
    id,
    epoch: 1,
    ...(typeof own === "object" ? own : { scores: { match: { value: own } } }),
  })),
});

/** A program, for a `command`, that runs this code with the call as `call`. */
export const program = (code) => [
  process.execPath,
  "-e",
  `const call = JSON.parse(fs.readFileSync(0)); ${code}`,
];
