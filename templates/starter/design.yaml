# A first experiment: which way of reading a duration such as "two hours 15 min" is the best?
# It needs no key or network. Replace the factors, agent.ts and examples.csv with your own.
version: 1
name: durations

factors: # every combination of levels is a config
  numbers: [digits, words]
  parts: [first, all]

examples: examples.csv # id, input, expected, and any other columns

runner: { module: ./agent.ts } # or command: [python3, agent.py], http, anthropic, openai

judge: { module: ./judge.ts } # or metric: exact, or anthropic: { model: ..., rubric: ... }

metrics: # recorded beside the judge's picks
  exact: { type: exact }

# sampling: { strategy: balanced, setSize: 5, seed: 1 }
# decision: { confidence: 0.95, margin: auto, prefer: cost }
# budget: { maxCost: 20 }
