factors: { size: ["1", "2", "3"] }
examples: examples.csv
runner:
  openai: { model: local, system: "Say {{ config.size }}", baseUrl: http://127.0.0.1:18471/v1 }
judge:
  openai: { model: local, rubric: The larger number is better., baseUrl: http://127.0.0.1:18471/v1 }
