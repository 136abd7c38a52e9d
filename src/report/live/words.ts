// What a log of live traffic says, in sentences.

import { READ_AS, type Warning } from "../../core/errors.ts";
import { duration, formatCount, listOf, money, percent, plural, quote } from "../../core/words.ts";
import { directionOf } from "../../decide/direction.ts";
import {
  causeOf,
  hasEstimate,
  type LiveAnalysis,
  type Obstacle,
} from "../../decide/live/analyse.ts";
import { intervalOn } from "../../decide/live/figure.ts";
import type { Priced } from "../../decide/live/prices.ts";
import type { ConfigResult, Interval, Live, Result, Summary, Units } from "../../decide/result.ts";
import { MIN_EXAMPLES } from "../../decide/settings.ts";
import { twoSidedZ } from "../../stats/distributions.ts";
import { formatsOf, leadInWords } from "../units.ts";
import { ruleClause } from "../words/rules.ts";
import { type Sentences, summaryOf } from "../words/summary.ts";
import { provenSentence } from "../words/switching.ts";

/** As much of an analysis as it takes to say what is wrong with a log. */
type Weighed = Pick<LiveAnalysis, "log" | "weighing">;

/** Words that can follow "No answer yet:". */
export function whyNoAnswer(obstacle: Obstacle, { log, weighing }: Weighed): string {
  const { runs, configs } = log.data;
  if ("request" in obstacle)
    return `${obstacle.about === "split" ? "the split between the configs" : "the routing policy"} seems to have changed at about request ${formatCount(obstacle.request + 1)} of the log`;
  if (!("config" in obstacle))
    return {
      chances: "each request had only one config, and we have not been told how that was chosen",
      direction: `it depends on whether a higher or a lower ${quote(runs.scoreName)} is better`,
      "one-config": `${configs[0].id} served every request, so there is nothing to compare it with`,
    }[obstacle.about];
  const [{ id }, arm] = [configs[obstacle.config], weighing.configs[obstacle.config]];
  const most = Math.max(...weighing.configs.map(({ feedback }) => feedback || 0));
  const { scores } = weighing.outcomes;
  const scored = log.data.cluster.filter(
    (_, at) => arm.weights[at] > 0 && !Number.isNaN(scores[at]),
  );
  return {
    usage: `the users of ${id} made ${(arm.excess ?? 1).toFixed(1)} times as many requests as the average user, so the configs did not serve the same traffic`,
    fallback: `${id} is logged with the probability of another config, as if it had stepped in for that one`,
    users: `${percent(arm.outsized)} of the traffic comes from the largest users, and ${id} was not tried on them`,
    miscounted: `${id} served ${(arm.excess ?? 1).toFixed(1)} times as many requests as its probabilities allow`,
    rounded: `the probabilities seem to have been rounded, since they do not match how often ${id} was served`,
    thin:
      new Set(scored).size < MIN_EXAMPLES
        ? `${id} has too few scores to stand for all the traffic`
        : `${id} was rarely tried on some kinds of request, or some kinds of user`,
    overlap: `${percent(arm.unseen)} of the requests are of a kind that is never sent to ${id}, so the log cannot say how it would do on those`,
    feedback: `${id} gets feedback on only ${percent(arm.feedback)} of requests, and another config on ${percent(most)}`,
    errors: `it depends on the requests of ${id} that ended in an error`,
  }[obstacle.about];
}

/** A lead with its interval: "4.1 points better than b (1.2 points to 7 points better)". */
export function leadAgainst(units: Pick<Units, "passFail">, lead: Interval, rival: string): string {
  const size = (gap: number): string => leadInWords(units, Math.abs(gap));
  const way = (gap: number): string => `${size(gap)} ${gap < 0 ? "worse" : "better"}`;
  const [near, far] = lead.upper < 0 ? [lead.upper, lead.lower] : [lead.lower, lead.upper];
  const from = near * far > 0 ? size(near).replace(/ points?$/, "") : way(near);
  return `${way(lead.estimate)} than ${rival}. The true gap is probably from ${from} to ${way(far)}`;
}

export function liveSummary(
  analysis: LiveAnalysis,
  live: Live,
  configs: readonly ConfigResult[],
): Summary {
  const { log, earlier } = analysis;
  return summaryOf([
    ...new LiveWords(analysis, live, configs).conclusion(),
    earlier > 0 &&
      `This is about the last policy in the log${log.latestPolicy ? `, ${log.latestPolicy}` : ""}, and leaves out the ${plural(earlier, "request")} that other policies served.`,
  ]);
}

class LiveWords {
  private readonly units: Units;
  private readonly proven: string;
  private readonly margin: string;

  constructor(
    private readonly analysis: LiveAnalysis,
    private readonly live: Live,
    private readonly configs: readonly ConfigResult[],
  ) {
    const { scale, margin } = analysis.grounds.estimates;
    this.units = scale.units;
    this.proven = provenSentence(analysis.settings.confidence);
    this.margin = leadInWords(scale.units, margin);
  }

  conclusion(): Sentences {
    const { policy, obstacle, switching, decision, bet } = this.analysis;
    const { proven, margin } = this;
    const saving = decision.prefer === "latency" ? "faster" : "cheaper";
    if (policy.standing === "better")
      return [
        `Keep the routing policy: it beats every single config. ${proven}`,
        ...this.ofPolicy(),
      ];
    if (policy.standing === "cheaper")
      return [
        `Keep the routing policy: it is ${saving}, and within ${margin} of every single config. ${proven}`,
        ...this.ofPolicy(),
      ];
    if (policy.standing === "needless" && bet)
      return [
        `Deploy ${this.idOf(bet.config)} for every request, in place of the routing policy. ${proven}`,
        ...this.ofPolicy(),
        this.ofProof(bet.config),
      ];
    if (switching?.answer === "switch" && !policy.standing) {
      const [from, to] = [switching.from, switching.to];
      return [
        `Switch from ${this.idOf(from)} to ${this.idOf(to)}. ${proven}`,
        ...this.ofConfig(to, from),
        switching.because === "cheaper" && `It is ${saving}, and no more than ${margin} worse.`,
        switching.because === "breaks-rule" && this.ofRules(from),
      ];
    }
    const unknown = this.configs.flatMap(({ id, score, verdict }) =>
      verdict && score === null ? id : [],
    );
    if (obstacle?.about === "thin" && unknown.length > 1)
      return [
        `No answer yet: the log cannot say how ${listOf(unknown, 4)} would do on all the traffic.`,
        this.ofObstacle(obstacle),
        policy.standing !== undefined &&
          "Until then, the routing policy cannot be compared with them.",
      ];
    if (obstacle)
      return [`No answer yet: ${whyNoAnswer(obstacle, this.analysis)}.`, this.ofObstacle(obstacle)];
    if (!bet)
      return [
        "Deploy nothing: every config breaks a rule, or seems to.",
        this.ofRules(this.analysis.grounds.compared[0][0]),
      ];
    const id = this.idOf(bet.config);
    if (policy.standing === "ahead")
      return [
        "The best bet is to keep the routing policy. This is not proven.",
        ...this.ofPolicy(),
      ];
    if (policy.standing === "behind")
      return [
        `Do not replace the routing policy yet. Sending everything to ${id} is the best bet so far, but it is not proven to beat the policy.`,
        ...this.ofPolicy(),
        this.ofRules(bet.config),
      ];
    if (decision.deploy === null)
      return [
        `The best bet is ${id}. This is not proven.`,
        ...this.ofConfig(bet.config),
        this.ofRules(bet.config),
      ];
    return [
      `${switching?.answer === "stay" ? "Stay with" : "Deploy"} ${id}. ${proven}`,
      ...this.ofConfig(bet.config),
      this.ofProof(bet.config),
    ];
  }

  private idOf(config: number): string {
    return this.analysis.log.data.configs[config].id;
  }

  private level(score: number): string {
    const { log, settings } = this.analysis;
    const better = directionOf(log.data.runs, settings) ?? null;
    return formatsOf({ ...this.units, better }).level(score);
  }

  private ofPolicy(): (string | false)[] {
    const { policy, arms } = this.analysis;
    const { arm, gain } = policy.own ?? policy.served;
    const { mean } = this.live.own ?? this.live;
    if (!gain || !mean) return [];
    const rival = this.idOf(gain.over);
    const unmet = policy.checks.find(({ status }) => status !== "met");
    return [
      `The policy scores ${this.level(mean.estimate)}, which is ${leadAgainst(this.units, gain, `the best single config, ${rival}`)}.`,
      this.ofPrices("The policy", arm, rival, arms[gain.over]),
      unmet !== undefined && `The policy ${ruleClause(unmet)}.`,
    ];
  }

  /** A config beside a rival, which by default is the best of the others. */
  private ofConfig(config: number, named?: number): (string | false)[] {
    const { arms, grounds, settings } = this.analysis;
    const rival = named ?? grounds.compared[0].find((other) => other !== config);
    const score = this.configs.find(({ id }) => id === this.idOf(config))?.score ?? null;
    if (rival === undefined || score === null || !hasEstimate(arms[rival])) return [];
    const lead = intervalOn(arms[config].score, arms[rival].score, twoSidedZ(settings.confidence));
    const isBarred = named === undefined && grounds.guardrails.broken(this.idOf(rival));
    return [
      `Over all the traffic it would score ${this.level(score)}, which is ${leadAgainst(this.units, lead, this.idOf(rival))}.`,
      isBarred
        ? this.ofRules(rival)
        : this.ofPrices("It", arms[config], this.idOf(rival), arms[rival]),
    ];
  }

  private ofPrices(name: string, arm: Priced, rival: string, other: Priced): string | false {
    if (this.analysis.decision.prefer === "latency" && arm.latencyMs && other.latencyMs)
      return `${name} usually takes ${duration(arm.latencyMs)}, and ${rival} takes ${duration(other.latencyMs)}.`;
    return (
      arm.cost !== null &&
      other.cost !== null &&
      `${name} costs ${money(arm.cost)} a request, and ${rival} costs ${money(other.cost)}.`
    );
  }

  private ofProof(config: number): string {
    const { guardrails } = this.analysis.grounds;
    const which = guardrails.rules.length > 0 ? " that may keep your rules" : "";
    const { leaders, leaderThreat } = this.analysis.decision;
    if (leaders[0] === config && (leaderThreat?.atMost.value ?? 0) < 0)
      return `${this.idOf(config)} is better than every other single config${which}.`;
    return `No other config${which} beats ${this.idOf(config)} by more than ${this.margin}, and a gap that small counts as a tie.`;
  }

  private ofRules(config: number): string | false {
    const { grounds, decision } = this.analysis;
    const check = grounds.guardrails.unmet(this.idOf(config), decision.contenders);
    return check !== undefined && `${this.idOf(config)} ${ruleClause(check)}.`;
  }

  private ofObstacle(obstacle: Obstacle): string | false {
    const { log } = this.analysis;
    switch (obstacle.about) {
      case "chances":
        return "The figures below are plain averages of different requests. If the harder ones went to one config, that config looks worse than it is.";
      case "overlap":
        return "The configs served different kinds of request, so their averages cannot be compared.";
      case "miscounted":
        return "Either the logged probabilities are not the ones that chose the configs, or some requests are missing from the log.";
      case "rounded":
        return "If they are exact, then some requests are missing from the log, or a config was down for a while.";
      case "changed":
        return "The log does not say which policy served each request, and a verdict on the mixture would be about neither.";
      case "split":
        return "The results also changed over time, so a config may seem better only because of when it served most.";
      case "fallback":
        return "A config that takes over the requests that another could not serve is blamed for them.";
      case "usage":
        return "The users were split as the probabilities say. They may come back because they are pleased, or because they have to ask again, so a score for each request could favour the wrong config.";
      case "users":
        return "Each user keeps one config, and what suits small users may not suit these.";
      case "thin":
        return `To be judged, a config needs scores from at least ${MIN_EXAMPLES} ${log.clusteredBy ? "users" : "requests"}, spread over all the traffic.`;
      case "feedback":
        return "The requests with no feedback may be the ones that went badly, or well, and that could change which config is best.";
      case "errors":
        return "The figures below count them against their configs. If they were not the configs' fault, another config may be best.";
      default:
        return false;
    }
  }
}

/** Rounding that does not hold up the answer still widens its intervals. */
export function aboutRounding({ log, arms, obstacle }: LiveAnalysis): Warning[] {
  const config = arms.findIndex(({ isRounded }) => isRounded);
  if (config < 0 || obstacle?.about === "rounded") return [];
  const message = `The probabilities seem to have been rounded, since they do not match how often ${log.data.configs[config].id} was served. The answer allows for that, with wider intervals. To narrow them, save the log with every digit.`;
  return [{ code: READ_AS, message }];
}

export function reasonFor(config: number, analysis: LiveAnalysis): string {
  const { log, arms, grounds, decision, obstacle } = analysis;
  const verdict = decision.verdicts.get(config);
  const size = (gap: number): string => leadInWords(grounds.estimates.scale.units, gap);
  const idOf = ({ rival }: { rival: number }): string => log.data.configs[rival].id;
  if (!verdict) return "It is retired.";
  if (verdict.because === "withheld" && obstacle)
    return `There is no verdict, since ${whyNoAnswer(obstacle, analysis)}.`;
  if (!hasEstimate(arms[config]) && verdict.verdict === "test-next")
    return `${whyNoAnswer(causeOf({ about: arms[config].isPartial ? "overlap" : "thin", config }, arms), analysis)}.`;
  if ("check" in verdict) return `It ${ruleClause(verdict.check)}.`;
  if ("by" in verdict)
    return `${idOf(verdict.by)} is better by at least ${size(verdict.by.atLeast.value)}.`;
  if ("threat" in verdict) {
    const { value } = verdict.threat.atMost;
    return `${idOf(verdict.threat)} could be better${Number.isFinite(value) ? ` by up to ${size(value)}` : ""}.`;
  }
  return `No other config beats it by more than ${size(grounds.estimates.margin)}.`;
}

/** What the figures rest on. */
export function basisOf({ fit: { clusters }, decision }: Result, live: Live): string {
  const { requests, scored, cluster } = live;
  const grouped =
    cluster === null || clusters === null
      ? ""
      : ` from ${plural(clusters, "user")} (by the column ${quote(cluster)})`;
  const rated =
    scored < requests
      ? ` ${formatCount(scored)} of the requests have a score${decision.withheld ? "" : ", and are taken to stand for the rest"}.`
      : "";
  return `This rests on ${plural(requests, "logged request")}${grouped}.${rated}`;
}
