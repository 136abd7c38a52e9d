// Whether to move from the config that is in production. docs/methods.md has the method, under "Switching".

import { isAtMost } from "../core/order.ts";
import { criticalValue } from "./boundary.ts";
import { compareWithBest, type RivalLead } from "./comparisons.ts";
import { boundOn, type Evidence, type Grounds } from "./evidence.ts";
import { changeBetween, Measurements } from "./measurements.ts";
import type { FullDecision } from "./verdicts.ts";

/** Configs are indices into the dataset's. */
export type Switch = Readonly<
  { from: number } & (
    | { answer: "switch"; to: number; because: "better" | "cheaper" | "breaks-rule" }
    /** `to` is the strongest challenger, if there is one. */
    | { answer: "stay" | "open"; to: number | null }
  )
>;

type Verdicts = Omit<FullDecision, "findings" | "withheld"> & { readonly isWithheld: boolean };

/** Whether `to` is shown, at `z`, to cost less than `from`, or to be faster if that is what is preferred. */
type IsCheaper = (from: number, to: number, z: number) => boolean;

/**
 * Undefined if no config is named as the current one, or the data does not have it.
 * @param favourite The best bet, which is preferred wherever there is a choice.
 */
export function switchFrom(
  evidence: Evidence,
  decision: FullDecision,
  favourite?: number,
): Switch | undefined {
  const { data, asRun, settings } = evidence;
  const kind = decision.prefer === "latency" ? "latencyMs" : "cost";
  const isCheaper: IsCheaper = (from, to, z) =>
    changeBetween(
      new Measurements(asRun, settings),
      { kind, name: kind },
      [data.configs[from].id, data.configs[to].id],
      z,
    )?.shown === "better";
  const isWithheld = decision.withheld !== undefined;
  return switchOn(evidence, { ...decision, isWithheld }, isCheaper, favourite);
}

/** The same, for evidence that has its own way to compare costs. */
export function switchOn(
  evidence: Grounds,
  decision: Verdicts,
  isCheaper: IsCheaper,
  favourite?: number,
): Switch | undefined {
  const { data, settings, compared, guardrails } = evidence;
  const idOf = (config: number): string => data.configs[config].id;
  const from = data.configs.findIndex(({ id }) => id === settings.current);
  if (from < 0) return undefined;
  const standing = (compared.find((group) => group.includes(from)) ?? []).filter(
    (config) => decision.verdicts.has(config) && !guardrails.rulingOut(idOf(config)),
  );
  const challengers = [...new Set([decision.deploy, favourite, ...standing])].flatMap((config) =>
    typeof config === "number" && config !== from && standing.includes(config) ? [config] : [],
  );
  const strongest = challengers.find((config) => !guardrails.broken(idOf(config))) ?? null;
  if (decision.deploy === from) return { from, to: strongest, answer: "stay" };

  const reasonFor = reasonsToLeave(from, standing, strongest, evidence, decision, isCheaper);
  for (const to of challengers) {
    const because = !guardrails.unmet(idOf(to), decision.contenders) && reasonFor(to);
    if (because) return { from, to, answer: "switch", because };
  }
  return { from, to: strongest, answer: "open" };
}

/** What is proven of each challenger. The bounds hold for all of them at once, so it does no harm to choose among them. */
function reasonsToLeave(
  from: number,
  standing: readonly number[],
  strongest: number | null,
  evidence: Grounds,
  { verdicts, isWithheld, price }: Verdicts,
  isShownCheaper: IsCheaper,
): (to: number) => "better" | "cheaper" | "breaks-rule" | undefined {
  const { settings, estimates } = evidence;
  if (isWithheld || !estimates.uncertainty) return () => undefined;
  const margin = estimates.scale.toGap(estimates.margin);
  // A config that refuses everything keeps every rule. It is no answer while a far better one may keep them too.
  const isFarBehind = (to: number): boolean =>
    strongest !== null &&
    strongest !== to &&
    boundOn(evidence, strongest, to, -criticalValue(settings)).value > margin;
  if (verdicts.get(from)?.because === "rule-broken")
    return (to) => (isFarBehind(to) ? undefined : "breaks-rule");
  if (!standing.includes(from)) return () => undefined;
  const leads = new Map<number, RivalLead>(
    compareWithBest(
      standing,
      evidence,
      estimates.uncertainty,
    )(from).map((lead) => [lead.rival, lead]),
  );
  const isCheaper = (to: number): boolean =>
    !isAtMost(price(from), price(to)) &&
    isShownCheaper(from, to, criticalValue(settings, leads.size));
  return (to) => {
    const atLeast = leads.get(to)?.atLeast.value ?? Number.NEGATIVE_INFINITY;
    // As for pruning, a config that costs more must be better by more than the margin.
    if (atLeast > (isAtMost(price(to), price(from)) ? 0 : margin)) return "better";
    const isNoWorse = atLeast > -margin || verdicts.get(to)?.because === "close";
    return isNoWorse && isCheaper(to) ? "cheaper" : undefined;
  };
}
