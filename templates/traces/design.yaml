# yaml-language-server: $schema=design.schema.json
# Is anything better than what production runs now? The examples are a sample of its requests.
# Write what a good answer is in rubric.md, and the prompt that you want to try in new-prompt.md.
version: 1
name: production

factors: # every combination of levels is a config
  model: LEVELS
  prompt:
    production: { file: production-prompt.md }
    new: { file: new-prompt.md }

decision: { current: CURRENT } # the report says whether to switch from this config

examples: examples.jsonl # they hold what your users wrote, so read them before you share them

runner:
  llm: { system: "{{ prompt }}" } # the model is the config's, and the input is the request

metrics:
  # A model tends to favour its own outputs, so one that is not in the grid makes a fairer grader.
  quality: { type: rubric, llm: { model: JUDGE }, rubric: { file: rubric.md } }

judge: { metric: quality } # bestworst monitor scores production's own answers with it too

# BUDGET
