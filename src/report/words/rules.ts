import { formatCount, percent, plural } from "../../core/words.ts";
import type { RuleCheck } from "../../decide/guardrails/check.ts";
import type { Requirement } from "../../decide/result.ts";
import { formatMeasurement } from "./measurements.ts";

export function publishRequirement({
  rule,
  estimate,
  lower,
  upper,
  status,
}: RuleCheck): Requirement {
  const known = (figure: number): number | null => (Number.isFinite(figure) ? figure : null);
  return {
    rule: rule.text,
    estimate: known(estimate),
    lower: known(lower),
    upper: known(upper),
    status,
  };
}

/** Words that can follow a config's name, such as: breaks your rule "no_pii >= 0.97": it is 0.817 over 60 runs. */
export function ruleClause(check: RuleCheck): string {
  const rule = `your rule "${check.rule.text}"`;
  if (check.status === "met") return `keeps ${rule}: ${ruleEvidence(check)}`;
  if (check.status === "unproven")
    return `is not yet shown to keep ${rule}: ${ruleEvidence(check)}`;
  return `${check.isShownBroken ? "breaks" : "seems to break"} ${rule}: ${ruleEvidence(check)}`;
}

function ruleEvidence(check: RuleCheck): string {
  const { rule, measurement, estimate, lower, upper, status, runs, past, unknowns } = check;
  if (runs === 0) return "that was never measured";
  const format = (value: number): string => formatMeasurement(measurement, value);
  const worst = rule.side > 0 ? upper : lower;
  const gaps = unknowns > 0 ? `, and ${plural(unknowns, "more run")} gave no value` : "";
  if (check.isNever) {
    const count = `${formatCount(past)} of ${plural(runs, "run")} went against it`;
    if (status !== "met") return count + gaps;
    const isRate = worst >= 0 && worst <= 1 && measurement.kind !== "cost";
    return isRate
      ? `${count}, so the true share is under ${percentInTenths(Math.abs(worst - rule.limit))}`
      : count;
  }
  const seen = `it was ${format(estimate)} over ${plural(runs, "run")}`;
  if (status === "broken") return seen;
  if (!Number.isFinite(worst))
    return `${seen}${gaps || ", which are too few to set a bound on it"}`;
  const way = rule.side > 0 ? ["at most", "as high as"] : ["at least", "as low as"];
  const isRoundedAway = format(worst) === format(rule.limit);
  const reach = isRoundedAway ? "just past the limit" : `${way[1]} ${format(worst)}`;
  const among =
    check.contenders > 1 ? `, allowing for the ${check.contenders} configs in the running` : "";
  return status === "met"
    ? `${seen}, and really ${way[0]} ${format(worst)}`
    : `${seen}${gaps}, so it could really be ${reach}${among}`;
}

function percentInTenths(share: number): string {
  return share < 0.001 ? percent(0.001) : `${Number((100 * share).toFixed(1))}%`;
}
