import { LIMITS } from "../core/limits.ts";
import { abbreviate, listOf, percent, plural } from "../core/words.ts";
import { analyse } from "../decide/analyse.ts";
import type { Caution } from "../decide/cautions.ts";
import { hasEnded, type Result, type Stopped } from "../decide/result.ts";
import { type AnalysisSettings, DEFAULT_SETTINGS } from "../decide/settings.ts";
import { agreement } from "../stats/agreement.ts";
import type { Database } from "../store/database.ts";
import { Ledger } from "../store/ledger.ts";
import { Results } from "../store/results.ts";
import { Sweeps } from "../store/sweeps.ts";
import { type Gaps, judgedSets, noGaps } from "./judged-sets.ts";
import { type Selection, type SweepState, select } from "./stage.ts";
import { SweepData } from "./sweep-data.ts";
import { SweepView } from "./view.ts";

/**
 * Past this share of missing votes or scores there is no verdict. Sets of identical outputs need
 * no judge, so a judge that is failing leaves mostly ties, which would pass for equality.
 */
const MOST_UNANSWERED = 0.25;

/**
 * Analyses what the store holds of a sweep.
 * @param stopped How its last run ended.
 */
export function analyseSweep(
  db: Database,
  sweep: SweepState,
  stopped: Stopped,
  selection: Selection,
  overrides: Partial<AnalysisSettings>,
): { result: Result; settings: AnalysisSettings } {
  const { design, id, label } = sweep;
  const view = new SweepView(sweep, label, new Results(db, id));
  const sets = view.inScope(sweep.plan, select(sweep.examples, selection));
  const gaps = noGaps();
  const isAdaptive = design.sampling.strategy === "adaptive";
  const live = design.configs.filter((config) => config.live).length;
  // Listing the configs that were never run would take a large grid past the limit for verdicts.
  const all = new SweepData(design, isAdaptive && live > LIMITS.denseConfigs ? "run" : "grid");
  const byJudge = new Map<string, SweepData>();
  const errors = new Map<string, number>();
  const truncated: string[] = [];
  for (const set of judgedSets(view, sets, gaps)) {
    all.add(set);
    for (const { config, output } of set.rows)
      if (output.usage?.includes('"truncated":true')) truncated.push(design.configs[config].id);
    for (const { output } of set.rows)
      if (output.error) errors.set(output.error, (errors.get(output.error) ?? 0) + 1);
    if (design.judges.length * design.passes < 2) continue;
    const own = byJudge.get(set.judge) ?? new SweepData(design);
    byJudge.set(set.judge, own);
    own.add(set);
  }

  const finished = gaps.finishedSets === sets.length;
  const isRepeatedLook =
    isAdaptive ||
    !finished ||
    new Sweeps(db).hasGrownSinceLook(id, selection.split, gaps.finishedSets);
  const settings: AnalysisSettings = {
    ...DEFAULT_SETTINGS,
    ...design.analysis,
    boundary: isRepeatedLook ? "sequential" : "fixed",
    ...overrides,
    retired: [...all.retired(), ...(overrides.retired ?? [])],
  };
  const ledger = new Ledger(db, id);
  const data = all.dataset();
  const cautions = [
    ...aboutUnlisted(live + all.retired().length - data.configs.length),
    ...aboutGaps(gaps, ledger.unusableReplies()),
    ...aboutErrors(errors, truncated, settings),
  ];
  const result = analyse(data, settings, { wholeGrid: true, cautions });
  const judges = [...byJudge].map(([name, own]) => ({ name, data: own.dataset() }));
  return {
    settings,
    result: {
      ...result,
      configs: result.configs.map((config) => ({ ...config, metrics: all.metricMeans(config.id) })),
      agreement: judges.flatMap((first, index) =>
        judges.slice(index + 1).flatMap((second) => {
          const found = agreement(first.data, second.data, settings.confidence);
          return found ? [{ judges: [first.name, second.name] as const, ...found }] : [];
        }),
      ),
      sweep: {
        name: design.name,
        label,
        stopped: finished
          ? isAdaptive
            ? stopped
            : "finished"
          : hasEnded(stopped)
            ? "unfinished"
            : stopped,
        plannedSets: sets.length,
        finishedSets: gaps.finishedSets,
      },
      spend: ledger.spend(),
    },
  };
}

function* aboutUnlisted(count: number): Generator<Caution> {
  if (count === 0) return;
  const message = `The sweep did not run ${plural(count, "config")} of the grid. They are not listed, and no verdict covers them.`;
  yield { code: "not-compared", message };
}

export function* aboutGaps(gaps: Gaps, unusableReplies: number): Generator<Caution> {
  const { answered, unanswered, noVotes, noScores, notRecorded, noReference } = gaps;
  const retry = "--retry-errors asks again.";
  if (noVotes.length > 0) {
    const kinds = noVotes.map((problem) => problem.split(":")[0]);
    const counts = [...new Set(kinds)].map(
      (kind) => `${kinds.filter((other) => other === kind).length} ${kind}`,
    );
    yield {
      code: "no-vote",
      message: `The judge gave no vote on ${plural(noVotes.length, "set")} (${listOf(counts)}), which count against no config. The first was ${abbreviate(noVotes[0], 200)}\n${retry}`,
    };
  }
  if (unusableReplies > noVotes.length) {
    const message = `${plural(unusableReplies, "reply", "replies")} of the judge could not be used and cast no vote. Any cost is counted.`;
    yield { code: "unusable-replies", message };
  }
  if (noScores.size > 0) {
    const [first] = noScores.values();
    yield {
      code: "no-score",
      message: `${plural(noScores.size, "score")} could not be taken, the first for ${abbreviate(first, 200)}. ${retry}`,
    };
  }
  if (unanswered > MOST_UNANSWERED * (answered + unanswered)) {
    const share = percent(unanswered / (answered + unanswered));
    yield {
      code: "too-few-votes",
      message: `The judge has not answered for ${share} of what it is to judge, so the rest may not be typical.`,
      withhold: `the judge has not answered for ${share} of what it is to judge`,
    };
  }
  if (notRecorded > 0) {
    yield {
      code: "not-recorded",
      message: `Left out ${plural(notRecorded, "run")} that the replayed table does not have.`,
    };
  }
  if (noReference.size > 0) {
    yield {
      code: "no-reference",
      message: `Left out ${plural(noReference.size, "example")} on which the expectedFrom config failed. ${retry}`,
    };
  }
}

function* aboutErrors(
  errors: ReadonlyMap<string, number>,
  truncated: readonly string[],
  { onError }: AnalysisSettings,
): Generator<Caution> {
  if (truncated.length > 0) {
    const message = `${plural(truncated.length, "output")} of ${listOf([...new Set(truncated)])} stopped at maxTokens, and were judged as they were.`;
    yield { code: "truncated-outputs", message };
  }
  const [commonest] = [...errors].sort((a, b) => b[1] - a[1]);
  if (!commonest) return;
  const total = [...errors.values()].reduce((a, b) => a + b);
  const effect = onError === "worst" ? "lost to the runs that succeeded" : "were left out";
  yield {
    code: "failed-runs",
    message: `${plural(total, "run")} failed, and ${effect}. The commonest error: ${abbreviate(commonest[0], 300)}`,
  };
}
