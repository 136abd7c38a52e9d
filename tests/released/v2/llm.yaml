factors:
  model:
    "1": { provider: openai-compatible, model: size-1, baseUrl: "http://127.0.0.1:18471/v1" }
    "2": { provider: openai-compatible, model: size-2, baseUrl: "http://127.0.0.1:18471/v1" }
    "3": { provider: openai-compatible, model: size-3, baseUrl: "http://127.0.0.1:18471/v1" }
examples: examples.csv
runner: { llm: { system: Say your size. } }
judge:
  ask: ranking
  llm:
    model: { provider: openai-compatible, model: local, baseUrl: "http://127.0.0.1:18471/v1" }
    rubric: The larger number is better.
