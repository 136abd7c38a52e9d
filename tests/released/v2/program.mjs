import { createInterface } from "node:readline";

for await (const line of createInterface(process.stdin)) {
  const { config, candidates = [] } = JSON.parse(line);
  const ranking = candidates.toSorted((a, b) => b.output - a.output).map(({ label }) => label);
  const judgment = { ranking, best: ranking[0], worst: ranking.at(-1) };
  console.log(JSON.stringify(config ? { output: config.size } : judgment));
}
