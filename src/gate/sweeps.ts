import { requirePrices } from "../calls/budget.ts";
import { aboutEnding } from "../calls/ending.ts";
import { badOption, InputError } from "../core/errors.ts";
import { plural, quote } from "../core/words.ts";
import { analysisOf } from "../decide/options.ts";
import type { EvidenceWarning } from "../decide/withholding.ts";
import { aboutChanges, findSweep, findSweeps } from "../results/find.ts";
import { gatherOnBasis } from "../results/people/basis.ts";
import { labelsToRetry, Pool } from "../results/pool.ts";
import { select } from "../results/selection.ts";
import type { Sweep } from "../results/sweep.ts";
import { type LoadedDesign, pluginsOf } from "../spec/load.ts";
import { checkOverrides } from "../spec/overrides.ts";
import { saveDesign } from "../spec/save.ts";
import { asJudgedBy, fingerprintsOf } from "../spec/stored.ts";
import type { Store } from "../store/store.ts";
import { grade } from "../sweep/execute.ts";
import { ComparisonSweep, planComparison } from "./across-labels.ts";
import { type GateFacts, gate } from "./gate.ts";
import { type Invocation, stepToResume } from "./next-step.ts";
import { type GateOptions, pairOf } from "./options.ts";
import { checkAccepted } from "./other-metrics.ts";
import type { GateInput } from "./pair.ts";
import { publishGate } from "./publish.ts";
import type { GateResult } from "./result.ts";
import { sourceOfSweep } from "./worse-examples.ts";

type Found = Omit<GateResult, "passed">;

/** The commands that compare again, and that make a label's failed calls again. */
interface Commands extends Omit<Invocation, "retry"> {
  readonly retry: (label: string) => string;
}

/** The gate on stored sweeps: between two configs of one label, or between two labels. */
export async function compareSweeps(
  store: Store,
  current: LoadedDesign | InputError,
  options: GateOptions,
  commands: Commands,
): Promise<Found> {
  const { baselineLabel, candidateLabel = options.label } = options;
  const candidate = findSweeps(store, candidateLabel);
  if (candidate instanceof Pool && baselineLabel !== undefined)
    throw badOption(
      "Labels are pooled only to compare two configs within them. Beside --baseline-label, name one label for the candidate.",
    );
  const baseline = findSweep(store, baselineLabel ?? candidate.label);
  if (baseline.label !== candidate.label) {
    if (current instanceof InputError) throw current;
    const found = await acrossLabels(store, current, [baseline, candidate], options, commands);
    return described(found, baseline, candidate);
  }
  if (baselineLabel !== undefined && options.baseline === options.candidate)
    throw badOption(
      `Both sides are label ${quote(baselineLabel)}. Name the other with --candidate-label.`,
    );
  return store.consistently(() => {
    const sweep = findSweeps(store, candidateLabel ?? candidate.label);
    const judged = sweep.judgedBy(options.judge);
    const { data, settings, warnings } = gatherOnBasis(judged, {
      split: options.split,
      overrides: analysisOf(options),
    });
    const found = gate({
      data,
      settings,
      pairs: [pairOf(options)],
      isPlanned: true,
      acceptWorse: options.acceptWorse,

      examples: examplesOf(sweep, options, current),
      warnings: [...aboutChanges(sweep, current), ...warnings],
    });
    const retry = (): string =>
      labelsToRetry(sweep)
        .map((label) => commands.retry(label))
        .join(" && ");
    return described(published(found, { ...commands, retry }, judged), sweep, sweep);
  });
}

function published(facts: GateFacts, invocation: Invocation, sweep: Sweep): Found {
  const { people, judges } = sweep.design;
  const names = people ? ["people"] : judges.map(({ name }) => name);
  return publishGate(facts, invocation, sourceOfSweep(sweep), names);
}

/** Adds what a reader needs in order to recognise the sides. */
function described(found: Found, baseline: Sweep, candidate: Sweep): Found {
  const sideOf = ({ label, record }: Sweep): { label: string; startedAt: string } => ({
    label,
    startedAt: new Date(record.row.createdAt).toISOString(),
  });

  const [before, after] = [baseline, candidate].map(({ design }) =>
    Object.entries(fingerprintsOf(design)),
  );
  return {
    ...found,
    source: {
      name: candidate.design.name,
      baseline: sideOf(baseline),
      candidate: sideOf(candidate),
    },
    ...(baseline !== candidate && {
      edited: after.flatMap(([part, digest], index) => (digest === before[index][1] ? [] : [part])),
    }),
  };
}

/** Each example's split and mustPass: as the design's files have them now or, for one that they lack, as it ran. */
function examplesOf(
  { record, design }: Sweep,
  { split }: GateOptions,
  current: LoadedDesign | InputError,
): GateInput["examples"] {
  const present = current instanceof InputError ? undefined : current.examples;
  const all = [
    ...[...(present?.values() ?? [])].map(({ example }) => example),
    ...design.examples
      .filter((row) => !present?.has(row.id))
      .map((row) => ({ ...row, mustPass: record.exampleFields(row.id).mustPass === true })),
  ];
  const selected = select(all, { split });
  return new Map(
    all.filter((example) => selected.has(example.id)).map((example) => [example.id, example]),
  );
}

async function acrossLabels(
  store: Store,
  loaded: LoadedDesign,
  [baseline, candidate]: readonly Sweep[],
  options: GateOptions,
  commands: Commands,
): Promise<Found> {
  const planned = planComparison(
    loaded,
    { sweep: baseline, config: options.baseline },
    { sweep: candidate, config: options.candidate },
  );
  const design =
    options.judge === undefined ? planned.design : asJudgedBy(planned.design, options.judge, []);
  if (design.people)
    throw badOption(
      "People cannot judge across labels. Name one of the design's metrics with --judge.",
    );
  checkOverrides(design, { ...analysisOf(options), current: undefined });
  checkAccepted(
    options.acceptWorse ?? [],
    design.metrics.map(({ name }) => name),
  );
  const judges = loaded.judges.filter(({ name }) =>
    design.judges.some((judge) => judge.name === name),
  );
  const plugins = { ...loaded, judges, runner: undefined };
  const { split, maxCost = loaded.settings.budget?.maxCost } = options;
  requirePrices(pluginsOf(plugins), maxCost);

  return store.whileLocked([planned.label], async () => {
    const record = saveDesign(store, ["comparison", planned.label], design, loaded.examples, []);
    const sweep = new ComparisonSweep(record, { ...planned, design });
    const sets = sweep.sets({ split });
    const ending = await grade({ plugins, sweep, store }, sets, { ...options, maxCost });

    const gathered = gatherOnBasis(sweep, { split, overrides: analysisOf(options) });
    const stops = aboutEnding(ending, maxCost, gathered.gaps.finishedSets, sets.length);
    const found = gate({
      ...gathered,
      pairs: planned.pairs,
      isPlanned: true,
      acceptWorse: options.acceptWorse,

      examples: examplesOf(candidate, options, loaded),
      warnings: [
        ...stops.map((stop) => ({ ...stop, withhold: "the judging stopped before its end" })),
        ...[baseline, candidate].flatMap((side) => aboutSide(side, options)),
        ...aboutCoverage([baseline, candidate], options),
        ...planned.warnings,
        ...gathered.warnings,
      ],
    });
    const retry = (failed: readonly string[]): string =>
      (["baseline", "candidate"] as const)
        .filter((side) => planned.pairs.some((pair) => failed.includes(pair[side])))
        .map((side) => commands.retry({ baseline, candidate }[side].label))
        .join(" && ");
    const result = published(found, { ...commands, retry }, sweep);
    const nextStep =
      (result.outcome === "unfinished" && stepToResume(ending.stopped, maxCost, commands.again)) ||
      result.nextStep;
    return { ...result, nextStep, spend: record.ledger.spend() };
  });
}

/** A label that stopped early has only the top of the examples, which may not be typical. */
function aboutSide(sweep: Sweep, { split }: GateOptions): EvidenceWarning[] {
  const sets = sweep.sets({ split });
  const lacking = sets.filter((set) => sweep.members(set).some(({ output }) => !output)).length;
  const withhold = `label ${sweep.label} has runs still to make`;
  const message = `Label ${sweep.label} lacks runs for ${lacking} of its sets. Run it again to carry on.`;
  return lacking > 0 ? [{ code: "unfinished", message, withhold }] : [];
}

/** --limit takes the top of the examples too. That is a choice only if both labels made it. */
function aboutCoverage(sides: readonly Sweep[], { split }: GateOptions): EvidenceWarning[] {
  const [theirs, ours] = sides.map(({ design }) => select(design.examples, { split }));
  const shared = [...ours].filter((id) => theirs.has(id));
  const planned = sides.map(({ plan }) => new Set(plan.map(({ example }) => example)));
  const counts = planned.map((examples) => shared.filter((id) => examples.has(id)).length);
  const fewest = Math.min(...counts);
  if (fewest === shared.length) return [];
  const { label, design } = sides[counts.indexOf(fewest)];
  const fact = `label ${label} was run on only ${fewest} of ${plural(shared.length, "example")}`;
  const isChoice = counts[0] === counts[1] || design.sampling.strategy === "adaptive";
  const message = `The gate does not cover every example: ${fact}.`;
  return [{ code: "unshared-examples", message, withhold: isChoice ? undefined : fact }];
}
