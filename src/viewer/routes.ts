import { readFile } from "node:fs/promises";
import type { Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { html } from "hono/html";
import { attachmentsOf } from "../app/project.ts";
import { InputError } from "../core/errors.ts";
import type { Result } from "../decide/result.ts";
import { improvementOf } from "../improve/outcome.ts";
import { publishImprovement } from "../improve/publish.ts";
import { improvementOutline } from "../improve/report.ts";
import { historyOutline } from "../monitoring/history-report.ts";
import { historyStep } from "../monitoring/history-words.ts";
import { outline } from "../report/outline.ts";
import { sectionsHtml } from "../report/page/html.ts";
import type { Html } from "../report/page/markup.ts";
import { BROWSED } from "../store/store.ts";
import { agreementPage } from "./agreement.ts";
import { guardedApp } from "./app.ts";
import { examplesPage } from "./example-list.ts";
import { examplePage } from "./example-page.ts";
import { type Content, frame, importedFrame, type Query } from "./frame.ts";
import { judgmentsHtml } from "./picks.ts";
import { productionPage, saveTraceReview } from "./production.ts";
import { reviewPage, saveReview } from "./review.ts";
import { listPage } from "./set-list.ts";
import { setPage } from "./set-page.ts";
import type { Site } from "./site.ts";
import type { Snapshot } from "./snapshot.ts";
import { address, type Subject } from "./subject.ts";

/** The viewer is open already, so asking for votes takes no command. */
function withoutViewCommand(result: Result): Result {
  const { decision } = result;
  if (decision.nextStep.kind !== "review") return result;
  const advice = "Have people review its comparisons, in the Review tab above.";
  const nextStep = { ...decision.nextStep, advice, command: "" };
  return { ...result, decision: { ...decision, nextStep } };
}

function reportPage(snapshot: Snapshot): Content {
  if (snapshot.sweep.design.improvement)
    return {
      title: "Improving",
      live: true,
      body: sectionsHtml(
        improvementOutline(publishImprovement(improvementOf(snapshot.asRun)), snapshot.isRunning)
          .sections,
      ),
    };
  const { sections } = outline(withoutViewCommand(snapshot.result), "", {
    isRunning: snapshot.isRunning,
  });
  return {
    title: "Report",
    live: true,
    body: sectionsHtml(sections, (config) => snapshot.link("/sets", { config })),
  };
}

function historyPage(_: Snapshot, __: Query, site: Site): Content {
  const entries = site.history();
  const step = historyStep(entries, site.command);
  // The viewer is open already.
  const nextStep = step.command === site.command("view") ? historyStep(entries) : step;
  const { sections } = historyOutline({ name: site.project.store.name, entries, nextStep });
  return { title: "History", live: true, body: sectionsHtml(sections) };
}

function acrossLabels(snapshot: Snapshot, query: Query, site: Site): Content {
  const { id = "" } = query;
  const labels = {
    current: snapshot.sweep.label,
    all: site.project.store.labels(BROWSED),
    open: (label: string) => [site.snapshot({ label })].find((other) => other.has(id)),
  };
  return examplePage(snapshot, query, labels, judgmentsHtml(snapshot, id));
}

/** Where the menus of labels and judges lead. A reviewer of one label may be none of another. */
function samePlace(site: Site, path: string, { place, label, judge = "" }: Query): string {
  const isKnown = site.snapshot({ label }).judges.includes(judge);
  const query = Object.fromEntries(new URLSearchParams(place));
  return address(path, { ...query, label, judge: isKnown ? judge : undefined });
}

export function importedRoutes(name: string, subject: Subject): Hono {
  const app = guardedApp();
  const pages: Record<string, (query: Query) => Content> = {
    "/": () => ({ title: "Report", body: sectionsHtml(outline(subject.result, "").sections) }),
    "/examples": (query) => examplesPage(subject, query),
    "/example": (query) => examplePage(subject, query),
  };
  for (const [path, build] of Object.entries(pages))
    app.get(path, (context) => context.html(importedFrame(name, path, build(context.req.query()))));
  return app;
}

export function routes(site: Site): Hono {
  const { store } = site.project;
  const app = guardedApp();
  app.use((_, next) => site.refresh().then(next));

  const show =
    (build: (snapshot: Snapshot, query: Query, site: Site) => Content) => (context: Context) => {
      const query = { ...context.req.query(), ...context.req.param() };
      const { path } = context.req;
      return store.consistently(() => {
        if (query.place !== undefined) return context.redirect(samePlace(site, path, query));
        const snapshot = site.snapshot(query);
        const framed = (content: Content): Html => frame(site, snapshot, path, query, content);
        try {
          return context.html(framed(build(snapshot, query, site)));
        } catch (error) {
          if (!(error instanceof InputError && error.code === "not-found")) throw error;
          // The menus stay, so that the reader can choose a label that has it.
          const body = html`<p class="warning">${error.message}</p>`;
          return context.html(framed({ title: "Not found", body }), 404);
        }
      });
    };
  const hasSweep = (): boolean => store.find(BROWSED) !== undefined;
  app.get("/", (context) =>
    hasSweep() ? show(reportPage)(context) : context.redirect("/production"),
  );
  app.get("/production", (context) =>
    context.html(store.consistently(() => productionPage(site, context.req.query()))),
  );
  app.get("/examples", show(examplesPage));
  app.get("/example", show(acrossLabels));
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
        frame(site, snapshot, "/review", form, reviewPage(snapshot, form, site, error.message)),
        400,
      );
    }
  });
  app.get("/revision", (context) => context.text(site.stamp(context.req.query("label"))));
  app.get("/attachment", async (context) => {
    const { example, index, ...choice } = context.req.query();
    const attachment = attachmentsOf(site.project, site.snapshot(choice).sweep, example)?.[
      Number(index)
    ];
    const bytes = attachment && (await readFile(attachment.path).catch(() => undefined));
    return bytes
      ? context.body(bytes, 200, {
          "content-type": attachment.mediaType,
          "cache-control": "no-store",
        })
      : context.notFound();
  });
  return app;
}
