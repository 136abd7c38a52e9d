// The policy that served a log is the one to beat.

import { tabulate } from "../../core/column.ts";
import type { Log } from "../../core/log.ts";
import { isAtMost } from "../../core/order.ts";
import { intervalOn } from "../../decide/live/figure.ts";
import { isShownCheaper, priced } from "../../decide/live/prices.ts";
import { checksOfPolicy } from "../../decide/live/rules.ts";
import type { Arm, Weighing } from "../../decide/live/weighing.ts";
import type { AnalysisSettings } from "../../decide/settings.ts";
import { twoSidedZ } from "../../stats/distributions.ts";
import type { Goal } from "../assignment.ts";
import type { Change } from "../result.ts";

/** A config that the policy gives less of a segment than this is only standing in, as in a brief outage. */
const LEAST_SHARE = 0.05;
/** A config is favoured where its weight is under this share of the weight that an even split would give it. */
const FAVOURED = 0.9;

/** Where a log does not name the policy's choices, they are the configs that had more than an even chance. */
function favouredIn({ data }: Log): Float64Array {
  return data.weight.map((weight) => (weight < FAVOURED * data.configs.length ? weight : 0));
}

/** The configs that the policy sends these requests to. In an even split, that is all that served any. */
export function inUseOn(log: Log): number[] {
  const { runs, configs, weight } = log.data;
  const favoured = favouredIn(log);
  const weights = favoured.some(Boolean) ? favoured : weight;
  const amounts = configs.map(() => 0);
  for (const [request, kind] of log.kind.entries()) {
    const { policyChoice } = log.kinds[kind];
    if (policyChoice === undefined) amounts[runs.config[request]] += weights[request];
    else amounts[policyChoice]++;
  }
  const total = amounts.reduce((sum, amount) => sum + amount, 0);
  return amounts.flatMap((amount, config) => (amount > LEAST_SHARE * total ? config : []));
}

/** The draws are left out if they can be, since any policy without them would seem to gain. */
function armInUse(weighing: Weighing): Arm {
  const own = weighing.ownChoices();
  if (own) return own;
  const favoured = favouredIn(weighing.log);
  const arm = favoured.some(Boolean) && weighing.under(favoured, 0);
  return arm && !arm.isPartial ? arm : weighing.served();
}

function armOf(weighing: Weighing, choiceOn: (request: number) => number): Arm {
  const { kind, kinds, data } = weighing.log;
  const weights = tabulate(kind.length, (request) =>
    data.runs.config[request] === choiceOn(request) ? data.weight[request] : 0,
  );
  const unseen = kind.filter(
    (number, request) => kinds[number].candidates?.includes(choiceOn(request)) === false,
  );
  return weighing.under(weights, unseen.length / kind.length);
}

export interface Incumbent {
  readonly weighing: Weighing;
  readonly settings: AnalysisSettings;
  readonly margin: number;
  /** Whether it sends some segment to a config that is retired, or is shown to break a rule there. */
  readonly isBarred: boolean;
}

/** Weighs a new policy against the one in use, on the real requests and with the bounds that `fit` uses. */
export function changeFrom(
  { weighing, settings, margin, isBarred }: Incumbent,
  choiceOn: (request: number) => number,
  goal: Goal,
): Change {
  const [old, next] = [armInUse(weighing), armOf(weighing, choiceOn)].map((arm) =>
    priced(arm, weighing),
  );
  if (next.weights.every((weight, request) => weight === old.weights[request]))
    return { because: "same", lead: { estimate: 0, lower: 0, upper: 0 } };
  const z = twoSidedZ(settings.confidence);
  const lead = intervalOn(next.score, old.score, z);
  if (lead.lower > 0) return { because: "better", lead };
  const isThrifty = goal === "cost" || goal === "latency";
  if (isThrifty && lead.lower > -margin && isShownCheaper(next, old, goal, z, weighing))
    return { because: "cheaper", lead };
  const first = choiceOn(0);
  const isSimpler =
    goal === "quality" &&
    inUseOn(weighing.log).length > 1 &&
    weighing.log.kind.every((_, request) => choiceOn(request) === first);
  if (isSimpler && lead.estimate > 0 && lead.lower > -margin) return { because: "simpler", lead };
  const isUnfit =
    isBarred ||
    (typeof goal === "number" && !isAtMost(old.cost ?? 0, goal)) ||
    checksOfPolicy(weighing.log.data, settings, old).some(({ status }) => status === "broken");
  return { because: isUnfit ? "not-allowed" : null, lead };
}
