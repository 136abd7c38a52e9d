# yaml-language-server: $schema=design.schema.json
# A first experiment: which way of reading a duration such as "two hours 15 min" is the best?
# It needs no key or network. Replace the factors, examples.csv, agent.ts and the judge with your own.
version: 1
name: durations

factors: # every combination of levels is a config
  numbers: [digits, words]
  parts: [first, all]

examples: examples.csv # id, input, expected, and any other columns

runner: { module: ./agent.ts } # or command: [python3, agent.py], http, llm

judge: { module: ./judge.ts } # or metric: exact, or llm: { model: "provider:name", rubric: ... }

metrics: # recorded beside the judge's picks
  exact: { type: exact }

decision:
  margin: 0.2 # 60 wins to 40 is too close to matter; a finer margin needs more examples
  accept: [length-bias] # this judge only checks a number; delete the line if yours may favour length

sampling: { strategy: adaptive } # spends on the contenders; balanced runs all configs alike

# budget: { maxCost: 20, maxRuns: 1000, maxJudgeCalls: 100 }
