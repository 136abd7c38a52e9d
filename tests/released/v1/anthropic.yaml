factors: { size: ["1", "2", "3"] }
examples: examples.csv
runner:
  anthropic:
    { model: claude-sonnet-5-6, system: "Say {{ config.size }}", baseUrl: http://127.0.0.1:18471 }
judge:
  anthropic: { model: claude-sonnet-5-6, baseUrl: http://127.0.0.1:18471 }
metrics:
  graded:
    type: rubric
    preset: response-quality
    anthropic: { model: claude-sonnet-5-6, baseUrl: http://127.0.0.1:18471 }
