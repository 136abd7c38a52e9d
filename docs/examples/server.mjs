// node server.mjs policy.json [port]
// Answers /?language=de&user=42 with the config that should serve that request.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRouter } from "bestworst/router";

const [file, port = 8080] = process.argv.slice(2);
const router = createRouter(JSON.parse(readFileSync(file, "utf8")), {
  holdout: 0.05,
  sticky: "user",
});

const server = createServer((request, response) => {
  const query = new URLSearchParams(request.url.split("?")[1]);
  const choice = router.choose(Object.fromEntries(query), { down: query.getAll("down") });
  // Call your agent with choice.values here, and log choice.record with the request's id.
  response.setHeader("content-type", "application/json").end(JSON.stringify(choice));
});
server.listen(port, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/`));
