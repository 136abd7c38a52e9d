factors: { size: ["1", "2", "3"] }
examples: examples.csv
runner: { http: http://127.0.0.1:18471/run }
judge: { metric: size }
metrics:
  size: { type: recorded }
  exact: { type: exact }
