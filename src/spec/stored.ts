import type { Config, Outcome } from "../core/dataset.ts";
import { InputError } from "../core/errors.ts";
import { asText, canonicalJson, defined, type Fields } from "../core/json.ts";
import { quote, suggest } from "../core/words.ts";
import { rulesOf } from "../decide/guardrails/rule.ts";
import type { SweepSummary } from "../decide/result.ts";
import { type AnalysisSettings, forPicks } from "../decide/settings.ts";
import type { LoadedExample } from "../formats/examples.ts";
import type { Blinding } from "../judges/blinding.ts";
import { isRevised, metricIdentity } from "../metrics/revisions.ts";
import { withoutDirection } from "../metrics/settings.ts";
import { fingerprint, versionFrom } from "../providers/fingerprint.ts";
import type { Sampling } from "../sampling/plan.ts";
import type { ExampleRow } from "../store/label.ts";
import { type VersionHistory, Versions } from "./imports.ts";
import type { LoadedDesign } from "./load.ts";
import type { DesignSettings } from "./schema.ts";

export interface StoredConfig extends Config {
  readonly fingerprint: string;
  /** Whether it is in the grid now, and competes. */
  readonly live: boolean;
}

export interface StoredMetric {
  readonly name: string;
  readonly fingerprint: string;
  /** Of a built-in metric that has been corrected: what it is known by, whatever its revision. */
  readonly identity?: string;
  readonly perRun: boolean;
  /** For a weighted sum, which is never stored. */
  readonly weights?: Readonly<Record<string, number>>;
}

/** All that is needed to find a sweep's results in the store and to analyse them, without its files. */
export interface StoredDesign extends VersionHistory {
  readonly name: string;
  readonly factors: readonly string[];
  /** Only ever appended to: a config's index is its number in the plan. */
  readonly configs: readonly StoredConfig[];
  /** The number of the config whose outputs are the expected answers. */
  readonly reference: number | null;
  readonly runner: string;
  readonly judges: readonly { readonly name: string; readonly fingerprint: string }[];
  readonly passes: number;
  /** Whether its judges are asked for a ranking. */
  readonly ranks?: boolean;
  readonly blinding: Blinding;
  readonly judgeMetric: string | null;
  /** Set where the verdicts are people's: one reviewer's, or with null everyone's. */
  readonly people: { readonly reviewer: string | null } | null;
  readonly metrics: readonly StoredMetric[];
  /** The last judge before this one that ran in full. Its judgments are still stored. */
  readonly formerJudge?: Judging;
  /** Whether this judge has been run only on the sets that people reviewed. */
  readonly isJudgeOnTrial?: boolean;
  /** The fingerprint of the helper model, if there is one. */
  readonly helper?: string;
  readonly sampling: Sampling;
  readonly analysis: Partial<AnalysisSettings>;

  /** The settings as checked, for the record. A policy takes the levels' values from here. */
  readonly settings: Pick<DesignSettings, "factors"> &
    Partial<Pick<DesignSettings, "metrics" | "runner" | "prices" | "budget" | "judge" | "user">>;
  readonly examples: readonly ExampleRow[];
  readonly improvement?: StoredImprovement;
}

/** How far a search for a better level has come. */
export interface StoredImprovement {
  readonly factor: string;
  /** The fingerprint of the design that it began with. */
  readonly basis: string;
  readonly isSplitMade: boolean;
  /** The model that writes the proposals, if one is known to. */
  readonly model?: string;
  readonly proposals: readonly {
    readonly name: string;
    /** The level that it was made from, and the examples that its proposer saw. */
    readonly parent: string;
    readonly shown: readonly string[];
    readonly value: string;
    readonly rejected?: string;
  }[];
  /** The configs that the search has added. */
  readonly entered: readonly Config["levels"][];
  /** How many of its runs an earlier sweep paid for. */
  readonly borrowed?: number;
  readonly isPartnered?: boolean;
  /** Once the search is over: the numbers of the two configs, and the plan's first set of their confirmation. */
  readonly finalists?: { readonly baseline: number; readonly candidate?: number };
  readonly confirmation?: {
    readonly from: number;
    /** How many of the sets from there measure the gain. The rest are mustPass examples. */
    readonly count: number;
    /** As it was beforehand, so that no other can be tried until one shows a gain. */
    readonly analysis: StoredDesign["analysis"];
    readonly earlier: number;
    readonly confidence: number;
  };
}

type Judging = Pick<StoredDesign, "judges" | "passes" | "ranks" | "judgeMetric" | "metrics">;

/** @param keepOutputs Treat whatever changed since `before` as giving the same outputs. */
export function toStored(
  loaded: LoadedDesign,
  before?: StoredDesign,
  keepOutputs = false,
): StoredDesign {
  return storedWith(new Versions(before, keepOutputs), loaded, before);
}

function storedWith(versions: Versions, loaded: LoadedDesign, before?: StoredDesign): StoredDesign {
  const { settings, runner, grid } = loaded;
  const configs = (before?.configs ?? []).map((config) => ({ ...config, live: false }));
  const numbers = new Map(configs.map((config, number) => [canonicalJson(config.levels), number]));
  let reference: number | null = null;
  for (const config of grid) {
    const { id, levels, values } = config;
    const number = numbers.get(canonicalJson(levels)) ?? configs.length;
    const version = versionFrom([runner.versionFor?.(config)], ([files]) =>
      configFingerprint(levels, runner.valuesOf?.(config) ?? values, files),
    );
    const stored = versions.storedAs(version, configs[number]?.fingerprint);
    configs[number] = { id, levels, fingerprint: stored, live: id !== settings.expectedFrom };
    if (id === settings.expectedFrom) reference = number;
  }
  const earlier = new Map(before?.examples.map((row) => [row.id, row.inputFingerprint]));
  const examples = [...loaded.examples.values()].map(exampleRow).map((row) => ({
    ...row,
    inputFingerprint: versions.aliasOf(row.inputFingerprint, earlier.get(row.id)),
  }));
  const written = {
    ...settings,
    examples: Array.isArray(settings.examples) ? undefined : settings.examples,
  };

  return {
    name: loaded.name,
    factors: Object.keys(settings.factors),
    configs,
    reference,
    runner: versions.storedAs(runner, before?.runner),
    judges: loaded.judges.map((judge) => ({
      name: judge.name,
      fingerprint: versions.storedAs(judge),
    })),
    passes: settings.judge.passes ?? 1,
    ranks: settings.judge.ask === "ranking" || undefined,
    blinding: { trace: settings.judge.trace ?? false, mask: maskedWords(loaded) },
    judgeMetric: settings.judge.metric ?? null,
    people: settings.judge.human ? { reviewer: null } : null,
    metrics: storedMetrics(loaded, versions),
    helper: loaded.helper?.fingerprint,
    sampling: loaded.sampling,
    analysis: defined({ ...settings.analysis, ...settings.decision, onError: settings.onError }),
    ...versions.history(),
    settings: written,
    examples,
  };
}

export function configFingerprint(levels: Fields, values: Fields, files?: string): string {
  return fingerprint(levels, values, files);
}

export function exampleRow({ example, fingerprint: inputFingerprint }: LoadedExample): ExampleRow {
  return {
    id: example.id,
    split: example.split ?? null,
    inputFingerprint,
    expectedFingerprint: fingerprint(example.expected),
  };
}

export function storedMetrics(
  { settings, metrics }: LoadedDesign,
  versions: Versions,
): StoredMetric[] {
  return Object.entries(settings.metrics).map(([name, written]) => ({
    name,
    fingerprint: versions.storedAs(
      metrics.get(name) ?? { fingerprint: fingerprint(withoutDirection(written)) },
    ),
    identity: isRevised(written)
      ? metricIdentity(withoutDirection(written)).fingerprint
      : undefined,
    perRun: metrics.get(name)?.perRun ?? true,
    weights: written.type === "weighted" ? written.weights : undefined,
  }));
}

/** The masked factors' level names, and those of their values that are a single word, such as a model's id. */
function maskedWords({ settings: { judge, factors }, runner, grid }: LoadedDesign): string[] {
  const words = (judge.mask ?? [])
    .flatMap((factor) => Object.entries(factors[factor]).flat())
    .filter(
      (word, index): word is string =>
        typeof word === "string" && (index % 2 === 0 || /^\S+$/.test(word)),
    );
  const masked = asText((judge.mask ?? []).map((factor) => factors[factor]));
  const models = judge.mask ? grid.flatMap((config) => runner.modelOf?.(config) ?? []) : [];
  return [...new Set([...words, ...models.filter((model) => masked.includes(model))])];
}

export function judgeFingerprint(design: StoredDesign): string {
  const judgingMetric = design.metrics.find(({ name }) => name === design.judgeMetric);
  const parts = design.metrics.filter(({ name }) => name in (judgingMetric?.weights ?? {}));
  return fingerprint(
    [
      ...design.judges.map((judge) => judge.fingerprint),
      ...[judgingMetric, ...parts].map((metric) => metric?.identity ?? metric?.fingerprint),
    ],
    design.passes,
    design.blinding.trace,
  );
}

export function fingerprintsOf(design: StoredDesign): SweepSummary["fingerprints"] {
  const { examples } = design;
  return {
    runner: design.runner,
    configs: fingerprint(
      design.configs
        .filter(({ live }) => live)
        .map((config) => config.fingerprint)
        .sort(),
    ),
    examples: fingerprint(
      examples.map((row) => row.inputFingerprint + row.expectedFingerprint).sort(),
    ),
    judge: judgeFingerprint(design),
  };
}

/**
 * Covers all that a search for a better level of `factor` rests on. It is stored with the search, and
 * one whose basis differs begins afresh, so what goes into it is part of the store's format. It leaves
 * out imported files, which the search's label has on record.
 */
export function searchBasis(loaded: LoadedDesign, factor: string): string {
  // A history with no scanner stores every plug-in under its base.
  const design = storedWith(new Versions({ aliases: {} }), loaded);
  const metrics = design.metrics.map(({ identity, ...metric }) => ({
    ...metric,
    ...(identity && metricIdentity(withoutDirection(loaded.settings.metrics[metric.name]))),
  }));
  return fingerprint(
    factor,
    fingerprintsOf(design),
    metrics,
    design.examples.map(({ id, split }) => [id, split]),
    loaded.proposer?.base ?? loaded.proposer?.fingerprint,
  );
}

/** Which way one of a design's metrics points. If the design does not say, a rule that sets only a ceiling on it does. */
export function directionOfMetric(
  { settings, analysis, judgeMetric }: StoredDesign,
  metric: string | null,
): "higher" | "lower" {
  const decided = metric === judgeMetric ? analysis.better : undefined;
  const rules =
    metric === judgeMetric ? [] : rulesOf(analysis).filter(({ name }) => name === metric);
  const isCapped = rules.length > 0 && rules.every(({ side }) => side > 0);
  return decided ?? settings.metrics?.[metric ?? ""]?.better ?? (isCapped ? "lower" : "higher");
}

export function outcomeOf({ judgeMetric, people, ranks }: StoredDesign): Outcome {
  if (judgeMetric !== null) return "score";
  return ranks && !people ? "rank" : "pick";
}

/** What stands for all reviewers together, where a judge is named. */
export const PEOPLE = "people";

/** The names that a reviewer cannot take. */
export function judgeNames({ judges, metrics }: StoredDesign): string[] {
  return [...judges, ...metrics].map(({ name }) => name).concat(PEOPLE);
}

/** The design as if this judge, metric or reviewer were its only judge. */
export function asJudgedBy(
  design: StoredDesign,
  name: string,
  reviewers: readonly string[],
): StoredDesign {
  const nobody = { ...design, judges: [], judgeMetric: null, people: null, formerJudge: undefined };
  const ofPicks = forPicks(design.analysis);
  const judge = design.judges.find((candidate) => candidate.name === name);
  if (judge) return { ...nobody, judges: [judge], analysis: ofPicks };
  if (name === PEOPLE || reviewers.includes(name))
    return { ...nobody, people: { reviewer: name === PEOPLE ? null : name }, analysis: ofPicks };
  if (design.metrics.some((metric) => metric.name === name))
    return {
      ...nobody,
      judgeMetric: name,
      analysis: { ...(name === design.judgeMetric ? design.analysis : ofPicks), adjust: [] },
    };
  throw new InputError(
    "unknown-judge",
    `${quote(name)} is no judge, metric or reviewer of this sweep. ${suggest(name, [...judgeNames(design), ...reviewers])}`,
  );
}
