import { type Dataset, exampleId } from "../core/dataset.ts";
import { InputError } from "../core/errors.ts";
import type { Fields } from "../core/json.ts";
import { withChecks } from "../decide/checks/check.ts";
import { decide, decideAndExplain } from "../decide/decide.ts";
import { type Evidence, gatherEvidence } from "../decide/evidence.ts";
import { describeSegments, type SegmentsFacts } from "../decide/segments/differences.ts";
import {
  type Partition,
  partition,
  qualitiesInSegment,
  type Segmentation,
  type SegmentEstimate,
  type Shrunk,
} from "../decide/segments/segments.ts";
import type { AnalysisSettings } from "../decide/settings.ts";
import { isDependence } from "../decide/settling.ts";
import type { Finding } from "../decide/withholding.ts";
import { chanceOfBest } from "../stats/standard-errors/ranks.ts";
import { Assigner, type Goal } from "./assignment.ts";
import { bySegments } from "./by-segments.ts";
import {
  aboutGapsInPolicy,
  aboutLoneExamples,
  checkFeasible,
  passedOverIn,
  type Unproven,
  unprovenIn,
} from "./checks.ts";
import type { Policy, Route } from "./policy.ts";
import { byExample, type Found, type Problem } from "./problem.ts";
import { doubtAbout, type Solved } from "./readings.ts";
import type { Change, Routing } from "./result.ts";
import type { Logged } from "./split.ts";
import { byText } from "./text/by-text.ts";
import type { TextField } from "./text/requests.ts";

export interface RoutingInput {
  readonly data: Dataset;
  readonly settings: AnalysisSettings;
  readonly segmentation: Segmentation;
  readonly text?: TextField;
  readonly maxMeanCost?: number;
  /** For a log of live traffic, whose `data` is stand-in results. */
  readonly logged?: Logged;
  /** Whether a sweep chose which configs to run on each example. */
  readonly isPlanned?: boolean;
  readonly warnings?: readonly Finding[];
  /** The configs of the policy that served a log, which has their levels and values. */
  readonly served?: Policy["configs"];
  /** Factor to level name to value. Without it, a level's value is its name. */
  readonly factors?: Readonly<Record<string, Fields>>;
}

export interface RouteFacts extends Omit<Route, "estimates"> {
  readonly estimates: readonly (Shrunk &
    Pick<Route["estimates"][number], "id" | "pBest" | "meanCost">)[];
}

/** What routing found. `publishRouting` makes a `Routing` of it, with its policy. */
export interface RoutingFacts
  extends Found,
    Pick<Problem, "split" | "goal" | "isForced" | "withheld">,
    Pick<Routing, "single" | "change">,
    Pick<Policy, "configs"> {
  /** The field that is read, when routing by text. */
  readonly textField: string | undefined;
  readonly otherwise: RouteFacts;
  readonly routes: readonly (RouteFacts & Pick<Policy["routes"][number], "when" | "share">)[];
  readonly segments: SegmentsFacts;
  /** The rules that a config which the policy serves has not proven. */
  readonly unproven: readonly Unproven[];
  readonly passedOver: Unproven | undefined;
  readonly findings: readonly Finding[];
}

/** Learns a policy under one reading of the runs. */
function solve(
  input: RoutingInput,
  data: Dataset,
  settings: AnalysisSettings,
  known: readonly Finding[],
): Solved & { readonly findings: readonly Finding[] } {
  const { logged } = input;
  const evidence = guardedFor(logged, gatherEvidence(data, settings));
  const { findings, withheld } = decide(evidence, known);
  const split = { ...partition(evidence, input.segmentation, input.data), logged };
  const assigner = new Assigner(split);
  const goal: Goal = input.maxMeanCost ?? settings.prefer ?? "quality";
  const isPriced = checkFeasible(split, assigner, goal);
  const isForced = assigner.singles(goal).length === 0;
  const single = assigner.single(goal);
  const problem = { split, assigner, goal, single, isPriced, isForced, withheld, isDoubted: false };
  return { problem, found: learnPolicy(problem, input), findings };
}

/** In a log, the request that has not been seen may be a rare draw, which stands for many. */
function guardedFor(logged: Logged | undefined, evidence: Evidence): Evidence {
  if (!logged) return evidence;
  const guarded: Evidence["estimates"]["guarded"] = (halfWidth, seen, z) =>
    evidence.estimates.guarded(halfWidth, Math.min(seen, logged.effective), z);
  return { ...evidence, estimates: { ...evidence.estimates, guarded } };
}

function learnPolicy(problem: Problem, { text, segmentation }: RoutingInput): Found {
  return text ? byText(problem, text, segmentation.by.length > 0) : bySegments(problem);
}

/** The main reading's policy, held back if another reading does not bear it out. */
function underEveryReading(input: RoutingInput): ReturnType<typeof solve> {
  // A segment may go to any config, so a warning about one is a warning about the policy.
  const { warnings = [] } = input;
  const known = (
    input.logged ? warnings : withChecks(input.data, input.settings, warnings, input)
  ).map((warning) => ({ ...warning, flatters: undefined }));
  const main = solve(input, input.data, input.settings, known);
  const doubt = doubtAbout(main, (data, settings) => {
    try {
      return solve(input, data, settings, []);
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
  });
  const { routed, gain } = main.found;
  // Where the policy is a single config, the choice of that one may be what depends on something.
  const ofSingle =
    routed && !doubt ? undefined : decideAndExplain(main.problem.split.evidence, known).withheld;
  const withheld = doubt?.dependence ?? ofSingle;
  if (isDependence(withheld) && !main.problem.withheld) {
    const problem = { ...main.problem, withheld };
    return { problem, found: learnPolicy(problem, input), findings: [withheld, ...main.findings] };
  }
  if (!doubt || !routed || !gain) return main;
  const problem = { ...main.problem, isDoubted: true };
  const found = { ...learnPolicy(problem, input), gain: { ...gain, lower: doubt.lower } };
  return { ...main, problem, found };
}

/** Learns a policy, and routes by it only if that helps on examples that it was not learnt from. */
export function decideRouting(input: RoutingInput): RoutingFacts {
  const { data, segmentation } = input;
  const { problem, found, findings } = underEveryReading(input);
  const { split, assigner, goal, single, isForced, withheld } = problem;
  const { all } = assigner;
  const hasSegments = segmentation.by.length > 0;
  const { routed, served } = found;
  const described = describeSegments(split, all, withheld !== undefined);
  const anywhere = assigner.eligible(all.overall);
  return {
    ...found,
    split,
    goal,
    isForced,
    withheld,
    change: changeIn(problem, found),
    textField: input.text?.name,
    single: { id: data.configs[single].id, meanCost: assigner.meanCost(served.map(() => single)) },
    configs: split.rivals.map((config) => {
      const { id, levels } = data.configs[config];
      const known = input.served?.find((each) => each.id === id);
      if (known) return known;
      const values = Object.entries(levels).map(([factor, level]) => [
        factor,
        input.factors ? input.factors[factor][level] : level,
      ]);
      return { id, levels, values: Object.fromEntries(values) };
    }),
    otherwise: describeRoute(
      split,
      all.overall,
      routed ? assigner.forUnseen(goal) : single,
      anywhere,
    ),
    // Without routing, a segment is listed only to keep from it a fallback that may not serve it.
    routes: all.segments.flatMap((estimate, index) => {
      const eligible = assigner.eligible(estimate);
      if (!hasSegments) return [];
      const offered = [...new Set([...eligible, ...assigner.eligible(estimate, "offered")])];
      if (!routed && anywhere.every((config) => offered.includes(config))) return [];
      const fallbacks = offered.filter((config) => config !== served[index]);
      const when = [...split.segments[index].values];
      return [
        {
          when,
          share: split.segments[index].share,
          ...describeRoute(split, estimate, served[index], eligible),
          fallbacks: fallbacks.map((config) => data.configs[config].id),
          ...(routed && found.offsets && { offsets: found.offsets[index] }),
        },
      ];
    }),
    segments: {
      ...described,
      list: described.list.map((segment) => ({
        ...segment,
        examples: input.logged?.requestsIn(segment.values) ?? segment.examples,
      })),
    },
    unproven: unprovenIn(problem, found),
    passedOver: passedOverIn(problem, found),
    findings: [
      ...findings,
      ...aboutGapsInPolicy(split, assigner, served),
      ...aboutLoneExamples(split),
    ],
  };
}

/** A policy that differs from the one in use is judged by choices that were made without the requests that test them. */
function changeIn({ split, goal }: Problem, found: Found): Change | null {
  const { logged, data } = split;
  if (!logged) return null;
  const changeTo = (choices: readonly number[]): Change =>
    logged.changeTo(
      new Map(choices.map((config, example) => [exampleId(data, example), config])),
      goal,
    );
  if (!found.routed) return changeTo(byExample(split, found.served));
  const change = changeTo(found.choices);
  const isSettled = change.because === null || change.because === "same";
  if (isSettled || found.choices.every((config, at) => config === found.heldOutChoices[at]))
    return change;
  const tested = changeTo(found.heldOutChoices);
  return tested.because === "same" ? { ...change, because: null } : tested;
}

function describeRoute(
  { data, rivals, evidence }: Partition,
  segment: SegmentEstimate,
  chosen: number,
  eligible: readonly number[],
): RouteFacts {
  const { utility, covariance, tallies } = segment;
  const qualities = qualitiesInSegment(evidence, segment);
  const idOf = (config: number): string => data.configs[config].id;
  const pBest = chanceOfBest(eligible.length > 0 ? eligible : [chosen], utility, covariance);
  return {
    config: idOf(chosen),
    fallbacks: eligible.filter((config) => config !== chosen).map(idOf),
    estimates: rivals
      .toSorted((a, b) => utility[b] - utility[a])
      .map((config) => ({
        id: idOf(config),
        ...qualities[config],
        pBest: pBest?.get(config) ?? 0,
        meanCost: tallies[config].cost,
      })),
  };
}
