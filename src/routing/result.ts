import type { Warning } from "../core/errors.ts";
import type {
  Interval,
  Requirement,
  ScaleFields,
  Segments,
  Summary,
  Unsettled,
} from "../decide/result.ts";
import type { Preference } from "../decide/settings.ts";
import type { Policy } from "./policy.ts";

export interface CurvePoint extends Pick<Routing, "gain" | "scoreGain"> {
  readonly meanCost: number;
  /** The `maxMeanCost` that buys it. */
  readonly budget: number;
  readonly isPolicy: boolean;
  /** With `text` or a budget: its quality less the cheapest config's, in the score's units by score, and else in utility. */
  readonly lead?: number;
}

/** A new policy beside the one that served a log. */
export interface Change {
  /**
   * Why it may replace that one: it makes the `same` choices, or is proven `better`, or is proven as good and is
   * `cheaper` or `simpler` (one config in place of several), or the old one is `not-allowed` by a rule, the budget or
   * `retired`. Null if it may not, and `route` then throws.
   */
  readonly because: "same" | "better" | "cheaper" | "simpler" | "not-allowed" | null;
  /** In the score's units. Positive is better. */
  readonly lead: Interval;
}

/** What `route` returns, and prints with `--json`. */
export interface Routing extends Summary, ScaleFields, Pick<Unsettled, "dependsOn"> {
  readonly nextStep: NonNullable<Unsettled["nextStep"]>;
  readonly schemaVersion: 1;
  /** Why routing could not be weighed, if the evidence is unfit for that. */
  readonly withheld: string | null;
  /** False when the policy is the single config. */
  readonly routed: boolean;
  readonly goal: Preference | "budget";
  readonly maxMeanCost: number | null;
  /** The one config that the same goal would choose for all the traffic. */
  readonly single: { readonly id: string; readonly meanCost: number | null };
  /** The policy's, in dollars a request. */
  readonly meanCost: number | null;
  /**
   * What routing gains over the single config on held-out examples, whether or not the policy
   * routes: in utility (by wins only), in dollars a request and, under `prefer: latency`, in mean milliseconds.
   * With `text` or a budget, the gain is over the best random mix of configs that costs no more.
   */
  readonly gain: Interval | null;
  /** By score only: the gain in the score's units. Positive is better, whichever way the score points. */
  readonly scoreGain: Interval | null;
  /** What routing gains over the single config, or loses, on the scale of `scoreGain` or else of `gain`. */
  readonly overSingle: Interval | null;
  /** Null unless it was learnt from a log. */
  readonly change: Change | null;
  readonly saving: Interval | null;
  readonly timeSaving: Interval | null;
  /** The held-out gain of the best mix at each mean cost, cheapest first. */
  readonly curve: readonly CurvePoint[];
  /** With `text` or a budget: the configs that the best random mixes are made of, cheapest first, on the scale of the curve's `lead`. */
  readonly mixing: readonly {
    readonly id: string;
    readonly meanCost: number;
    readonly lead: number;
  }[];
  /** What it was learnt from: so many examples, or so many requests of a log. `score` names the score, if there is one. */
  readonly basis: {
    readonly examples: number;
    readonly isLog: boolean;
    readonly score: string | null;
  };
  /** With `text` only. */
  readonly text?: {
    readonly field: string;
    readonly mixing: Routing["mixing"];
    /** Where the held-out requests go, with a few of each config's. Empty if the policy does not route. */
    readonly traffic: readonly {
      readonly id: string;
      readonly share: number;
      readonly samples: readonly { readonly example: string; readonly text: string }[];
    }[];
  };
  /** The rules that are not proven of a config where the policy serves it. `segment` is null for all the traffic. */
  readonly unproven: readonly (Requirement & {
    readonly id: string;
    readonly segment: readonly string[] | null;
  })[];
  readonly segments: Segments;
  readonly policy: Policy;
  readonly warnings: readonly Warning[];
}
