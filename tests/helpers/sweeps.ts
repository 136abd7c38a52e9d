import { DatabaseSync } from "@photostructure/sqlite";
import { exportJudgments, fit, plan, run } from "../../src/index.ts";
import { folder } from "./files.ts";
import { decisionOf, range } from "./results.ts";

export const examplesOf = (count) =>
  range(count).map((i) => ({ id: `e${i}`, input: `question ${i}`, expected: `answer ${i}` }));

/** Picks the highest and the lowest number. */
export function byNumber({ candidates }) {
  const ranked = candidates.toSorted((a, b) => b.output - a.output);
  return { best: ranked[0].label, worst: ranked.at(-1).label };
}

/** A noisy number that is the same on every call, and is higher for some configs than for others. */
export function quality({ config, example }) {
  let hash = 7;
  for (const character of `${Object.entries(config).sort()} ${example.id}`)
    hash = (hash * 31 + character.charCodeAt(0)) % 1_000_003;
  return {
    output:
      ((hash * 7919) % 1000) +
      (config.size === "large" ? 400 : 0) +
      (config.style === "terse" ? 250 : 0),
  };
}

/**
 * A design with a store of its own, whose runner and judge note their calls. Changing `agent` or
 * `picker` does not change their fingerprints.
 */
export function bench(settings = {}, { agent = quality, picker = byNumber } = {}) {
  const store = folder().path("store.db");
  const self = {
    store,
    agent,
    picker,
    runs: [],
    judged: [],
    design: {
      factors: { size: ["small", "large"], style: ["terse", "chatty", "formal"] },
      examples: examplesOf(24),
      retry: { attempts: 3, delayMs: 1 },
      ...settings,
      runner: settings.runner ?? {
        module: (input) => self.runs.push(input) && self.agent(input),
        ...settings.runnerOptions,
      },
      judge: settings.judge ?? {
        module: (input) => self.judged.push(input) && self.picker(input),
        ...settings.judgeOptions,
      },
    },
    run: (options) => run(self.design, { store, trials: 0, ...options }),
    plan: (options) => plan(self.design, { store, trials: 0, ...options }),
    fit: (options) => fit(self.design, { store, ...options }),
    export: (options) => exportJudgments(self.design, { store, ...options }),
    rows: (sql) => query(store, sql),
  };
  delete self.design.runnerOptions;
  delete self.design.judgeOptions;
  return self;
}

export function query(store, sql) {
  const db = new DatabaseSync(store);
  try {
    return db
      .prepare(sql)
      .all()
      .map((row) => ({ ...row }));
  } finally {
    db.close();
  }
}

/** What must not depend on timing or on interruptions. */
export const findings = ({ configs, decision, terms }) => ({
  configs: configs.map(({ medianLatencyMs, latencyMs, ...rest }) => rest),
  decision: {
    ...decisionOf({ decision }),
    // Their last sentences name the judge.
    summary: decision.summary.split(" Judged by")[0],
    explanation: decision.explanation.split(/ ?Judged by/)[0],
  },
  terms,
});
