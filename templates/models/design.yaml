# yaml-language-server: $schema=design.schema.json
# Which model, and with which prompt, explains things best? Replace the prompts, the rubric and
# examples.csv with your own. These few examples try the set-up, and a verdict takes 30 to 200.
version: 1
name: explanations

factors: # every combination of levels is a config
  model: LEVELS
  prompt:
    brief: { file: brief.md }
    worked: { file: worked.md }

examples: examples.csv # id, input, and any other columns

runner:
  llm: { system: "{{ prompt }}" } # the model is the config's, and the user's turn is the input

judge:
  # A model tends to favour its own outputs, so one that is not in the grid makes a fairer judge.
  llm: { model: JUDGE, rubric: { file: rubric.md } }
  mask: [model] # blanks out the models' names in what the judge sees

sampling: { strategy: adaptive } # spends on the contenders; balanced runs all configs alike

budget: { maxCost: 5 } # in dollars, across restarts

# A cap needs a price for each model. Give any that the price list lacks, for a million tokens:
# prices: { my-model: { input: 0.5, output: 1.5 } }
