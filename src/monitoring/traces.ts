// A monitor stores each production trace as an example with one output, and has the metrics score it.

import { outputRecord } from "../calls/records.ts";
import { InputError, type Warning } from "../core/errors.ts";
import { seeded } from "../core/random.ts";
import { listOf } from "../core/words.ts";
import type { LoadedExample } from "../formats/examples.ts";
import type { Trace } from "../formats/traces/trace.ts";
import { redactor } from "../providers/secrets.ts";
import { Sweep } from "../results/sweep.ts";
import { Versions } from "../spec/imports.ts";
import type { LoadedDesign, Plugins } from "../spec/load.ts";
import { saveDesign } from "../spec/save.ts";
import {
  configFingerprint,
  exampleRow,
  type StoredDesign,
  type StoredMetric,
  storedMetrics,
} from "../spec/stored.ts";
import type { Store } from "../store/store.ts";
import type { SweepContext } from "../sweep/tasks.ts";

/** The config of a trace that names none. */
export const UNNAMED = "production";

export function idOf({ fields, fingerprint }: Trace): string {
  return String(fields.id ?? fingerprint.slice(0, 12));
}

/** Where a trace falls in a seeded order, from 0 to 1. It does not depend on the other traces. */
export function placeOf(fingerprint: string, seed: number): number {
  return seeded("monitor", seed, fingerprint)();
}

/** The fingerprints of the traces that any label holds. */
export function storedTraces(store: Store): Set<string> {
  return new Set(
    store.all("monitor").flatMap((record) => record.examples().map((row) => row.inputFingerprint)),
  );
}

/** Adds traces to a label, with their outputs. Call it within a transaction. */
export function storeTraces(
  store: Store,
  loaded: LoadedDesign,
  label: string,
  traces: readonly Trace[],
): { context: SweepContext; warnings: Warning[] } {
  const earlier = store.find("monitor", label);
  const before = earlier && new Sweep(earlier);
  const examples = new Map<string, LoadedExample>();
  const add = (id: string, fields: object, fingerprint: string): string => {
    examples.set(id, { example: { ...fields, id }, attachments: [], fingerprint, line: 0 });
    return id;
  };
  for (const { id, inputFingerprint } of before?.design.examples ?? [])
    add(id, earlier?.exampleFields(id) ?? {}, inputFingerprint);
  const ids = traces.map((trace) => {
    const [id, { fields, fingerprint }] = [idOf(trace), trace];
    return add(examples.has(id) ? `${id} (${fingerprint.slice(0, 8)})` : id, fields, fingerprint);
  });
  const names = [
    ...new Set([
      ...(before?.design.configs.map(({ id }) => id) ?? []),
      ...traces.map(({ config = UNNAMED }) => config),
    ]),
  ];
  const versions = new Versions(before?.design);
  const { metrics, skipped } = usableMetrics(loaded, examples, versions);
  const design = { ...monitorDesign(loaded, names, metrics, examples), ...versions.history() };
  const added = traces.map(({ config = UNNAMED }, index) => ({
    example: ids[index],
    repeat: 0,
    catchUp: false,
    configs: [names.indexOf(config)],
  }));
  const record = saveDesign(store, ["monitor", label], design, examples, added);
  const sweep = new Sweep(record, design);
  const redact = redactor();
  for (const [index, { example, configs }] of added.entries()) {
    const { cost, ...run } = traces[index];
    const { key, config } = sweep.member(example, configs[0], 0);
    const output = outputRecord({ value: run, cost, elapsedMs: 0 }, { redact, note: redact });
    sweep.results.saveOutput({ ...output, key, example, config, repeat: 0 });
  }
  const plugins = {
    settings: loaded.settings,
    examples,
    judges: [],
    hasWorkDirs: false,
    metrics: new Map([...loaded.metrics].filter(([name]) => !skipped.includes(name))),
  };
  excuseUnanswered(sweep, plugins);
  const message = `Left out ${listOf(skipped)}, since no trace has an expected answer.`;
  return {
    context: { plugins, sweep, store },
    warnings: skipped.length > 0 ? [{ code: "metric-skipped", message }] : [],
  };
}

/** What a monitor is stored with: the configs that its traces name, and metrics. */
function monitorDesign(
  { name, sampling, settings }: LoadedDesign,
  configs: readonly string[],
  metrics: StoredDesign["metrics"],
  examples: LoadedDesign["examples"],
): StoredDesign {
  return {
    name,
    factors: ["config"],
    configs: configs.map((id) => {
      const levels = { config: id };
      return { id, levels, fingerprint: configFingerprint(levels, levels), live: true };
    }),
    runner: UNNAMED,
    metrics,
    examples: [...examples.values()].map(exampleRow),
    sampling: { ...sampling, strategy: "random", repeats: 1 },
    judges: [],
    judgeMetric: null,
    people: null,
    passes: 1,
    reference: null,
    blinding: { trace: false, mask: [] },
    analysis: {},
    aliases: {},
    settings: { factors: {}, metrics: settings.metrics },
  };
}

/** A metric that needs an expected answer gives no score on a trace without one, and that is no failure. */
function excuseUnanswered(sweep: Sweep, { examples, metrics }: Plugins): void {
  const needing = sweep.design.metrics.filter(({ name }) => metrics.get(name)?.needsExpected);
  const noScore = { tries: 0, truncations: 0, failure: null, reason: null, value: null };
  for (const set of sweep.plan) {
    if (examples.get(set.example)?.example.expected !== undefined) continue;
    const seen = sweep.exampleFingerprint(set.example) ?? "";
    for (const metric of needing)
      sweep.results.scores.save(sweep.scoreKey(metric, seen, sweep.members(set)[0]), noScore);
  }
}

function usableMetrics(
  given: LoadedDesign,
  examples: LoadedDesign["examples"],
  versions: Versions,
): { metrics: StoredMetric[]; skipped: string[] } {
  const hasAnswers = [...examples.values()].some(({ example }) => example.expected !== undefined);
  const unusable = [...given.metrics].flatMap(([name, metric]) =>
    metric.needsExpected && !hasAnswers ? [name] : [],
  );
  const all = storedMetrics(given, versions);
  const usable = all.filter(
    ({ name, weights = {} }) =>
      ![name, ...Object.keys(weights)].some((part) => unusable.includes(part)),
  );
  if (usable.length === 0)
    throw new InputError(
      "no-metrics",
      "The design has no metric that can score these traces. Add one that needs no expected answer, such as a rubric, or give traces their expected.",
    );
  return {
    metrics: usable,
    skipped: all.filter((metric) => !usable.includes(metric)).map(({ name }) => name),
  };
}
