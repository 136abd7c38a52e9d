// Whether the policy that served a log did better than any one config would have.

import type { Log } from "../../core/log.ts";
import { most } from "../../core/order.ts";
import { twoSidedZ } from "../../stats/distributions.ts";
import type { RuleCheck } from "../guardrails/check.ts";
import type { Interval } from "../result.ts";
import type { AnalysisSettings, Preference } from "../settings.ts";
import { furthest, intervalOn, isThin, limitOn } from "./figure.ts";
import { isShownCheaper, type Priced, priced, seemsCheaper } from "./prices.ts";
import { checksOfPolicy } from "./rules.ts";
import type { Weighing } from "./weighing.ts";

export interface Served {
  readonly arm: Priced;
  /** Its lead over the best single config. `over` is the one that seems best. */
  readonly gain: (Interval & { readonly over: number }) | undefined;
}

export interface PolicyFacts {
  /** The traffic as it was served, and the policy's own choices where the log has those. */
  readonly served: Served;
  readonly own: Served | undefined;
  /**
   * `better` than every config alone, or as good and `cheaper`, or `needless` beside the config to deploy: all proven.
   * Otherwise `ahead` or `behind` by the estimates. Undefined where requests were not routed, or nothing can be compared.
   */
  readonly standing: "better" | "cheaper" | "needless" | "ahead" | "behind" | undefined;
  readonly checks: readonly RuleCheck[];
}

interface Singles {
  readonly settings: AnalysisSettings;
  readonly weighing: Weighing;
  readonly arms: readonly Priced[];
  readonly leader: number | undefined;
  readonly decision: { readonly deploy: number | null; readonly prefer: Preference };
  readonly grounds: { readonly estimates: { readonly margin: number } };
}

/** @param rivals The configs that could be used alone. */
export function judgePolicy(singles: Singles, rivals: readonly number[], z: number): PolicyFacts {
  const { settings, weighing, arms, leader, decision, grounds } = singles;
  const [served, own] = [weighing.served(), weighing.ownChoices()].map((arm) => {
    const withPrices = arm && priced(arm, weighing);
    return withPrices && { arm: withPrices, gain: gainOf(withPrices, rivals, singles, z) };
  }) as [Served, Served | undefined];
  const { arm, gain } = own ?? served;
  if (!gain || !isRouted(weighing.log)) return { served, own, standing: undefined, checks: [] };

  const { deploy, prefer } = decision;
  const { margin } = grounds.estimates;
  const single = arms[deploy ?? leader ?? gain.over];
  const checks = checksOfPolicy(weighing.log.data, settings, arm);
  const isCheaper = seemsCheaper(arm, single, prefer);
  const isAllowed = checks.every(({ status }) => status !== "broken");
  const standing = (): PolicyFacts["standing"] => {
    if (checks.every(({ status }) => status === "met")) {
      if (gain.lower > 0) return "better";
      if (gain.lower > -margin && isShownCheaper(arm, single, prefer, z, weighing))
        return "cheaper";
    }
    const isOutdone =
      checks.some(({ isShownBroken }) => isShownBroken) ||
      limitOn(arm.score, single.score, z).value < (isCheaper ? -margin : margin);
    if (deploy !== null && isOutdone) return "needless";
    return isAllowed && gain.estimate > (isCheaper ? -margin : 0) ? "ahead" : "behind";
  };
  return { served, own, checks, standing: standing() };
}

/**
 * The best config is not known, so the gain is at least the least of the leads over all of them, and that needs no
 * correction. It is at most the lead over any one, and those bounds share the allowance for error.
 */
function gainOf(
  { score }: Priced,
  rivals: readonly number[],
  { arms, settings }: Singles,
  z: number,
): Served["gain"] {
  const scored = rivals.filter((config) => !isThin(arms[config].score));
  // A config that missed some of the traffic seems best only if it does so at its worst there.
  const over = most(scored, (config) =>
    arms[config].isPartial ? furthest(arms[config].score, -1) : arms[config].score.low.mean,
  );
  if (over === undefined || isThin(score) || scored.every((config) => arms[config].isPartial))
    return undefined;
  const shared = twoSidedZ(1 - (1 - settings.confidence) / rivals.length);
  const leads = (at: number): Interval[] =>
    rivals.map((config) => intervalOn(score, arms[config].score, at));
  return {
    over,
    estimate: score.low.mean - arms[over].score.low.mean,
    lower: Math.min(...leads(z).map(({ lower }) => lower)),
    upper: Math.min(...leads(shared).map(({ upper }) => upper)),
  };
}

/** Whether requests differed in their chances, as they do not in a plain A/B test. */
function isRouted({ data, kinds }: Log): boolean {
  const choices = new Set(kinds.map(({ policyChoice }) => policyChoice));
  if (!choices.has(undefined)) return choices.size > 1;
  const usual: number[] = [];
  return data.weight.some((weight, request) => {
    usual[data.runs.config[request]] ??= weight;
    return usual[data.runs.config[request]] !== weight;
  });
}
