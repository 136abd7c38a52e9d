import { readFile } from "node:fs/promises";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { html } from "hono/html";
import { secureHeaders } from "hono/secure-headers";
import { InputError } from "../core/errors.ts";
import { historyOf } from "../monitoring/history.ts";
import { historyOutline } from "../monitoring/history-report.ts";
import { asset, page, sectionsHtml } from "../report/html.ts";
import { outline } from "../report/outline.ts";
import { type Content, frame, type Query, STYLES } from "./frame.ts";
import { productionPage, saveTraceReview } from "./production.ts";
import { agreementPage, reviewPage, saveReview } from "./review.ts";
import { listPage } from "./set-list.ts";
import { setPage } from "./set-page.ts";
import type { Site, Snapshot } from "./site.ts";

const ASSETS = {
  "report.css": "text/css",
  "viewer.css": "text/css",
  "viewer.js": "text/javascript",
  "keys.js": "text/javascript",
};
const SELF = ["'self'"];

function reportPage(snapshot: Snapshot): Content {
  const { sections } = outline(snapshot.result, "");
  return {
    title: "Report",
    live: true,
    body: sectionsHtml(sections, (config) => snapshot.link("/sets", { config })),
  };
}

function historyPage({ project: { store } }: Snapshot): Content {
  return {
    title: "History",
    live: true,
    body: sectionsHtml(historyOutline({ name: store.name, entries: historyOf(store) }).sections),
  };
}

export function routes(site: Site): Hono {
  const { store } = site.project;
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
    const status =
      error instanceof InputError ? (/^(not-|unknown-)/.test(error.code) ? 404 : 400) : 500;
    return context.html(
      page(
        "Error",
        STYLES,
        html`<main><p class="warning">${error.message}</p><p><a href="/">Back to the report</a></p></main>`,
      ),
      status,
    );
  });

  const show =
    (build: (snapshot: Snapshot, query: Query, site: Site) => Content) => (context: Context) => {
      const query = { ...context.req.query(), ...context.req.param() };
      return context.html(
        store.consistently(() => {
          const snapshot = site.snapshot(query);
          return frame(snapshot, context.req.path, build(snapshot, query, site));
        }),
      );
    };
  const hasSweep = (): boolean => store.find("sweep") !== undefined;
  app.get("/", (context) =>
    hasSweep() ? show(reportPage)(context) : context.redirect("/production"),
  );
  app.get("/production", (context) =>
    context.html(store.consistently(() => productionPage(site, context.req.query()))),
  );
  app.get("/sets", show(listPage));
  app.get("/sets/:set", show(setPage));
  app.get("/review", show(reviewPage));
  app.get("/agreement", show(agreementPage));
  app.get("/history", show(historyPage));
  const limited = bodyLimit({ maxSize: 100_000 });
  const formOf = async ({ req }: Context): Promise<Query> =>
    Object.fromEntries(new URLSearchParams(await req.text()));
  app.post("/production", limited, async (context) =>
    context.redirect(saveTraceReview(site, await formOf(context)), 303),
  );
  app.post("/review", limited, async (context) => {
    const [form, snapshot] = [await formOf(context), site.snapshot(context.req.query())];
    try {
      return context.redirect(saveReview(snapshot, form), 303);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return context.html(
        frame(snapshot, "/review", reviewPage(snapshot, form, site, error.message)),
        400,
      );
    }
  });
  app.get("/revision", (context) => context.text(store.revision()));
  app.get("/attachment", async (context) => {
    const { example, index, ...choice } = context.req.query();
    const attachment = site.snapshot(choice).attachmentsOf(example)[Number(index)];
    const bytes = attachment && (await readFile(attachment.path).catch(() => undefined));
    return bytes
      ? context.body(bytes, 200, { "content-type": attachment.mediaType })
      : context.notFound();
  });
  for (const [name, type] of Object.entries(ASSETS))
    app.get(`/${name}`, (context) =>
      context.body(asset(name), 200, { "content-type": `${type}; charset=utf-8` }),
    );
  return app;
}
