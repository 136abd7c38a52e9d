factors: { size: ["1", "2", "3"] }
examples: examples.csv
runner: { command: [node, program.mjs] }
judge: { metric: size }
metrics:
  size: { type: command, command: [node, program.mjs] }
