factors: { size: ["1", "2", "3"] }
examples: examples.csv
runner: { module: agent.mjs }
judge: { command: [node, program.mjs], ask: ranking }
sampling: { strategy: adaptive }
budget: { maxRuns: 9, maxJudgeCalls: 3 }
