import { readFileSync } from "node:fs";

const { config, output } = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify({ output: config?.size, score: Number(output) }));
