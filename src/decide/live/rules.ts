// The user's rules over a log. Each request counts by its weight, and the bounds are those for repeated looks.

import type { Log } from "../../core/log.ts";
import { type RuleCheck, UNMEASURED } from "../guardrails/check.ts";
import { Guardrails } from "../guardrails/guardrails.ts";
import { keeps, rulesOf } from "../guardrails/rule.ts";
import type { AnalysisSettings } from "../settings.ts";
import type { Arm } from "./weighing.ts";

/** Holds a config to a rule over all the traffic, and not only where it had a chance. */
export class LogGuardrails extends Guardrails {
  private readonly arms: ReadonlyMap<string, Arm>;

  /** @param arms One for each config. Without any, no rule can be checked. */
  constructor(data: Log["data"], settings: AnalysisSettings, arms: readonly Arm[]) {
    super(data, settings);
    this.arms = new Map(data.configs.map(({ id }, config) => [id, arms[config]]));
  }

  override of(id: string, contenders = 1): RuleCheck[] {
    const { isPartial = true, unseen = 1, outsized = 0 } = this.arms.get(id) ?? {};
    return super
      .of(id, contenders)
      .map((check) =>
        isPartial
          ? { ...check, ...UNMEASURED }
          : allowingFor(Math.min(1, unseen + outsized), check),
      );
  }
}

/** A config may have been kept from some requests just because it breaks the rule there. Only a rate has a worst case. */
function allowingFor(unseen: number, check: RuleCheck): RuleCheck {
  const { rule, measurement, lower, upper, status, isNever } = check;
  const isRate = measurement.kind !== "cost" && lower >= 0 && upper <= 1;
  if (!isRate || isNever || rule.percentile !== undefined) return check;
  const ends = { lower: (1 - unseen) * lower, upper: upper + unseen * (1 - upper) };
  const isOpen = status === "met" && !keeps(rule, rule.side > 0 ? ends.upper : ends.lower);
  return { ...check, ...ends, status: isOpen ? "unproven" : status };
}

/** One check for each rule, of a policy as if it were one config. */
export function checksOfPolicy(
  data: Log["data"],
  settings: AnalysisSettings,
  { weights }: Arm,
): RuleCheck[] {
  if (rulesOf(settings).length === 0) return [];
  const runs = { ...data.runs, config: new Int32Array(data.runs.config.length) };
  const asOne = { ...data, runs, configs: [{ id: "", levels: {} }], weight: weights };
  return new Guardrails(asOne, settings).of("");
}
