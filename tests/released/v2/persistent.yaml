factors: { size: ["1", "2", "3"] }
examples: examples.csv
runner: { command: [node, program.mjs], persistent: true }
judge: { command: [node, program.mjs], persistent: true }
