import { getOrInsert } from "../core/maps.ts";
import { onExamples } from "../core/subset.ts";
import type { RuleCheck } from "../decide/guardrails/check.ts";
import { Guardrails } from "../decide/guardrails/guardrails.ts";
import { MIN_EXAMPLES } from "../decide/settings.ts";
import type { Split } from "./split.ts";

/** The user's rules, within each segment and over all the traffic. */
export class SegmentRules {
  private readonly guardrails = new Map<number | undefined, Guardrails>();

  /** @param examples For each segment, those to go by. */
  constructor(
    private readonly split: Split,
    private readonly examples: readonly (readonly number[])[],
  ) {}

  /** One check for each rule: the segment's own if it has the runs for that, and else the one over all the traffic. */
  of(config: number, segment?: number): RuleCheck[] {
    const { data, evidence, logged } = this.split;
    if ((logged?.guardrailsIn() ?? evidence.guardrails).rules.length === 0) return [];
    const [here, overall] = [segment, undefined].map((part) =>
      this.within(part).of(data.configs[config].id),
    );
    return here.map((check, rule) => (isTelling(check, overall[rule]) ? check : overall[rule]));
  }

  /** A config may not serve where it breaks a rule, or was never measured for one. */
  barring(config: number, segment?: number): RuleCheck | undefined {
    return this.of(config, segment).find(({ status, runs }) => status === "broken" || runs === 0);
  }

  /** A rule that a config is not shown to keep, either in this segment or over all the traffic. */
  doubting(config: number, segment?: number): RuleCheck | undefined {
    const overall = this.of(config);
    return this.of(config, segment).find(
      ({ status }, rule) => status !== "met" && overall[rule].status !== "met",
    );
  }

  private within(segment: number | undefined): Guardrails {
    return getOrInsert(this.guardrails, segment, () => {
      const { asRun, segments, evidence, logged } = this.split;
      if (logged) return logged.guardrailsIn(segments[segment ?? -1]?.values);
      const members = this.examples.flatMap((judged, index) =>
        index === (segment ?? index) ? [...judged, ...segments[index].unjudged] : [],
      );
      return new Guardrails(onExamples(asRun, members), evidence.settings);
    });
  }
}

function isTelling(here: RuleCheck, overall: RuleCheck): boolean {
  const { measurement, rule, status, isNever, examples, lower, upper } = here;
  // Cost and latency follow the kind of request closely, so a few runs say more of them than other segments do.
  if (measurement.kind === "cost" || measurement.kind === "latencyMs") return examples > 0;
  if (here.isShownBroken) return true;
  if (examples < MIN_EXAMPLES) return false;
  if (overall.status !== "broken" || status === "broken") return true;
  // A config that breaks a rule overall will keep it in some segment by luck. It must be shown to do better there.
  const isBetter = rule.side > 0 ? upper < overall.estimate : lower > overall.estimate;
  return isBetter || (status === "met" && !isNever);
}
