import type { Dataset } from "../core/dataset.ts";
import { requireConfig } from "../core/errors.ts";
import { withChecks } from "./checks/check.ts";
import { type ChoiceFacts, describeChoice } from "./choice.ts";
import { type ConfigFacts, describeConfigs } from "./configs.ts";
import { frontier, percentilesOf } from "./costs.ts";
import { decide, decideAndExplain, type Look } from "./decide.ts";
import { type Evidence, gatherEvidence, idsOf } from "./evidence.ts";
import { explainFactors, type FactorFacts } from "./factors.ts";
import { type InWins, inWins } from "./in-wins.ts";
import { type Checked, checkJudge, type Judged, unchecked, type Votes } from "./people/check.ts";
import { withPeople } from "./people/step.ts";
import { describeRaters } from "./raters.ts";
import { type AvailableSteps, nextStep, type Step } from "./recommendation/next-step.ts";
import { recommend } from "./recommendation/recommend.ts";
import type { Decision, Result } from "./result.ts";
import { sampleOf } from "./sample.ts";
import { describeSegments, type SegmentsFacts } from "./segments/differences.ts";
import { estimateSegments, partition, type Segmentation } from "./segments/segments.ts";
import type { AnalysisSettings } from "./settings.ts";
import { isAboutDirection, isDependence, withEachDirection } from "./settling.ts";
import { type Switch, switchFrom } from "./switching.ts";
import { describeSwitch, drawbacksOf, measuresOf } from "./trade-offs.ts";
import type { Finding } from "./withholding.ts";

/** What the source of a dataset knows beside its rows. */
export interface Provenance {
  /** Whether the dataset lists every config worth predicting, as a sweep's does. */
  readonly wholeGrid?: boolean;
  readonly warnings?: readonly Finding[];
  readonly segmentation?: Segmentation;
  readonly steps: AvailableSteps;
  /** People's votes on the same configs, or "these" if the dataset is theirs and no judge is to be checked. */
  readonly people?: Votes | "these";
}

/** Everything that can be said of a dataset, as facts on one scale. `publish`, in `report`, makes a `Result` of it. */
export interface Analysis
  extends Look,
    Pick<Decision, "basis" | "check" | "change" | "drawbacks">,
    Pick<Result, "fit" | "frontier" | "measures" | "spread" | "agreement" | "agreementChange">,
    Pick<Result, "sweep" | "spend" | "losses" | "raters"> {
  /** Best first. */
  readonly configs: readonly ConfigFacts[];
  readonly choice: ChoiceFacts;
  /** The facts behind `change`. */
  readonly switching: Switch | undefined;
  readonly step: Step;
  readonly factors: FactorFacts;
  readonly segments: SegmentsFacts | undefined;
  readonly wins: InWins;
  /** What people's votes show, if there are any to check the judge with. */
  readonly checked: Checked | undefined;
  readonly warnings: readonly Finding[];
}

/** The judge's verdicts, and the config that they favour. */
export function judgedBy(
  data: Dataset,
  settings: AnalysisSettings,
  findings: readonly Finding[],
): Judged {
  const evidence = gatherEvidence(data, settings);
  const decision = decideAndExplain(evidence, findings);
  const recommendation = recommend(evidence, decision);
  const chosen = recommendation?.config ?? decision.deploy;
  const choice = chosen === null ? null : data.configs[chosen].id;
  return { evidence, decision, recommendation, choice };
}

/** The look whose verdicts are given. A judge that people overrule gives none. */
function lookToGive(judge: Look, checked: Checked | undefined): Look {
  const { evidence, decision } = judge;
  if (checked && evidence.settings.basis === "people") return checked.people;
  if (checked?.check.status !== "overruled") return judge;
  const overruled = { code: "overruled", option: "basis", withhold: true } as const;
  const findings = [overruled, ...decision.findings];
  return { evidence, decision: { ...decide(evidence, [overruled]), findings } };
}

export function analyse(
  given: Dataset,
  settings: AnalysisSettings,
  { wholeGrid = false, warnings = [], segmentation, steps, people }: Provenance,
): Analysis {
  if (settings.current !== undefined)
    requireConfig(
      settings.current,
      given.configs.map(({ id }) => id),
      "--current",
    );
  const findingsUnder = (told: AnalysisSettings): Finding[] =>
    withChecks(given, told, warnings, { isPlanned: wholeGrid });
  const findings = withEachDirection(findingsUnder(settings), (better) => {
    const told = { ...settings, better };
    const evidence = gatherEvidence(given, told);
    const decision = decideAndExplain(evidence, findingsUnder(told));
    const { leader, deploy, prune } = describeChoice({ evidence, decision }, undefined);
    return { leader, deploy, pruned: prune };
  });
  const judge = judgedBy(given, settings, findings);
  const checked = typeof people === "object" ? checkJudge(judge, people) : undefined;
  const look = lookToGive(judge, checked);
  const { evidence, decision } = look;
  const { data, counts } = evidence;
  const recommendation = look === judge ? judge.recommendation : recommend(evidence, decision);
  // Until the score's direction is known, nothing is ahead of anything.
  const isOrdered = !isAboutDirection(decision.withheld);
  const reference = isOrdered ? (recommendation?.config ?? decision.leaders.at(0)) : undefined;
  const wins = inWins(look);
  const configs = describeConfigs(look, reference, wins.meetings);
  const factors = explainFactors(evidence, decision, wholeGrid);
  const split =
    segmentation && isOrdered
      ? partition(evidence, segmentation, look === checked?.people ? data : given)
      : undefined;
  const basis = people === "these" || look === checked?.people ? "people" : "judge";
  const check = checked?.check ?? unchecked(people === "these" ? null : judge.choice);
  const step = nextStep(evidence, decision, recommendation, steps);
  const judgesSets = judge.evidence.counts.judgments;
  const switching = switchFrom(evidence, decision, recommendation?.config);
  const advised =
    switching?.answer === "switch" ? switching.to : (recommendation?.config ?? decision.deploy);
  return {
    evidence,
    decision,
    configs,
    factors: isOrdered ? factors : { ...factors, predictions: [] },
    wins: isOrdered ? wins : { ...wins, utilities: new Map(), headToHead: NO_MATRIX },
    raters: isOrdered ? describeRaters(evidence) : undefined,
    basis,
    check,
    checked,
    fit: {
      model: modelName(evidence),
      ...wins.fit,
      judgments: counts.judgments,
      ...sampleOf(data, counts.examples),
      decisiveShare: counts.decisiveShare,
    },
    choice: describeChoice(look, recommendation),
    switching,
    change:
      switching &&
      describeSwitch(isOrdered ? switching : { ...switching, to: null, answer: "open" }, evidence),
    drawbacks: advised === null ? [] : drawbacksOf(data.configs[advised].id, look),
    measures: measuresOf(
      evidence,
      configs.map(({ id }) => id),
    ),
    step:
      people === "these" ? step : withPeople(step, { basis, check }, decision, steps, judgesSets),
    frontier: {
      cost: isOrdered ? idsOf(data, frontier(evidence, "cost")) : [],
      latency: isOrdered ? idsOf(data, frontier(evidence, "latencyMs")) : [],
    },
    spread: { cost: percentilesOf(data, "cost"), latency: percentilesOf(data, "latencyMs") },
    agreement: [],
    segments: split && describeSegments(split, estimateSegments(split), Boolean(decision.withheld)),
    warnings: [
      // People's votes are what a judge is checked against, so their liking for length is never taken out.
      ...(look === checked?.people
        ? decision.findings.filter(({ code }) => code !== "length-bias")
        : decision.findings.flatMap((found) => weighLength(found, look, recommendation?.config))),
      ...(basis === "judge" ? aboutOpenCheck(checked) : []),
      ...aboutDecision(look, configs),
      ...factors.findings,
    ],
  };
}

/** Adds to a warning of length bias what it does to the choice. Whoever has accepted it has said that length may count. */
function weighLength(found: Finding, { evidence, decision }: Look, chosen?: number): Finding[] {
  if (!("perDoubling" in found) || found.isAdjusted) return [found];
  const { asRun, data, settings } = evidence;
  if (settings.accept?.includes(found.code)) return [];
  if (chosen === undefined) return [found];
  const adjusted = judgedBy(asRun, { ...settings, adjust: [...settings.adjust, "length"] }, []);
  const withoutIt = {
    choice: adjusted.choice,
    isSame: adjusted.choice === data.configs[chosen].id,
    losesProof: decision.deploy !== null && adjusted.decision.deploy === null,
  };
  return [{ ...found, withoutIt }];
}

const NO_MATRIX = { configs: [], probability: [], meetings: null };

/** Why people's votes neither confirm the judge nor overrule it, if more of them would not help. */
function aboutOpenCheck(checked: Checked | undefined): Finding[] {
  const found = checked?.people.decision.findings.find(isDependence);
  return found && checked?.check.status === "open"
    ? [{ ...found, of: "people", withhold: false }]
    : [];
}

function modelName({ data, counts, settings }: Evidence): Result["fit"]["model"] {
  if (data.outcome === "score") return "scores";
  if (counts.largestSet === 2) return "bradley-terry";
  if (data.outcome === "rank") return "plackett-luce";
  return settings.model === "auto" ? "maxdiff" : settings.model;
}

function* aboutDecision(
  { evidence: { settings, counts, compared, readings }, decision }: Look,
  configs: readonly ConfigFacts[],
): Generator<Finding> {
  for (const { unknown } of readings)
    if (unknown.about === "drift") yield { code: "lead-drift", ...unknown };
  const measurement = settings.prefer === "latency" ? "latencyMs" : "cost";
  const isPartlyKnown = configs.some((config) => config[measurement] !== null);
  const wanted = settings.prefer ?? (isPartlyKnown ? "cost" : "quality");
  if (wanted !== decision.prefer && decision.leaders.length > 0)
    yield { code: "preference-unknown", wanted, isPartlyKnown };
  const differs =
    configs.some((config) => (config.rankLower ?? 1) > 1) ||
    [...decision.verdicts.values()].some(
      (verdict) => "by" in verdict || ("trails" in verdict && verdict.trails),
    );
  // People's votes come a few at a time, and the next step already asks for more.
  const isOdd = !differs && !decision.withheld && settings.basis !== "people";
  if (isOdd && compared.length === 1 && counts.decisiveShare >= 0.5) yield { code: "no-signal" };
}
