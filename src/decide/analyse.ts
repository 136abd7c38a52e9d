import type { Dataset } from "../core/dataset.ts";
import type { Warning } from "../core/errors.ts";
import { withChecks } from "./checks/check.ts";
import { describeConfigs } from "./config-results.ts";
import { frontier, spreadOf } from "./costs.ts";
import { decide, type Look } from "./decide.ts";
import { type Evidence, gatherEvidence } from "./evidence.ts";
import { explainFactors } from "./explanation.ts";
import {
  type Checked,
  checkJudge,
  type Judged,
  OVERRULED,
  unchecked,
  type Votes,
} from "./people/check.ts";
import { withPeople } from "./people/step.ts";
import { checkSentences } from "./people/words.ts";
import { type Levers, nextStep } from "./recommendation/next-step.ts";
import { type Recommendation, recommend } from "./recommendation/recommend.ts";
import type { ConfigResult, Result, Segments } from "./result.ts";
import { describeSegments } from "./segments/segment-results.ts";
import { estimateSegments, partition, type Segmentation } from "./segments/segments.ts";
import type { AnalysisSettings } from "./settings.ts";
import { describeDecision } from "./summary.ts";
import type { FullDecision } from "./verdicts.ts";
import type { EvidenceWarning } from "./withholding.ts";

/** The head-to-head matrix covers this many of the best configs. */
const HEAD_TO_HEAD = 64;

/** What the source of a dataset knows beside its rows. */
export interface Provenance {
  /** Whether the dataset lists every config worth predicting, as a sweep's does. */
  readonly wholeGrid?: boolean;
  readonly warnings?: readonly EvidenceWarning[];
  readonly segmentation?: Segmentation;
  readonly levers: Levers;
  /** The models that judged, if it is known that any did. */
  readonly models?: readonly string[];
  /** People's votes on the same configs, or "these" if the dataset is theirs and no judge is to be checked. */
  readonly people?: Votes | "these";
  /** Is told what the votes leave open. */
  readonly onChecked?: (checked: Checked) => void;
}

/** The judge's verdicts, and the config that they favour. */
export function judgedBy(
  data: Dataset,
  settings: AnalysisSettings,
  warnings: readonly EvidenceWarning[],
): Judged & { recommendation: Recommendation | undefined } {
  const evidence = gatherEvidence(data, settings);
  const decision = decide(evidence, warnings);
  const recommendation = recommend(evidence, decision);
  const choice = recommendation?.config ?? decision.deploy;
  return {
    evidence,
    decision,
    recommendation,
    choice: choice === null ? null : data.configs[choice].id,
  };
}

/** The look whose verdicts are given. A judge that people overrule gives none. */
function lookToGive(judge: Look, checked: Checked | undefined): Look {
  if (checked && judge.evidence.settings.basis === "people") return checked.people;
  if (checked?.check.status !== "overruled") return judge;
  const { withhold, fact } = OVERRULED;
  const message = `${fact} --basis people gives theirs.`;
  const { evidence, decision } = judge;
  const withheld = decide(evidence, [{ code: "overruled", message, withhold }]);
  return {
    evidence,
    decision: { ...withheld, warnings: [withheld.warnings[0], ...decision.warnings] },
  };
}

/** Everything that can be said of a dataset. */
export function analyse(
  given: Dataset,
  settings: AnalysisSettings,
  provenance: Provenance,
): Result {
  const {
    wholeGrid = false,
    warnings = [],
    segmentation,
    levers,
    models = [],
    people,
  } = provenance;
  const judge = judgedBy(
    given,
    settings,
    withChecks(given, settings, warnings, { isPlanned: wholeGrid }),
  );
  const checked = typeof people === "object" ? checkJudge(judge, people) : undefined;
  if (checked) provenance.onChecked?.(checked);
  const look = lookToGive(judge, checked);
  const { evidence, decision } = look;
  const { data, counts } = evidence;
  const { perConfig, bias } = evidence.utilities;
  const { warnings: termWarnings, ...explanation } = explainFactors(evidence, decision, wholeGrid);
  const costFrontier = frontier(evidence, "meanCost");
  const recommendation = look === judge ? judge.recommendation : recommend(evidence, decision);
  const configs = describeConfigs(
    evidence,
    decision,
    costFrontier,
    recommendation?.config ?? decision.leaders.at(0),
  );
  const ids = (indices: readonly number[]): string[] => indices.map((i) => data.configs[i].id);
  const basis = people === "these" || look === checked?.people ? "people" : "judge";
  const check = checked?.check ?? unchecked(people === "these" ? null : judge.choice);
  const facts = { ...describeDecision(evidence, decision, recommendation), basis, check } as const;
  const step = nextStep(evidence, decision, recommendation, levers);
  const codes = decision.warnings.map(({ code }) => code);
  return {
    schemaVersion: 1,
    fit: {
      model: modelName(evidence),
      converged: perConfig.converged,
      iterations: perConfig.iterations,
      logLikelihood: perConfig.logLikelihood,
      judgments: counts.judgments,
      examples: counts.examples,
      decisiveShare: counts.decisiveShare,
    },
    configs,
    ...explanation,
    decision: {
      ...facts,
      summary: [
        facts.summary,
        ...(people === "these" ? [] : checkSentences(check, basis, models)),
      ].join(" "),
      nextStep:
        people === "these"
          ? step
          : withPeople(step, facts, codes, levers, judge.evidence.counts.judgments),
    },
    frontier: { cost: ids(costFrontier), latency: ids(frontier(evidence, "medianLatencyMs")) },
    spread: { cost: spreadOf(data, "cost"), latency: spreadOf(data, "latencyMs") },
    headToHead: headToHead(evidence),
    bias,
    agreement: [],
    ...(segmentation && { segments: segmentsOf(evidence, decision, segmentation) }),
    warnings: [
      ...decision.warnings.map(({ code, message }) => ({ code, message })),
      ...aboutDecision(evidence, decision, configs),
      ...termWarnings,
    ],
  };
}

function segmentsOf(
  evidence: Evidence,
  { withheld }: FullDecision,
  segmentation: Segmentation,
): Segments {
  const split = partition(evidence, segmentation);
  return describeSegments(split, estimateSegments(split), segmentation.by, withheld !== undefined);
}

function modelName({ data, counts, settings }: Evidence): Result["fit"]["model"] {
  if (data.outcome === "score") return "scores";
  if (counts.largestSet === 2) return "bradley-terry";
  return data.outcome === "rank" ? "plackett-luce" : settings.model;
}

function headToHead({ data, compared, utilities }: Evidence): Result["headToHead"] {
  const { estimate: utility, groups } = utilities;
  const top = compared
    .flat()
    .slice(0, HEAD_TO_HEAD)
    .map((config) => ({ config, group: groups.findIndex((group) => group.includes(config)) }));
  return {
    configs: top.map(({ config }) => data.configs[config].id),
    probability: top.map((a) =>
      top.map((b) =>
        a.group === b.group ? 1 / (1 + Math.exp(utility[b.config] - utility[a.config])) : null,
      ),
    ),
  };
}

function* aboutDecision(
  { settings, counts, compared, scores }: Evidence,
  decision: FullDecision,
  configs: readonly ConfigResult[],
): Generator<Warning> {
  const measurement = settings.prefer === "latency" ? "medianLatencyMs" : "meanCost";
  const someKnown = configs.some((config) => config[measurement] !== null);
  const wanted = settings.prefer ?? (someKnown ? "cost" : "quality");
  if (wanted !== decision.prefer && decision.leaders.length > 0) {
    yield {
      code: "preference-unknown",
      message: `The ${wanted} of ${someKnown ? "some configs" : "the configs"} is unknown, so the choice is by quality.`,
    };
  }
  if (scores && !scores.isPassFail && settings.margin !== "auto") {
    const message =
      "--margin is a share of wins, so it has no part in verdicts by score. --score-margin sets theirs.";
    yield { code: "margin-unused", message };
  }
  const differs =
    configs.some((config) => (config.rankLower ?? 1) > 1) ||
    [...decision.verdicts.values()].some(
      (verdict) => "by" in verdict || ("trails" in verdict && verdict.trails),
    );
  if (!differs && !decision.withheld && compared.length === 1 && counts.decisiveShare >= 0.5) {
    yield {
      code: "no-signal",
      message:
        "No config is shown to differ from another. Either they are about equal, or the judge " +
        "cannot tell them apart, or the examples are too few. Read some of its picks to see which.",
    };
  }
}
