name: scores
factors:
  says: ["5", "15"]
examples:
  - { id: a, input: What is 2 + 3?, expected: "5" }
  - { id: b, input: What is 1 + 4?, expected: "5" }
runner: { module: ./agent.mjs }
judge: { metric: holds }
metrics:
  holds: { type: contains }
  logged: { type: command, command: [node, metric.mjs] }
