// Production traces are stored as a sweep whose outputs are given: each trace is an example, in a set of its own.

import { outputRecord } from "../calls/records.ts";
import { InputError, type Warning } from "../core/errors.ts";
import { seeded } from "../core/random.ts";
import { listOf } from "../core/words.ts";
import type { LoadedExample } from "../formats/examples.ts";
import type { Trace } from "../formats/traces.ts";
import { SweepView } from "../results/sweep.ts";
import type { LoadedDesign } from "../spec/load.ts";
import { toStored } from "../spec/stored.ts";
import type { Database } from "../store/database.ts";
import { Results } from "../store/results.ts";
import { Sweeps } from "../store/sweeps.ts";
import { commit, loadSweep, type SweepState } from "../sweep/stage.ts";

const UNNAMED = "production";

/** Where a trace falls in a seeded order, from 0 to 1. It does not depend on the other traces. */
export function placeOf(fingerprint: string, seed: number): number {
  return seeded("monitor", seed, fingerprint)();
}

/** The fingerprints of the traces that any label holds. */
export function storedTraces(db: Database, name: string): Set<string> {
  const monitors = new Sweeps(db, "monitor");
  return new Set(
    monitors
      .all(name)
      .flatMap(({ id }) => monitors.examples(id).map((row) => row.inputFingerprint)),
  );
}

export interface Watch {
  /** The design as it applies to the traces, with no judge. */
  readonly experiment: LoadedDesign;
  readonly sweep: SweepState;
  readonly warnings: readonly Warning[];
}

/** Adds traces to a label, with their outputs. */
export function storeTraces(
  db: Database,
  given: LoadedDesign,
  label: string,
  traces: readonly Trace[],
  redact: (text: string) => string,
): Watch {
  const monitors = new Sweeps(db, "monitor");
  const row = monitors.find(given.name, label);
  const before = row && loadSweep(db, row);
  const examples = new Map<string, LoadedExample>();
  const add = (id: string, fields: object, fingerprint: string): string => {
    examples.set(id, {
      example: { ...fields, id },
      attachments: [],
      fingerprint: fingerprint,
      line: 0,
    });
    return id;
  };
  for (const { id, inputFingerprint } of before?.examples ?? [])
    add(id, monitors.exampleFields(before?.id ?? 0, id), inputFingerprint);
  const ids = traces.map(({ fields, fingerprint }) => {
    const id = String(fields.id ?? fingerprint.slice(0, 12));
    return add(examples.has(id) ? `${id} (${fingerprint.slice(0, 8)})` : id, fields, fingerprint);
  });
  const names = [
    ...new Set([
      ...(before?.design.configs.map(({ id }) => id) ?? []),
      ...traces.map(({ config = UNNAMED }) => config),
    ]),
  ];
  const { experiment, warnings } = forTraces(given, examples, names);
  const resolution = toStored(experiment, before);
  const added = traces.map(({ config = UNNAMED }, index) => ({
    example: ids[index],
    repeat: 0,
    catchUp: false,
    configs: [names.indexOf(config)],
  }));
  return db.atomically(() => {
    const id = commit(db, experiment, { ...resolution, label, added }, redact, "monitor");
    const view = new SweepView(resolution, label, new Results(db, id));
    for (const [
      index,
      {
        example,
        configs: [config],
      },
    ] of added.entries()) {
      const { cost, fields: _, ...run } = traces[index];
      const record = outputRecord({ value: run, cost, elapsedMs: 0 }, redact, redact);
      view.results.saveOutput({
        ...record,
        key: view.member(example, config, 0).key,
        example,
        config,
        repeat: 0,
      });
    }
    const plan = [...(before?.plan ?? []), ...added];
    excuseUnanswered(view, experiment, plan);
    return { experiment, warnings, sweep: { ...resolution, id, label, plan } };
  });
}

/** A metric that needs an expected answer gives no score on a trace without one, and that is no failure. */
function excuseUnanswered(
  view: SweepView,
  { examples, metrics }: LoadedDesign,
  plan: SweepState["plan"],
): void {
  const needing = view.design.metrics.filter(({ name }) => metrics.get(name)?.needsExpected);
  for (const set of plan.filter(
    ({ example }) => examples.get(example)?.example.expected === undefined,
  )) {
    for (const metric of needing) {
      const key = view.scoreKey(
        metric,
        view.exampleFingerprint(set.example) ?? "",
        view.members(set)[0],
      );
      view.results.saveScore(key, {
        tries: 0,
        truncations: 0,
        failure: null,
        reason: null,
        value: null,
      });
    }
  }
}

function forTraces(
  given: LoadedDesign,
  examples: LoadedDesign["examples"],
  names: readonly string[],
): Omit<Watch, "sweep"> {
  const hasAnswers = [...examples.values()].some(({ example }) => example.expected !== undefined);
  const unusable = [...given.metrics].flatMap(([name, metric]) =>
    metric.needsExpected && !hasAnswers ? [name] : [],
  );
  const written = Object.entries(given.settings.metrics);
  const usable = written.filter(
    ([name, own]) =>
      ![name, ...(own.type === "weighted" ? Object.keys(own.weights) : [])].some((part) =>
        unusable.includes(part),
      ),
  );
  if (usable.length === 0)
    throw new InputError(
      "no-metrics",
      "The design has no metric that can score these traces. Add one that needs no expected answer, such as a rubric, or give traces their expected.",
    );
  const skipped = written.filter((entry) => !usable.includes(entry)).map(([name]) => name);
  const experiment: LoadedDesign = {
    ...given,
    settings: {
      ...given.settings,
      factors: { config: Object.fromEntries(names.map((name) => [name, name])) },
      expectedFrom: undefined,
      judge: { timeoutMs: given.settings.judge.timeoutMs },
      metrics: Object.fromEntries(usable),
      runner: {},
    },
    sampling: { ...given.sampling, strategy: "random", repeats: 1 },
    grid: names.map((name) => ({ id: name, levels: { config: name }, values: { config: name } })),
    examples,
    runner: {
      fingerprint: "production",
      prepare: () => {
        throw new Error("A trace's output is stored with it, and is never run.");
      },
    },
    judges: [],
    metrics: new Map([...given.metrics].filter(([name]) => !skipped.includes(name))),
  };
  const message = `Left out ${listOf(skipped)}, since no trace has an expected answer.`;
  return { experiment, warnings: skipped.length > 0 ? [{ code: "metric-skipped", message }] : [] };
}
