import { InputError } from "../core/errors.ts";
import { isAtMost } from "../core/order.ts";
import { listOf, money, quote } from "../core/words.ts";
import type { RuleCheck } from "../decide/guardrails/check.ts";
import type { Partition } from "../decide/segments/segments.ts";
import type { Finding } from "../decide/withholding.ts";
import { segmentName } from "../report/words/findings.ts";
import { ruleClause } from "../report/words/rules.ts";
import type { ConfigTally } from "../stats/tally.ts";
import type { Assigner, Goal } from "./assignment.ts";
import type { Found, Problem } from "./problem.ts";

export interface Unproven {
  readonly id: string;
  /** Absent where it is over all the traffic. */
  readonly segment?: readonly string[];
  readonly check: RuleCheck;
}

/** Refuses a goal or rules that nothing can meet, and says whether every cost is known. */
export function checkFeasible(
  { rivals, data, segments }: Partition,
  assigner: Assigner,
  goal: Goal,
): boolean {
  const { overall } = assigner.all;
  const lacking = (measure: "meanCost" | "medianLatencyMs"): string[] =>
    rivals.flatMap((config) =>
      overall.tallies[config][measure] === null ? [data.configs[config].id] : [],
    );
  const unknown =
    goal === "quality" ? [] : lacking(goal === "latency" ? "medianLatencyMs" : "meanCost");
  if (unknown.length > 0)
    throw new InputError(
      "unknown-cost",
      `The ${goal === "latency" ? "latency" : "cost"} of ${listOf(unknown)} is not recorded. Record it${goal === "latency" ? "" : ", or give it for a file with --costs"}, or route with --prefer quality and no budget.`,
    );
  const stranded = assigner.all.segments.findIndex(
    (estimate) => assigner.eligible(estimate).length === 0,
  );
  if (stranded >= 0) {
    const where =
      segments.length > 1 ? ` in segment ${quote(segmentName(segments[stranded].values))}` : "";
    const check = assigner.rules.barring(rivals[0], stranded);
    const example = check
      ? ` For example, ${data.configs[rivals[0]].id} ${ruleClause(check)}.`
      : "";
    throw new InputError(
      "nothing-within-limits",
      `No config is known to keep your rules${where}.${example} Relax them, or add a config.`,
    );
  }
  const least = typeof goal === "number" ? assigner.efficient()[0].cost : 0;
  if (typeof goal === "number" && !isAtMost(least, goal))
    throw new InputError(
      "budget-too-low",
      `The cheapest mix costs ${money(least)} a request. Raise --max-mean-cost above that.`,
    );
  return lacking("meanCost").length === 0;
}

/** A policy is a best bet: it serves no config that breaks a rule, and says which rules are not proven where it serves one. */
export function unprovenIn(
  { split, assigner, single }: Problem,
  { routed, choices }: Found,
): Unproven[] {
  const open = (config: number, index?: number): Unproven[] =>
    assigner.rules
      .of(config, index)
      .filter(({ status }) => status === "unproven")
      .map((check) => ({
        id: split.data.configs[config].id,
        segment: index === undefined ? undefined : split.segments[index].values,
        check,
      }));
  if (!routed) return open(single);
  return split.segments.flatMap(({ examples }, index) =>
    [...new Set(examples.map((example) => choices[example]))].flatMap((config) =>
      open(config, split.by.length > 0 ? index : undefined),
    ),
  );
}

/** The best config, if the policy leaves it out only because it is not yet shown to keep a rule. */
export function passedOverIn(
  { split, assigner }: Problem,
  { choices }: Found,
): Unproven | undefined {
  const best = split.rivals.find((config) => !assigner.rules.barring(config));
  if (best === undefined || assigner.eligible(assigner.all.overall).includes(best))
    return undefined;
  const check = assigner.rules.doubting(best);
  return check && !choices.includes(best) ? { id: split.data.configs[best].id, check } : undefined;
}

/** Where the policy rests on other segments' figures, or on none. */
export function* aboutGapsInPolicy(
  { segments }: Partition,
  assigner: Assigner,
  served: readonly number[],
): Generator<Finding> {
  const { all } = assigner;
  const where = (
    holds: (here: ConfigTally, overall: ConfigTally) => boolean,
  ): (readonly string[])[] =>
    segments.flatMap(({ values }, index) =>
      holds(all.segments[index].tallies[served[index]], all.overall.tallies[served[index]])
        ? [values]
        : [],
    );
  const unobserved = where(({ shown }) => shown === 0);
  if (unobserved.length > 0) yield { code: "not-observed", segments: unobserved };
  const unpriced = where(
    (here, overall) => here.shown > 0 && here.meanCost === null && overall.meanCost !== null,
  );
  if (unpriced.length > 0) yield { code: "cost-borrowed", segments: unpriced };
  if (assigner.eligible(all.overall).length === 0) yield { code: "default-outside-limits" };
}

/** A field with a new value on every request cannot be routed by. */
export function* aboutLoneExamples({ segments }: Partition): Generator<Finding> {
  const lone = segments.filter(({ examples }) => examples.length === 1).length;
  if (2 * lone < segments.reduce((sum, { examples }) => sum + examples.length, 0)) return;
  yield { code: "lone-examples", examples: lone };
}
