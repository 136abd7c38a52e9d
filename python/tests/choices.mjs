// The TypeScript router's choices, for the cases on standard input.
import { readFileSync } from "node:fs";
import { createRouter } from "../../dist/router.js";

const { policy, settings, requests } = JSON.parse(readFileSync(0, "utf8"));
let draw = 0;
const routers = settings.map((options) => createRouter(policy, { ...options, random: () => draw }));
const choices = requests.map((request) => {
  draw = request.draw;
  return routers[request.router].choose(request.fields, { down: request.down });
});
console.log(JSON.stringify(choices));
