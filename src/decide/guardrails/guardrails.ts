// Holds each config to the user's rules. docs/methods.md has the method, under "Guardrails".

import { sampleStandardDeviation } from "simple-statistics";
import type { Dataset } from "../../core/dataset.ts";
import { getOrInsert } from "../../core/maps.ts";
import type { Runs } from "../../core/runs.ts";
import { periodsOf } from "../../core/subset.ts";
import { studentAt } from "../../stats/distributions.ts";
import { criticalValue } from "../boundary.ts";
import { type Measurement, metricIn, metricNames } from "../measurements.ts";
import type { AnalysisSettings } from "../settings.ts";
import { checkRule, type RuleCheck } from "./check.ts";
import { Observer } from "./observe.ts";
import { keeps, measurementIn, type Rule, type RuleSettings, rulesOf } from "./rule.ts";

/**
 * The names of the measurements that a rule already governs, so that no other check need watch them. A ceiling
 * of 1 or more on a metric that is never above 1 governs nothing. Most likely, a percent sign was left out.
 */
export function governedBy(settings: RuleSettings, runs: Runs): string[] {
  return rulesOf(settings).flatMap((rule) => {
    const { name } = measurementIn(rule, metricNames(runs));
    const isSlack =
      rule.side > 0 && keeps(rule, 1) && runs.metrics?.get(name)?.every((value) => !(value > 1));
    return isSlack ? [] : [name];
  });
}

/** The rules of one analysis, over its table of runs. Configs are named by their ids. */
export class Guardrails {
  readonly rules: readonly Rule[];
  private readonly measurements: readonly Measurement[];
  private readonly observers = new Map<Rule, Observer>();
  private readonly found = new Map<string, RuleCheck[]>();
  /** The same rules over each period alone, oldest first. */
  private readonly periods: readonly Guardrails[];

  /** @throws InputError if a rule names nothing that the data has. */
  constructor(
    private readonly data: Dataset,
    private readonly settings: AnalysisSettings,
  ) {
    this.rules = rulesOf(settings);
    this.measurements = this.rules
      .map((rule) => measurementIn(rule, metricNames(data.runs)))
      .map((found) => (found.kind === "metric" ? metricIn(data.runs, found.name) : found));
    const { parts = [] } = (this.rules.length > 0 && periodsOf(data)) || {};
    this.periods = parts.map(
      (part) => new Guardrails(part.data, { ...settings, boundary: "fixed" }),
    );
  }

  /**
   * One check for each rule.
   * @param contenders How many configs could be chosen. The more there are, the likelier it is that one
   * meets a rule by luck, so each needs a stricter bound. It changes only what is `met`.
   */
  of(id: string, contenders = 1): RuleCheck[] {
    if (this.rules.length === 0) return [];
    return getOrInsert(this.found, `${contenders} ${id}`, () => {
      const config = this.data.configs.findIndex((each) => each.id === id);
      return this.rules.map((rule, i) =>
        acrossPeriods(
          this.check(rule, this.measurements[i], config, contenders),
          this.periods.map((period) => period.of(id)[i]).filter(({ runs }) => runs > 0),
          criticalValue(this.settings),
        ),
      );
    });
  }

  /** The first rule that a config is shown to break. */
  rulingOut(id: string): RuleCheck | undefined {
    return this.of(id).find(({ isShownBroken }) => isShownBroken);
  }

  /** The first rule that a config breaks by its estimate. */
  broken(id: string): RuleCheck | undefined {
    return this.of(id).find(({ status }) => status === "broken");
  }

  /** What keeps a config from being deployed: a rule that it breaks, or else the unproven one that is furthest from settled. */
  unmet(id: string, contenders = 1): RuleCheck | undefined {
    const open = this.of(id, contenders).filter(({ status }) => status !== "met");
    return (
      open.find(({ status }) => status === "broken") ??
      open.toSorted((a, b) => b.evidenceNeeded - a.evidenceNeeded || 0).at(0)
    );
  }

  private check(
    rule: Rule,
    measurement: Measurement,
    config: number,
    contenders: number,
  ): RuleCheck {
    const { data, settings, rules } = this;
    const observer = getOrInsert(
      this.observers,
      rule,
      () => new Observer(data, settings, measurement),
    );
    const tests = { contenders, rules: rules.length };
    return { rule, measurement, ...checkRule(rule, observer, config, settings, tests) };
  }
}

/**
 * A check of the average, once it allows for what each period shows alone. The latest must not contradict it,
 * and its bounds must cover how much the periods differ.
 */
function acrossPeriods(check: RuleCheck, periods: readonly RuleCheck[], z: number): RuleCheck {
  if (periods.length < 2) return check;
  const latest = periods[periods.length - 1];
  const { rule, estimate } = check;
  // The latest period breaks the rule, and by more than luck can explain: either outright, or against the average.
  const atBest = rule.side > 0 ? latest.lower : latest.upper;
  const hasSlipped = latest.status === "broken" && rule.side * (atBest - estimate) > 0;
  if ((latest.isShownBroken || hasSlipped) && check.status !== "broken")
    return { ...latest, isShownBroken: false };
  if (check.isNever) return check;
  const error =
    sampleStandardDeviation(periods.map((period) => period.estimate)) / Math.sqrt(periods.length);
  const reach = studentAt(z, periods.length - 1) * error;
  const isOpen = keeps(rule, estimate - reach) !== keeps(rule, estimate + reach);
  if (!isOpen) return latest.status === "met" ? { ...check, isShownBroken: false } : check;
  const [lower, upper] = [
    Math.min(check.lower, estimate - reach),
    Math.max(check.upper, estimate + reach),
  ];
  return {
    ...check,
    lower: check.lower < 0 ? lower : Math.max(0, lower),
    upper,
    status: check.status === "met" ? "unproven" : check.status,
    isShownBroken: false,
    evidenceNeeded: Math.max(check.evidenceNeeded, (reach / (estimate - rule.limit)) ** 2),
  };
}
