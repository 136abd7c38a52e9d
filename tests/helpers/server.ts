import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** A loopback server for one test. `handle` gets the request, its parsed body and the response. */
export async function serve(handle) {
  const server = createServer(async (request, response) => {
    const chunks = [];
    try {
      for await (const chunk of request) chunks.push(chunk);
    } catch {
      return; // The client was killed while sending.
    }
    const text = Buffer.concat(chunks).toString();
    await handle(request, text === "" ? undefined : JSON.parse(text), response);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

export function sendJson(response, status, body, headers = {}) {
  response
    .writeHead(status, { "content-type": "application/json", ...headers })
    .end(JSON.stringify(body));
}

/** Server-sent events. Each is named by its `type`, if it has one. */
export function sendEvents(response, events) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of events) {
    const data = typeof event === "string" ? event : JSON.stringify(event);
    response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${data}\n\n`);
  }
  response.end();
}

export const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

/** The outputs that a judge's prompt shows, by label. */
export function shownIn(prompt) {
  const blocks = prompt.matchAll(/<(output-[0-9a-f]{16}) label="([A-Z])">\n([\s\S]*?)\n<\/\1>/g);
  return Object.fromEntries([...blocks].map(([, , label, text]) => [label, text]));
}

/** A verdict that prefers the outputs with the highest `measure`. */
export function verdictOn(prompt, measure = Number) {
  const ranked = Object.entries(shownIn(prompt)).sort((a, b) => measure(b[1]) - measure(a[1]));
  return { reason: "By the measure.", best: ranked[0][0], worst: ranked.at(-1)[0] };
}
