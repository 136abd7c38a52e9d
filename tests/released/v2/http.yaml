factors: { size: ["1", "2", "3"] }
examples: examples.csv
runner: { module: agent.mjs }
judge: { http: { url: "http://127.0.0.1:18471/judge" } }
