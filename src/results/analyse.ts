import type { Dataset } from "../core/dataset.ts";
import { defined } from "../core/json.ts";
import { listOf } from "../core/words.ts";
import { type Analysis, analyse } from "../decide/analyse.ts";
import { overridden } from "../decide/options.ts";
import type { AvailableSteps } from "../decide/recommendation/next-step.ts";
import { hasEnded, type Spend, type Stopped } from "../decide/result.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import type { Finding } from "../decide/withholding.ts";
import { fingerprintsOf, PEOPLE, type StoredDesign } from "../spec/stored.ts";
import { availableSteps, type Named } from "./available-steps.ts";
import { type Gathered, gatherSweep } from "./gather.ts";
import type { JudgedSet } from "./judged-sets.ts";
import { LossBook } from "./losses.ts";
import { agreementChange, agreementsOf, Opinions } from "./people/agreement.ts";
import { votesIn } from "./people/basis.ts";
import {
  aboutFamily,
  aboutPanel,
  aboutReviewers,
  aboutUntestedJudge,
  judgeModels,
} from "./people/warnings.ts";
import { labelsToRetry, Pool, reviewersOf, sweepsIn } from "./pool.ts";
import { noGaps } from "./ran-set.ts";
import { judgedSets } from "./read-sets.ts";
import { segmentationOf } from "./segmentation.ts";
import type { Selection } from "./selection.ts";
import type { Sweep } from "./sweep.ts";
import { aboutAgreement, aboutStalePicks } from "./warnings.ts";

/**
 * Analyses what the store holds of a sweep.
 * @param stopped How its last run ended.
 */
export function analyseSweep(
  sweep: Sweep,
  {
    limit,
    segment,
    ...named
  }: Selection & Named & { readonly segment?: readonly string[]; readonly label?: Labels } = {},
  overrides: Partial<AnalysisSettings> = {},
  stopped = sweep.record.row.stopped,
): Gathered & { analysis: Analysis; losses: LossBook } {
  const { asRun, design, label, results } = sweep;
  const { split } = named;
  const given = overridden(design.analysis, overrides);
  const { cluster, rater, period, weight, onError } = overrides;
  const isReviewed = reviewersOf(sweep).length > 0;
  const asPeople = asRun.judgedBy(PEOPLE);
  const [judges, reviewers] = [sweep, asPeople].map((judged) => new Opinions(judged, given));
  const isCompared = isReviewed || design.judges.length * design.passes > 1;
  const [byJudge, byPeople] = [new LossBook(design), new LossBook(design)];
  const visit = (set: JudgedSet): void => {
    byJudge.add(set);
    if (design.people) reviewers.addReview(set);
    else if (isCompared) judges.add(set);
  };
  const gathered = gatherSweep(sweep, { split, limit, overrides, visit });
  const { data, settings, warnings, sets, gaps } = gathered;
  const theirs =
    !design.people && (isReviewed || settings.basis === "people")
      ? gatherSweep(asPeople, {
          split,
          limit,
          overrides: defined({ cluster, rater, period, weight, onError }),
          visit: (set) => {
            byPeople.add(set);
            reviewers.addReview(set);
          },
        })
      : undefined;
  const opinions = design.people ? opinionsBeside(sweep, sets, given) : judges.datasets();
  const votes = reviewers.datasets();
  const models = judgeModels(design, asRun.design.judges);
  const aboutJudge = [...aboutFamily(design, models), ...aboutPanel(design, opinions, settings)];
  const state = stateOf(design, gathered, stopped);
  const analyseWith = (...more: Finding[]): Analysis =>
    analyse(data, settings, {
      steps: overLabels(
        sweep,
        named.label,
        availableSteps(sweep, gathered, state, named, overrides),
      ),
      wholeGrid: true,
      warnings: [...warnings, ...aboutJudge, ...more],
      segmentation: segment && segmentationOf(sweep, segment),
      people: design.people ? "these" : theirs && votesIn(theirs, gathered),
    });
  const agreements = agreementsOf(opinions, votes, settings.confidence).map((pair) => ({
    ...pair,
    judges: [
      pair.judges[0],
      pair.judges[1] === PEOPLE ? (design.people?.reviewer ?? PEOPLE) : pair.judges[1],
    ] as const,
  }));
  const onItsWord = analyseWith();
  const withJudge = agreements.filter(({ judges: [first] }) => opinions.has(first));
  const untested = aboutUntestedJudge(onItsWord, models, withJudge);
  const analysis = untested ? analyseWith(untested) : onItsWord;
  const isTheirs = analysis.basis === "people";
  const losses = isTheirs && theirs ? byPeople : byJudge;
  const { picks, identical } = (theirs ?? gathered).gaps;
  return {
    ...gathered,
    losses,
    analysis: {
      ...analysis,
      agreementChange: agreementChange(sweep, sets, votes.get(PEOPLE), settings),
      fit: isTheirs ? { ...analysis.fit, picks, identical } : analysis.fit,
      agreement: agreements,
      warnings: [
        ...analysis.warnings,
        ...aboutStalePicks((theirs ?? gathered).gaps),
        ...aboutAgreement(agreements),
        ...aboutReviewers(theirs ?? gathered, design.people ? analysis : analysis.checked?.people),
      ],
      losses: losses.losses(
        analysis.configs.map((config) => config.id),
        results,
      ),
      sweep: {
        name: design.name,
        label,
        ...(sweep instanceof Pool && {
          pooled: { labels: sweep.parts.map((part) => part.label), leftOut: sweep.leftOut },
        }),
        stopped: state,
        judgedBy: design.people
          ? "people"
          : design.judgeMetric === null
            ? listOf(design.judges.map(({ name }) => name))
            : `the metric ${design.judgeMetric}`,
        judgeModels: models,
        plannedSets: sets.length,
        finishedSets: gaps.finishedSets,
        sampling: design.sampling,
        fingerprints: fingerprintsOf(design),
      },
      spend: sweepsIn(sweep)
        .map(({ record }) => record.ledger.spend())
        .reduce(together),
    },
  };
}

type Labels = string | readonly string[];

/** A pool is read again under the labels that were given. New runs go to the latest, and failed ones are made again where they failed. */
function overLabels(
  sweep: Sweep,
  label: Labels | undefined,
  steps: AvailableSteps,
): AvailableSteps {
  if (!(sweep instanceof Pool)) return steps;
  const command: AvailableSteps["command"] = (name, options = {}) => {
    if (name === "fit" || name === "report") return steps.command(name, { label, ...options });
    if (!("retryErrors" in options)) return steps.command(name, options);
    return labelsToRetry(sweep)
      .map((own) => steps.command(name, { ...options, label: own }))
      .join(" && ");
  };
  return { ...steps, command };
}

function together(a: Spend, b: Spend): Spend {
  return {
    runs: a.runs + b.runs,
    judgeCalls: a.judgeCalls + b.judgeCalls,
    cost: a.cost === null ? b.cost : a.cost + (b.cost ?? 0),
    unpriced: a.unpriced + b.unpriced,
    unanswered: a.unanswered + b.unanswered,
    possiblyBilled: a.possiblyBilled + b.possiblyBilled,
  };
}

/** The design's own judges, where the fit is of people's picks. */
function opinionsBeside(
  { asRun }: Sweep,
  sets: Gathered["sets"],
  settings: Partial<AnalysisSettings>,
): Map<string, Dataset> {
  const opinions = new Opinions(asRun, settings);
  if (!asRun.design.people) for (const set of judgedSets(asRun, sets, noGaps())) opinions.add(set);
  return opinions.datasets();
}

/** The last run may have been of other examples than these, or under another judge. */
function stateOf(design: StoredDesign, { sets, gaps }: Gathered, stopped: Stopped): Stopped {
  if (gaps.finishedSets === sets.length)
    return design.sampling.strategy === "adaptive" ? stopped : "finished";
  if (!hasEnded(stopped)) return stopped;
  return gaps.unreviewed > 0 ? "review" : "unfinished";
}
