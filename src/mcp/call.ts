// One tool call, in a process of its own, so that a long fit does not keep the server from answering.

import { once } from "node:events";
import { check } from "../app/check.ts";
import { compare } from "../app/compare.ts";
import { fit } from "../app/fit.ts";
import { improve } from "../app/improve.ts";
import { init } from "../app/init.ts";
import type { InitOptions } from "../app/options.ts";
import { plan } from "../app/plan.ts";
import { route } from "../app/route.ts";
import { run } from "../app/run.ts";
import type { Controls } from "../calls/controls.ts";
import { checkOutline } from "../check/report.ts";
import { badOption, messageOf } from "../core/errors.ts";
import { gateOutline } from "../gate/report.ts";
import { improvementOutline } from "../improve/report.ts";
import { redactor } from "../providers/secrets.ts";
import type { Document } from "../report/document.ts";
import { formatPlan } from "../report/plan.ts";
import { formatWithWarnings } from "../report/terminal.ts";
import { toText } from "../report/text.ts";
import { routingOutline } from "../routing/report.ts";
import type { Message, ToolName } from "./tools.ts";

/** The server has checked them against the tool's shape, and the library checks them again. */
interface Arguments {
  readonly dir: string;
  readonly design: string;
  readonly source: string;
  readonly out: string;
  readonly factor: string;
  readonly segment: string[];
  readonly baselineLabel?: string;
  readonly maxCost?: number;
}

const PROGRESS_MS = 1000;

function shown<T extends object>(result: T, format: (result: T) => string | Document): Message {
  const text = format(result);
  return {
    text: typeof text === "string" ? text : toText(text.sections),
    result: { ...result } as Record<string, unknown>,
  };
}

const CALLS: Record<ToolName, (given: Arguments, controls: Controls) => Promise<Message>> = {
  init: async ({ dir, ...options }) =>
    shown(await init(dir, options as InitOptions), ({ files }) => `Wrote ${files.join(", ")}.`),
  plan: async ({ design, ...options }) => shown(await plan(design, options), formatPlan),
  run: async ({ design, ...options }, controls) =>
    shown(await run(design, { ...options, ...controls, report: true }), formatWithWarnings),
  fit: async ({ source, ...options }) => shown(await fit(source, options), formatWithWarnings),
  next: async ({ source, out, ...options }) =>
    shown(await fit(source, { ...options, next: out }), formatWithWarnings),
  improve: async ({ design, maxCost = 0, ...options }, controls) =>
    shown(await improve(design, { ...options, ...controls, maxCost }), improvementOutline),
  route: async ({ source, ...options }) => shown(await route(source, options), routingOutline),
  check: async ({ design, out: _, ...options }, controls) =>
    shown(await check(design, { ...options, ...controls }), checkOutline),
  compare: async ({ source, out: _, ...options }, controls) => {
    if (options.baselineLabel !== undefined && options.maxCost === undefined)
      throw badOption("Comparing across labels pays the judge. Give maxCost.");
    return shown(await compare(source, { ...options, ...controls }), gateOutline);
  },
};

const [{ name, given }] = (await once(process, "message")) as [
  { name: ToolName; given: Arguments },
];
const stop = new AbortController();
// The server disconnects to cancel. The calls in flight are stored first.
for (const event of ["disconnect", "SIGINT", "SIGTERM"]) process.on(event, () => stop.abort());
process.on("uncaughtException", (error) => console.error(redactor()(messageOf(error))));
const tell = (message: Message): Promise<unknown> =>
  new Promise((sent) => process.send?.(message, sent));

let toldAt = Number.NEGATIVE_INFINITY;
const onProgress: Controls["onProgress"] = ({ done, total }) => {
  if (performance.now() - toldAt < PROGRESS_MS) return;
  toldAt = performance.now();
  tell({ progress: { done, total } });
};
await tell(
  await CALLS[name](given, { signal: stop.signal, onProgress }).catch((error: unknown) => ({
    error: redactor()(messageOf(error)),
  })),
);
process.exit(0);
