import { InputError } from "../core/errors.ts";
import { plural, quote } from "../core/words.ts";
import type { EvidenceWarning } from "../decide/warnings.ts";
import { BorrowingView, planComparison } from "../gate/across-labels.ts";
import { type GateInput, gate } from "../gate/gate.ts";
import type { GateResult } from "../gate/result.ts";
import { redactor } from "../providers/secrets.ts";
import { figuresOfSweep, type Gathered, gatherSweep } from "../results/gather.ts";
import { SweepView } from "../results/sweep.ts";
import type { LoadedDesign } from "../spec/load.ts";
import type { Design } from "../spec/schema.ts";
import { asJudgedBy } from "../spec/stored.ts";
import type { Database } from "../store/database.ts";
import { Ledger } from "../store/ledger.ts";
import { whileLocked } from "../store/lock.ts";
import { Results } from "../store/results.ts";
import { Sweeps } from "../store/sweeps.ts";
import { execute } from "../sweep/execute.ts";
import { commit, type SweepState, select } from "../sweep/stage.ts";
import { type CompareOptions, pairOf } from "./compare-options.ts";
import { analysisOf } from "./options.ts";
import { aboutEnding, openGraders, requirePrices, workRootOf } from "./paying.ts";
import { findSweep, openProject, type Project, withStore } from "./stored.ts";

type Found = Omit<GateResult, "passed">;

export async function compareSweeps(
  design: string | Design,
  options: CompareOptions,
): Promise<Found> {
  const project = await openProject(design, options);
  const { baselineLabel, candidateLabel = options.label } = options;
  return withStore(project.file, async (db) => {
    const candidate = findSweep(db, project, { label: candidateLabel }).sweep;
    const baseline = findSweep(db, project, { label: baselineLabel ?? candidate.label }).sweep;
    if (baseline.id === candidate.id) {
      if (baselineLabel !== undefined && options.baseline === options.candidate)
        throw new InputError(
          "bad-option",
          `Both sides are label ${quote(baselineLabel)}. Name the other with --candidate-label.`,
        );
      return db.consistently(() => {
        const { sweep, warnings } = findSweep(db, project, {
          label: candidate.label,
          judge: options.judge,
        });
        const gathered = gatherSweep(db, sweep, {
          split: options.split,
          overrides: analysisOf(options),
        });
        return gate({
          ...inputOf(gathered, examplesOf(db, sweep, options, project.current)),
          pairs: [pairOf(options)],
          warnings: [...warnings, ...gathered.warnings],
        });
      });
    }
    if (project.current instanceof InputError) throw project.current;
    return acrossLabels(db, project.file, project.current, [baseline, candidate], options);
  });
}

/** Each example's split and mustPass: as the design's files have them now or, for one that they lack, as it ran. */
function examplesOf(
  db: Database,
  { id, examples }: SweepState,
  { split }: CompareOptions,
  current: Project["current"],
): GateInput["examples"] {
  const sweeps = new Sweeps(db);
  const present = current instanceof InputError ? undefined : current.examples;
  const all = [
    ...[...(present?.values() ?? [])].map(({ example }) => example),
    ...examples
      .filter((row) => !present?.has(row.id))
      .map((row) => ({ ...row, mustPass: sweeps.exampleFields(id, row.id).mustPass === true })),
  ];
  const selected = select(all, { split });
  return new Map(
    all.filter((example) => selected.has(example.id)).map((example) => [example.id, example]),
  );
}

function inputOf(
  gathered: Gathered,
  examples: GateInput["examples"],
): Omit<GateInput, "pairs" | "warnings"> {
  const {
    data,
    settings,
    view: { design },
  } = gathered;
  return {
    data,
    settings,
    examples,
    figures: figuresOfSweep(gathered),
    metric: design.judgeMetric ?? design.metrics[0]?.name,
  };
}

async function acrossLabels(
  db: Database,
  file: string,
  experiment: LoadedDesign,
  [baseline, candidate]: readonly SweepState[],
  options: CompareOptions,
): Promise<Found> {
  const planned = planComparison(
    db,
    experiment,
    { sweep: baseline, config: options.baseline },
    { sweep: candidate, config: options.candidate },
  );
  const design =
    options.judge === undefined ? planned.design : asJudgedBy(planned.design, options.judge, []);
  if (design.people)
    throw new InputError(
      "bad-option",
      "People cannot judge across labels. Name one of the design's metrics with --judge.",
    );
  const comparison = { ...planned, design };
  const graders = {
    ...experiment,
    judges: experiment.judges.filter(({ name }) =>
      design.judges.some((judge) => judge.name === name),
    ),
  };
  const { maxCost = experiment.settings.budget?.maxCost } = options;
  requirePrices([...graders.judges, ...graders.metrics.values()], maxCost);

  return whileLocked(file, experiment.name, [comparison.label], async () => {
    const redact = redactor();
    const id = commit(db, experiment, { ...comparison, added: [] }, redact, "comparison");
    const view = new BorrowingView(comparison, new Results(db, id));
    const ledger = new Ledger(db, id);
    if (options.retryErrors) view.results.forgetFailures();
    const sets = view.inScope(comparison.plan, select(comparison.examples, options));
    const context = { experiment: graders, view, ledger, redact, workRoot: workRootOf(file) };
    await openGraders(context, sets);
    const ending = await execute(context, sets, { ...options, maxCost });
    new Sweeps(db, "comparison").end(id, ending.stopped);

    const gathered = gatherSweep(
      db,
      { ...comparison, id },
      { split: options.split, overrides: analysisOf(options), view },
    );
    const stops: EvidenceWarning[] = aboutEnding(
      ending,
      maxCost,
      gathered.gaps.finishedSets,
      sets.length,
    ).map((stop) => ({ ...stop, withhold: "the judging stopped before its end" }));
    const unfinished = [baseline, candidate].flatMap((sweep) => aboutSide(db, sweep, options));
    const warnings = [
      ...stops,
      ...unfinished,
      ...aboutCoverage([baseline, candidate], options),
      ...comparison.warnings,
      ...gathered.warnings,
    ];
    const input = inputOf(gathered, examplesOf(db, candidate, options, experiment));
    return { ...gate({ ...input, pairs: comparison.pairs, warnings }), spend: ledger.spend() };
  });
}

/** A label that stopped early has only the top of the examples, which may not be typical. */
function aboutSide(db: Database, sweep: SweepState, { split }: CompareOptions): EvidenceWarning[] {
  const view = new SweepView(sweep, sweep.label, new Results(db, sweep.id));
  const sets = view.inScope(sweep.plan, select(sweep.examples, { split }));
  const lacking = sets.filter((set) => view.members(set).some(({ output }) => !output)).length;
  const withhold = `label ${sweep.label} has runs still to make`;
  return lacking > 0
    ? [
        {
          code: "unfinished",
          message: `Label ${sweep.label} lacks runs for ${lacking} of its sets. Run it again to carry on.`,
          withhold,
        },
      ]
    : [];
}

/** --limit takes the top of the examples too. That is a choice only if both labels made it. */
function aboutCoverage(sides: readonly SweepState[], { split }: CompareOptions): EvidenceWarning[] {
  const [theirs, ours] = sides.map(({ examples }) => select(examples, { split }));
  const shared = [...ours].filter((id) => theirs.has(id));
  const planned = sides.map(({ plan }) => new Set(plan.map(({ example }) => example)));
  const counts = planned.map((own) => shared.filter((id) => own.has(id)).length);
  const fewest = Math.min(...counts);
  if (fewest === shared.length) return [];
  const { label, design } = sides[counts.indexOf(fewest)];
  const fact = `label ${label} was run on only ${fewest} of ${plural(shared.length, "example")}`;
  const isChoice = counts[0] === counts[1] || design.sampling.strategy === "adaptive";
  return [
    {
      code: "unshared-examples",
      message: `The gate does not cover every example: ${fact}.`,
      withhold: isChoice ? undefined : fact,
    },
  ];
}
