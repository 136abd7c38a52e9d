// The JSON that `run`, `fit` and `report` publish. report/publish.ts fills it in, from an `Analysis`.

import type { Warning } from "../core/errors.ts";
import type { Agreement } from "../stats/bias/agreement.ts";
import type { JudgeBias } from "../stats/bias/bias.ts";
import type { PickModel } from "../stats/settings.ts";
import type { Change, Measurement } from "./measurements.ts";
import type { Preference } from "./settings.ts";

export type Verdict = "deploy" | "reserve" | "prune" | "test-next";

export interface Interval {
  readonly estimate: number;
  readonly lower: number;
  readonly upper: number;
}

export interface QualityFields {
  /** Log-odds scale, with mean zero among configs that were compared with each other. */
  readonly utility: number | null;
  /** The standard error of `utility`. */
  readonly se: number | null;
  /** The lower end of the interval of `utility`. */
  readonly lower: number | null;
  /** The upper end of the interval of `utility`. */
  readonly upper: number | null;
  /**
   * By score only, as are the other fields whose names start with it. Its mean in the score's own units, with each
   * example's own level removed, and with failed runs at the bad end of the range.
   */
  readonly score: number | null;
  /** The lower end of the interval of `score`. Two configs' intervals can overlap though one is proven better. */
  readonly scoreLower: number | null;
  /** The upper end of the interval of `score`. */
  readonly scoreUpper: number | null;
  /** How much better its score is than the average config's. Positive is better, whichever way the score points. */
  readonly scoreLead: number | null;
  /** The standard error of `scoreLead`. */
  readonly scoreSe: number | null;
  /** The lower end of the interval of `scoreLead`. */
  readonly scoreLeadLower: number | null;
  /** The upper end of the interval of `scoreLead`. */
  readonly scoreLeadUpper: number | null;
}

/** How one config did against another in the sets that showed both and revealed their order. No model is fitted. */
export interface DirectMeetings {
  readonly count: number;
  /** A tie counts as half a win. */
  readonly winRate: number;
}

/** How one config stands against one rule. The figures are in the units of what the rule is about. */
export interface Requirement {
  readonly rule: string;
  /** Null if it was never measured. */
  readonly estimate: number | null;
  /** One-sided bounds at the confidence. Null where there are too few runs to give one. */
  readonly lower: number | null;
  readonly upper: number | null;
  /** `met`: the bound clears the limit. `broken`: the estimate is on the wrong side of it. `unproven`: neither. */
  readonly status: "met" | "unproven" | "broken";
}

/** One config. Whatever cannot be estimated, or was not recorded, is null. */
export interface ConfigResult extends QualityFields {
  readonly id: string;
  readonly levels: Readonly<Record<string, string>>;
  /** Its lead over the recommended config, or else the leader, with an interval: in the score's units by score, and else in net preference. Positive is better. */
  readonly lead: Interval | null;
  /** By wins only: its direct meetings with the config that `lead` is over. */
  readonly meetings: DirectMeetings | null;
  /** These hold for all configs at once. */
  readonly rankLower: number | null;
  readonly rankUpper: number | null;
  readonly pBest: number | null;
  /** The sets that it was in, and the different examples that they were on. */
  readonly shown: number;
  readonly examples: number;
  readonly best: number;
  readonly worst: number;
  readonly meanScore: number | null;
  readonly meanCost: number | null;
  readonly medianLatencyMs: number | null;
  /** The same two, adjusted for the sizes of the examples that it drew. Configs are compared by these. */
  readonly cost: number | null;
  readonly latencyMs: number | null;
  readonly errorRate: number | null;
  /** The share of its runs for which the grader, the judge or a provider failed. They are left out. */
  readonly unmeasuredRate: number | null;
  /** Shares of its outputs, where the source has them. */
  readonly emptyRate: number | null;
  readonly refusalRate: number | null;
  readonly cutOffRate: number | null;
  /** Null for a retired config, and for one with nothing to be compared with. */
  readonly verdict: Verdict | null;
  readonly reason: string;
  /** For `test-next`: about how many more examples would settle it, if the estimates hold. */
  readonly moreExamples: number | null;
  /** One for each rule, if there are any. */
  readonly requirements?: readonly Requirement[];
  /** With repeats of pass or fail scores: pass^1 to pass^k, the chances that so many runs of one example all pass. */
  readonly passHatK?: readonly number[];
  /** For a sweep or another tool's results: the mean of each metric. */
  readonly metrics?: Readonly<Record<string, number | null>>;
}

export interface EffectResult {
  readonly levels: Readonly<Record<string, string>>;
  /** By wins only: the effect in log-odds. */
  readonly estimate: number | null;
  readonly se: number | null;
  /** By score only: what it adds to the score, so that a negative effect is good if lower is better. */
  readonly score: number | null;
  readonly scoreSe: number | null;
  /** Plain averages over the runs at these levels: the score, and how often they came first. */
  readonly meanScore: number | null;
  readonly winRate: number | null;
}

export interface TermResult {
  /** Factor names joined by ":". */
  readonly term: string;
  readonly factors: readonly string[];
  readonly df: number;
  readonly pValue: number | null;
  /** After Holm's correction over all terms, and at its largest over the readings of the data. */
  readonly adjustedPValue: number | null;
  /** Whether the adjusted p-value is below one minus the confidence. */
  readonly significant: boolean;
  readonly summary: string;
  /** Sum-to-zero effects, one for each level or cell. */
  readonly effects: readonly EffectResult[];
  /** For a numeric factor only: the value of each of `effects`, which are in rising order of these. */
  readonly values?: readonly number[];
  /** For a numeric factor with three levels or more. */
  readonly trend?: Trend;
}

/** What is shown of how quality moves as a numeric factor rises. Quality rises as a score falls, if lower is better. */
export interface Trend {
  readonly shape: "rises" | "falls" | "levels-off" | "peaks" | "dips" | "unclear";
  /** The levels from the lowest to the highest that may be the peak or the dip, or the one at which it levels off. */
  readonly at: readonly string[];
  /** Where it levels off: the most that a higher level may add, in the score's units by score, and else in net preference. */
  readonly mostGain: number | null;
}

/** What the factorial fit expects of a config that was not run. No verdict covers it. */
export interface Prediction {
  readonly id: string;
  readonly levels: Readonly<Record<string, string>>;
  /** By wins only. */
  readonly utility: number | null;
  readonly se: number | null;
  /** By score only: its mean score. */
  readonly score: number | null;
  readonly scoreSe: number | null;
}

/** Percentiles over one config's runs. */
export type Percentiles = { readonly id: string } & Readonly<
  Record<"p5" | "p25" | "p50" | "p75" | "p95", number>
>;

/** Losses are against the best config: in the score's units by score, and else in net preference. */
export interface Recommended {
  readonly id: string;
  /** The posterior mean, which rests on a model of how configs differ. */
  readonly expectedLoss: number;
  /** A bound at the confidence, which does not. It is the whole scale while some config has too few examples. */
  readonly worstLoss: number;
}

export interface NextStep {
  readonly kind:
    | "ship"
    | "complete"
    | "more-judging"
    | "more-repeats"
    | "more-examples"
    | "review"
    | "fix";
  /** True only with a deploy verdict. `ship` without it is advice to stop testing, and no proof. */
  readonly proven: boolean;
  /** How many more runs for `complete`, and else examples, runs of each example, judgments of each run, or sets to review. */
  readonly amount: number;
  /** In dollars. */
  readonly cost: number | null;
  /** What to do, in words that lead up to the command. */
  readonly advice: string;
  readonly command: string;
  /** Where the answer depends on something: the other way to settle that. */
  readonly alternative?: string;
}

/** Something that the data does not settle, and on which the answer depends. */
export interface DependsOn {
  readonly about:
    | "failures"
    | "position"
    | "raters"
    | "periods"
    | "drift"
    | "column"
    | "direction"
    | "length"
    | "repeats"
    | "model";
  /** In words that can follow "It depends on". */
  readonly subject: string;
  /** Whether there is no answer until it is settled. Otherwise it only holds some verdicts back. */
  readonly withholds: boolean;
  /** What each reading would conclude by itself, in words, and the config that it would deploy. */
  readonly answers: readonly {
    readonly reading: string;
    readonly conclusion: string;
    readonly deploy: string | null;
  }[];
  /** The failures of unknown cause, by their message, with the commonest first. `examples` has the first few. */
  readonly errors: readonly {
    readonly message: string;
    readonly runs: number;
    readonly configs: readonly string[];
    readonly examples: readonly string[];
  }[];
}

/** Of a gate, routing or a search. */
export interface Unsettled {
  readonly dependsOn: DependsOn | null;
  /** With `dependsOn` only: how to settle it. */
  readonly nextStep?: Pick<NextStep, "advice" | "command" | "alternative">;
}

/** How much evidence there is. */
export interface Sample {
  /** How many independent examples it is worth. A cluster counts as one, and uneven weights count for less. */
  readonly examples: number;
  /** The plain count of the examples. */
  readonly allExamples: number;
  /** Null where each example stands alone. */
  readonly clusters: number | null;
}

/** What each rater's own judgments say. */
export interface Raters {
  readonly column: string;
  readonly count: number;
  /** The first two configs over all the raters. */
  readonly leader: string;
  readonly rival: string;
  /** The 20 busiest, each with its own best config, and the lead that it gives `leader` over `rival`. */
  readonly list: readonly {
    readonly name: string;
    readonly judgments: number;
    readonly leader: string | null;
    readonly lead: Interval | null;
  }[];
}

export interface Summary {
  /** The conclusion in a few sentences: the headline, and then the explanation. */
  readonly summary: string;
  readonly headline: string;
  /** It may be empty. */
  readonly explanation: string;
}

/** Which configs were chosen, and which are left. */
export interface Choice {
  readonly deploy: string | null;
  /** The best bet if one must decide today, which is no verdict. Null if the evidence has a fault. */
  readonly recommend: Recommended | null;
  /** Choices that cost less than that, or are faster under `prefer: latency`, with the share that they save. */
  readonly alternatives: readonly {
    readonly id: string;
    readonly saving: number;
    readonly expectedLoss: number;
  }[];
  readonly leader: string | null;
  readonly reserve: readonly string[];
  readonly prune: readonly string[];
  /** Most useful first. */
  readonly testNext: readonly string[];
  /** Undecided configs that cost less than the choice, with the share of its cost they save. */
  readonly cheaper: readonly { readonly id: string; readonly saving: number }[];
  /** Where a simple ranking would have chosen another config. */
  readonly naive: readonly { readonly by: "meanScore" | "winRate"; readonly id: string }[];
}

/** Whether to move from the config that is in production, and what that would gain and lose. */
export interface ConfigChange {
  readonly from: string;
  /** The config to switch to, or else the strongest challenger. Null if there is none. */
  readonly to: string | null;
  /**
   * `switch`: `to` keeps every rule, and is proven better, or as good and cheaper, or else `from` breaks a rule.
   * `stay`: `from` has the deploy verdict. `open`: neither yet.
   */
  readonly answer: "switch" | "stay" | "open";
  /** The lead of `to` over `from`, as for a config's `lead`. */
  readonly quality: Interval | null;
  /** The mean cost in dollars, and the median latency in milliseconds. `estimate` is `to` less `from`. */
  readonly cost: Readonly<Record<"estimate" | "from" | "to", number>> | null;
  readonly latency: Readonly<Record<"estimate" | "from" | "to", number>> | null;
  /** Each of the other measurements, with `from` as the baseline. */
  readonly changes: readonly Change[];
}

/** A measurement on which the chosen config, `id`, is clearly worse than a rival. */
export interface Drawback extends Measurement {
  readonly id: string;
  readonly value: number;
  readonly rival: string;
  readonly rivalValue: number;
}

/** One measurement of each config's own runs, with its interval. */
export interface Measure extends Measurement {
  /** 0.95 for latency. Null for the rest, which are means. */
  readonly percentile: number | null;
  /** The runs that it was taken from, and those that should have had a value and did not. */
  readonly runs: number;
  readonly unknown: number;
  readonly configs: readonly ({ readonly id: string; readonly estimate: number } & Pick<
    Requirement,
    "lower" | "upper"
  >)[];
}

/** What people's votes say of the judge's choice. */
export interface JudgeCheck {
  /**
   * `confirmed`: they show it within the margin of every rival. `overruled`: they show it worse than one by more
   * than the margin, or deploy another and prune it. `open`: neither yet. `unchecked`: there are no votes.
   */
  readonly status: "unchecked" | "open" | "confirmed" | "overruled";
  /** The config that the judge deploys, or else its best bet. */
  readonly choice: string | null;
  readonly votes: number;
  /** About how many more directed votes people's verdict will take. Null while that cannot be told. */
  readonly votesLeft: number | null;
  /** People's leader. */
  readonly against: string | null;
  /** For each other config: its lead over that one by the judge, less its lead by people, in net preference. */
  readonly flattery: readonly (Interval & { readonly id: string })[];
}

/** What quality is measured in. */
export interface Units {
  /** Whether verdicts rest on mean scores, or on who beat whom. */
  readonly by: "score" | "wins";
  /** By score only: the lowest and highest score, and whether all scores are 0 or 1. */
  readonly scoreRange: readonly number[] | null;
  readonly passFail: boolean | null;
}

export interface ScaleFields extends Units {
  /** Which way the score points. Null if there is none, or if nobody has said. */
  readonly better: "higher" | "lower" | null;
  /** In net preference. */
  readonly margin: number;
  /** By score only: the margin in the score's units. */
  readonly scoreMargin: number | null;
  readonly confidence: number;
}

export interface Decision extends Summary, Choice, ScaleFields {
  /** Why there is no deploy or prune, if the evidence is unfit for one. */
  readonly withheld: string | null;
  /** Null where every defensible reading of the data gives the same verdicts. */
  readonly dependsOn: DependsOn | null;
  readonly prefer: Preference;
  readonly boundary: "fixed" | "sequential";
  readonly nextStep: NextStep;
  /** With `current` only. */
  readonly change?: ConfigChange;
  /** Where the config that is advised is clearly worse than a rival, on a metric that has no rule. */
  readonly drawbacks: readonly Drawback[];
  /** Whose judgments the verdicts, and all the estimates, come from. */
  readonly basis: "judge" | "people";
  readonly check: JudgeCheck;
  /** The most by which the leader could trail the best config, in net preference. */
  readonly leaderRisk: number | null;
  /** By score only: the same in the score's units. */
  readonly leaderScoreRisk: number | null;
}

/** Something that some of a config's lost sets have in common. A set can have several. */
export interface Pattern {
  /** `error`: its run failed. `metric`: it scored below a rival. `reasons`: a model's reading of the judge's. */
  readonly source: "error" | "metric" | "reasons" | "unexplained";
  readonly label: string;
  readonly modelLabelled: boolean;
  readonly count: number;
  /** The sets that were looked at: all that it lost or, for `reasons`, a sample. */
  readonly of: number;
  /** The ids of a few. */
  readonly examples: readonly string[];
}

export interface Losses {
  readonly config: string;
  /** The sets in which it failed or came last. */
  readonly lost: number;
  /** Commonest first. */
  readonly patterns: readonly Pattern[];
}

export interface SegmentResult {
  /** Of the fields in `by`, as text. A missing one is "". */
  readonly values: readonly string[];
  readonly examples: number;
  readonly share: number;
  readonly leader: string;
  /** Whether its own examples show a config to beat the overall leader, allowing for all the segments. */
  readonly differs: boolean;
  readonly summary: string;
  /**
   * From its own examples alone: the lead of the best other config here over the overall leader, with
   * an interval at the confidence. It is in the score's units by score, and else a net preference.
   */
  readonly gap: (Interval & { readonly rival: string }) | null;
  /** Best first, with utilities by wins and scores by score. They are shrunk towards the overall ones, and null for a config not observed here. */
  readonly configs: readonly Pick<
    ConfigResult,
    "id" | "utility" | "se" | "score" | "shown" | "meanCost" | "medianLatencyMs" | "errorRate"
  >[];
}

export interface Segments {
  readonly by: readonly string[];
  readonly summary: string;
  /** By wins only: the estimated SD of a segment's utilities about the overall ones. */
  readonly spread: number | null;
  /** Largest first. */
  readonly list: readonly SegmentResult[];
}

/** How the requests of a log would score under a policy. Costs are in dollars a request, and latencies are medians. */
export interface PolicyValue {
  /** In the score's own units. Null with too few scores. */
  readonly mean: Interval | null;
  /**
   * Its lead over the best single config, allowing for not knowing which that is. `over` is the one that seems best.
   * Positive is better. Null where no config can be estimated over all the traffic.
   */
  readonly gain: (Interval & { readonly over: string }) | null;
  readonly cost: number | null;
  readonly latencyMs: number | null;
}

/** What a log of live traffic adds. `mean` and `gain` are of the requests as they were served, draws and all. */
export interface Live extends PolicyValue {
  readonly requests: number;
  /** The requests that have a score. */
  readonly scored: number;
  /** The column whose requests are counted together, if there is one. */
  readonly cluster: string | null;
  /** Of the policy's own choices, with no holdout and no exploration. Null unless the log has the router's record. */
  readonly own: PolicyValue | null;
  /**
   * What to do with the policy, going by `own` if there is one: `keep` it, or `replace` it with one config.
   * Null where the requests were not routed, as in an A/B test, or where there is no answer.
   */
  readonly advice: "keep" | "replace" | null;
  /** Whether that advice is proven, and is no mere best bet. */
  readonly proven: boolean;
  /** The policy's own standing against each rule. */
  readonly requirements: readonly Requirement[];
  /** In the order of the result's `configs`. */
  readonly configs: readonly {
    readonly id: string;
    /** The share of the traffic on which it had no chance. Past 1%, it has no `score`. Null with no probabilities. */
    readonly unseen: number | null;
    /** The share of the traffic on which it would have got a score. */
    readonly feedback: number | null;
  }[];
}

/** What `run` and `fit` return, and print with `--json`. */
export interface Result {
  readonly schemaVersion: 1;
  readonly fit: {
    /** The plain count of the examples, and of their clusters if they do not each stand alone. */
    readonly allExamples: number;
    readonly clusters: number | null;
    readonly model: PickModel | "bradley-terry" | "scores";
    readonly converged: boolean;
    readonly iterations: number;
    readonly logLikelihood: number;
    readonly judgments: number;
    /** How many independent examples the data is worth. A cluster counts as one, and uneven weights count for less. */
    readonly examples: number;
    /** The share of compared pairs that are not known ties. */
    readonly decisiveShare: number;
    /** Of people's judgments in a sweep: their picks, and the sets of identical outputs that count beside those. */
    readonly picks?: number;
    readonly identical?: number;
  };
  /** Best first. */
  readonly configs: readonly ConfigResult[];
  readonly terms: readonly TermResult[];
  readonly factorial: {
    /** By wins only. */
    readonly logLikelihood: number | null;
    /** The test of the factorial fit against the per-config fit. */
    readonly lackOfFit: { readonly df: number; readonly pValue: number | null };
  } | null;
  readonly predictions: readonly Prediction[];
  readonly decision: Decision;
  /** Configs that no other beats on both quality and cost, or latency; cheapest first. */
  readonly frontier: { readonly cost: readonly string[]; readonly latency: readonly string[] };
  /** Each metric but the one that judges, and the cost, the latency and the errors, where the source has them. */
  readonly measures: readonly Measure[];
  /** In dollars and milliseconds. */
  readonly spread: {
    readonly cost: readonly Percentiles[];
    readonly latency: readonly Percentiles[];
  };
  /** `probability[a][b]` is the fitted chance that `configs[a]` beats `configs[b]`. */
  readonly headToHead: {
    readonly configs: readonly string[];
    readonly probability: readonly (readonly (number | null)[])[];
    /** By wins only: the direct meetings of the same pairs. */
    readonly meetings: readonly (readonly (DirectMeetings | null)[])[] | null;
  };
  readonly bias: JudgeBias;
  /** After an edit to the judge: the share of pairs that it orders as people do, before and now, and an interval on the rise. */
  readonly agreementChange?: Readonly<
    Record<"examples" | "before" | "after" | "lower" | "upper", number>
  >;
  /** One for each two judges, or passes, of the same sets. */
  readonly agreement: readonly (Agreement & { readonly judges: readonly [string, string] })[];
  /** Sweeps only. */
  readonly sweep?: SweepSummary;
  /** Sweeps only: the label's totals, retries included. */
  readonly spend?: Spend;
  /** Sweeps only: why each config loses, best config first. */
  readonly losses?: readonly Losses[];
  /** For a log of live traffic only. */
  readonly live?: Live;
  /** With `rater` only. */
  readonly raters?: Raters;
  /** With `segment` only. */
  readonly segments?: Segments;
  /** With `next` only. */
  readonly next?: Next;
  /** The path of the report that was written, if one was. */
  readonly report?: string;
  readonly warnings: readonly Warning[];
}

/** What `--next` wrote, and what to do with it. */
export interface Next {
  /** Null when there is nothing left to test. */
  readonly file: string | null;
  readonly advice: string;
}

/**
 * Why a sweep is not running. `finished` is the end of its examples, and `decided` is an adaptive
 * sweep's deploy verdict. `review` is waiting for people. After any other, running it again carries on.
 */
export type Stopped =
  | "finished"
  | "decided"
  | "review"
  | "budget"
  | "provider"
  | "failing"
  | "interrupted"
  | "unfinished";

export function hasEnded(stopped: Stopped): stopped is "finished" | "decided" {
  return stopped === "finished" || stopped === "decided";
}

/** Runs of an earlier label that are not pooled with the latest. */
export interface LeftOut {
  readonly label: string;
  /**
   * The part of the design that differs from the latest label's. Or else `unfinished`, for sets that were
   * never completed, or `shared`, for recorded outputs that a later label replayed too.
   */
  readonly because: "runner" | "judge" | "metric" | "example" | "config" | "unfinished" | "shared";
  /** The metrics, examples or configs that differ. */
  readonly names: readonly string[];
  readonly runs: number;
}

export interface SweepSummary {
  readonly name: string;
  /** Of several that are pooled, the latest. */
  readonly label: string;
  /** Where labels are pooled: those that are in the fit, oldest first, and what was left out. */
  readonly pooled?: { readonly labels: readonly string[]; readonly leftOut: readonly LeftOut[] };
  readonly stopped: Stopped;
  /** In words, such as "the metric exact". */
  readonly judgedBy?: string;
  /** The models that judged, if any are known to have. */
  readonly judgeModels: readonly string[];
  readonly plannedSets: number;
  readonly finishedSets: number;
  readonly sampling: {
    readonly strategy: string;
    readonly setSize: number;
    readonly repeats: number;
    readonly seed: number;
  };
  /** Digests that change when that part of the design does. */
  readonly fingerprints: Readonly<Record<"runner" | "configs" | "examples" | "judge", string>>;
}

export interface Spend {
  /** Calls made. */
  readonly runs: number;
  readonly judgeCalls: number;
  /** In dollars, over the calls whose cost is known. Null when none is. */
  readonly cost: number | null;
  /** Calls that answered without a cost. */
  readonly unpriced: number;
  /** Calls that never answered. */
  readonly unanswered: number;
  /** The dollars that were reserved for those two kinds, which count towards the budget. */
  readonly possiblyBilled: number;
}
