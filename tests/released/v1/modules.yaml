factors: { size: ["1", "2", "3"] }
examples: examples.csv
runner: { module: agent.mjs }
judge: { module: judge.mjs, passes: 2 }
metrics:
  size: { type: module, module: metric.mjs }
