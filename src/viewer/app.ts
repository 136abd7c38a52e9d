import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Hono } from "hono";
import { html } from "hono/html";
import { secureHeaders } from "hono/secure-headers";
import { InputError } from "../core/errors.ts";
import { redact } from "../providers/secrets.ts";
import { asset, type Html, page } from "../report/page/markup.ts";
import { STYLES } from "./frame.ts";

const ASSETS = ["report.css", "charts.css", "viewer.css", "viewer.js", "keys.js"];
/** The errors that mean that an address names something which is not there. */
const NOT_FOUND = ["not-found", "not-run", "unknown-label", "unknown-judge", "unknown-config"];
const SELF = ["'self'"];

function errorPage(message: string): Html {
  return page(
    "Error",
    STYLES,
    html`<main><p class="warning">${message}</p><p><a href="/">Back to the report</a></p></main>`,
  );
}

/** What every viewer has: its guards, its error page and its assets. */
export function guardedApp(): Hono {
  const app = new Hono();
  // Another site's page can reach this port through its own name, or by posting a form to it.
  app.use(async (context, next) => {
    const host = context.req.header("host") ?? "";
    const origin =
      context.req.header("origin") ?? (context.req.method === "POST" ? "" : `http://${host}`);
    if (/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host) && origin === `http://${host}`)
      return next();
    return context.text("The viewer answers only its own pages, at 127.0.0.1 or localhost.", 403);
  });
  app.use(
    secureHeaders({
      referrerPolicy: "same-origin",
      strictTransportSecurity: false,
      contentSecurityPolicy: {
        defaultSrc: ["'none'"],
        scriptSrc: SELF,
        connectSrc: SELF,
        formAction: SELF,
        imgSrc: [...SELF, "data:"],
        styleSrc: [...SELF, "'unsafe-inline'"],
      },
    }),
  );
  app.onError((error, context) => {
    if (!(error instanceof InputError)) console.error(error);
    const status = error instanceof InputError ? (NOT_FOUND.includes(error.code) ? 404 : 400) : 500;
    return context.html(errorPage(redact(error.message)), status);
  });
  app.notFound((context) => context.html(errorPage("There is nothing at this address."), 404));

  const serve = (name: string, read: () => string): unknown =>
    app.get(`/${name}`, (context) =>
      context.body(read(), 200, {
        "content-type": `text/${name.endsWith(".js") ? "javascript" : "css"}; charset=utf-8`,
      }),
    );
  for (const name of ASSETS) serve(name, () => asset(name));
  serve("idiomorph.js", () =>
    readFileSync(createRequire(import.meta.url).resolve("idiomorph/dist/idiomorph.esm.js"), "utf8"),
  );
  return app;
}
