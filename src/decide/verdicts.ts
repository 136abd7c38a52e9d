import { isAtMost, most } from "../core/order.ts";
import { criticalValue, evidenceToFit } from "./boundary.ts";
import { compareWithBest, type RivalLead } from "./comparisons.ts";
import type { Bound } from "./estimators/estimator.ts";
import { boundOn, type Grounds } from "./evidence.ts";
import type { RuleCheck } from "./guardrails/check.ts";
import { LEAST_CHANGE } from "./measurements.ts";
import { examplesLacking, type Preference } from "./settings.ts";
import type { Finding } from "./withholding.ts";

/** A config's verdict, with the facts behind it. */
export type ConfigVerdict =
  | { readonly verdict: "prune"; readonly because: "rule-broken"; readonly check: RuleCheck }
  | { readonly verdict: "prune"; readonly because: "far-behind" | "behind"; readonly by: RivalLead }
  | {
      readonly verdict: "deploy" | "reserve";
      readonly because: "close";
      /** A rival that is shown to be better, though by less than the margin. */
      readonly trails: RivalLead | undefined;
    }
  | {
      readonly verdict: "test-next";
      readonly because: "open";
      /** The rival that it has cleared least. */
      readonly threat: RivalLead;
      /** How many times the evidence so far would settle it, if the estimates held. */
      readonly evidenceNeeded: number;
      /** Whether it would be within the margin, but for the guard against what has not been seen. */
      readonly onlyGuarded: boolean;
    }
  /** Its estimate breaks a rule, or else it is within the margin and has yet to prove one. */
  | { readonly verdict: "test-next"; readonly because: "rule-open"; readonly check: RuleCheck }
  | { readonly verdict: "test-next"; readonly because: "withheld" | "apart" | "thin" };

/** The verdicts on all the configs, with the facts behind them. A result's `Decision` sums it up. */
export interface FullDecision {
  readonly verdicts: ReadonlyMap<number, ConfigVerdict>;
  readonly prefer: Preference;
  /** What `prefer` weighs: a config's cost or latency, or else 0. */
  readonly price: (config: number) => number;
  readonly deploy: number | null;
  /** How many configs could be chosen, which is what `Guardrails` must allow for. */
  readonly contenders: number;
  /** The best config that breaks no rule, in each group that has one. */
  readonly leaders: readonly number[];
  /** The leader's least cleared rival, when there is one group. */
  readonly leaderThreat: RivalLead | undefined;
  readonly findings: readonly Finding[];
  /** Why nothing may be deployed or pruned, if so. */
  readonly withheld: Finding | undefined;
}

/** @param isWithheld Whether the evidence is unfit to deploy or prune on. */
export function decideVerdicts(
  evidence: Grounds,
  isWithheld: boolean,
): Omit<FullDecision, "findings" | "withheld"> {
  const { data, settings, estimates, compared, retired, guardrails } = evidence;
  const tallies = evidence.counts.configs;
  const uncertainty = isWithheld ? null : estimates.uncertainty;
  const competing = compared.map((group) => group.filter((config) => !retired.has(config)));
  const verdicts = new Map<number, ConfigVerdict>();
  const idOf = (config: number): string => data.configs[config].id;
  // A config that only seems to break a rule is still a rival, since it may yet turn out to keep it.
  const groups = competing
    .map((group) => group.filter((config) => !guardrails.rulingOut(idOf(config))))
    .filter((group) => group.length > 0);
  const { prefer, price } = pricing(groups.flat(), tallies, settings.prefer);
  const leaders = groups.flatMap(
    (group) => group.find((config) => !guardrails.broken(idOf(config))) ?? [],
  );
  const contenders = countContenders(evidence, groups);
  const unmet = (config: number): RuleCheck | undefined =>
    guardrails.unmet(idOf(config), contenders);
  const common = { verdicts, prefer, price, leaders, contenders };

  for (const config of competing.flat()) {
    const check = guardrails.rulingOut(idOf(config));
    if (!uncertainty) verdicts.set(config, { verdict: "test-next", because: "withheld" });
    else if (check) verdicts.set(config, { verdict: "prune", because: "rule-broken", check });
  }
  if (!uncertainty) return { ...common, deploy: null, leaderThreat: undefined };

  const margin = estimates.scale.toGap(estimates.margin);
  const close: number[] = [];
  let leaderThreat: RivalLead | undefined;
  const isThin = (config: number): boolean => examplesLacking(tallies[config]) > 0;
  for (const group of groups) {
    const compare = compareWithBest(group, evidence, uncertainty);
    for (const config of group) {
      const comparisons = compare(config);
      // A rival that is no costlier need only be better; a costlier one, better by the margin.
      const bar = ({ rival }: RivalLead): number =>
        isAtMost(price(rival), price(config)) ? 0 : margin;
      const check = unmet(config);
      // A rival that may break a rule can hold up a deploy, but is no reason to prune.
      const grounds = comparisons.filter(({ rival }) => !unmet(rival));
      let verdict: ConfigVerdict = isThin(config)
        ? { verdict: "test-next", because: "thin" }
        : weigh(comparisons, grounds, margin, bar);
      if (verdict.verdict === "reserve" && groups.length > 1) {
        verdict = { verdict: "test-next", because: "apart" };
      } else if (
        check &&
        (verdict.because === "close" || (verdict.because === "open" && check.status === "broken"))
      ) {
        verdict = { verdict: "test-next", because: "rule-open", check };
      }
      if (verdict.verdict === "reserve") close.push(config);
      if (groups.length === 1 && config === leaders[0])
        leaderThreat = most(comparisons, (c) => c.atMost.value);
      verdicts.set(config, verdict);
    }
  }

  const cheapest = Math.min(...close.map(price));
  // Changing what is in production has a cost of its own, so it takes more than a slight saving.
  const isKept = (config: number): boolean =>
    idOf(config) === settings.current && !isNotablyCheaper(cheapest, price(config), prefer);
  const deploy =
    close.find(isKept) ?? close.find((config) => isAtMost(price(config), cheapest)) ?? null;
  const chosen = deploy === null ? undefined : verdicts.get(deploy);
  if (deploy !== null && chosen?.because === "close")
    verdicts.set(deploy, { ...chosen, verdict: "deploy" });
  return { ...common, deploy, leaderThreat };
}

export function isNotablyCheaper(price: number, than: number, prefer: Preference): boolean {
  return price < (1 - LEAST_CHANGE[prefer === "latency" ? "latencyMs" : "cost"]) * than;
}

/** The configs that are not shown to be far behind the best one or, if we may switch, the current one. */
function countContenders(evidence: Grounds, groups: readonly (readonly number[])[]): number {
  const { data, settings, estimates, guardrails } = evidence;
  if (guardrails.rules.length === 0) return 1;
  const [z, margin] = [criticalValue(settings), estimates.scale.toGap(estimates.margin)];
  const near = groups.flatMap((group) => {
    const anchor = group.find(
      (config) => data.configs[config].id === (settings.current ?? data.configs[group[0]].id),
    );
    if (anchor === undefined || !estimates.uncertainty) return group;
    return group.filter(
      (config) => config === anchor || boundOn(evidence, anchor, config, -z).value <= margin,
    );
  });
  return Math.max(1, near.length);
}

/**
 * What a config's comparisons show, taking it alone.
 * @param grounds Those that it may be pruned on, if it is behind by more than their `bar`.
 */
function weigh(
  comparisons: readonly RivalLead[],
  grounds: readonly RivalLead[],
  margin: number,
  bar: (comparison: RivalLead) => number,
): ConfigVerdict {
  const threat = most(comparisons, (c) => c.atMost.value);
  if (!threat || threat.atMost.value < margin) {
    const trails = most(
      comparisons.filter((c) => c.atLeast.value > 0),
      (c) => c.atLeast.value,
    );
    return { verdict: "reserve", because: "close", trails };
  }
  const by = most(
    grounds.filter((c) => c.atLeast.value > bar(c)),
    (c) => c.atLeast.value,
  );
  if (by)
    return { verdict: "prune", because: by.atLeast.value > margin ? "far-behind" : "behind", by };

  const growth = (bound: Bound, excess: number): number =>
    evidenceToFit(bound, bound.halfWidth - excess);
  const toClear = Math.max(...comparisons.map((c) => growth(c.atMost, c.atMost.value - margin)));
  const toPrune = Math.min(...grounds.map((c) => growth(c.atLeast, bar(c) - c.atLeast.value)));
  return {
    verdict: "test-next",
    because: "open",
    threat,
    evidenceNeeded: Math.min(toClear, toPrune),
    onlyGuarded: comparisons.every(({ atMost }) => atMost.value - atMost.guard < margin),
  };
}

/** What "costlier" means. Under quality, or when a rival's measurement is unknown, nothing is costlier. */
function pricing(
  rivals: readonly number[],
  tallies: Grounds["counts"]["configs"],
  asked: Preference = "cost",
): { prefer: Preference; price: (config: number) => number } {
  const measurement = asked === "latency" ? "latencyMs" : "cost";
  const known =
    rivals.length > 0 && rivals.every((config) => tallies[config][measurement] !== null);
  if (asked === "quality" || !known) return { prefer: "quality", price: () => 0 };
  return { prefer: asked, price: (config) => tallies[config][measurement] ?? 0 };
}
