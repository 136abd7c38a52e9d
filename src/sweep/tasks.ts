import { join } from "node:path";
import { type Example, forRunner } from "../core/example.ts";
import { omit } from "../core/json.ts";
import type { LoadedExample } from "../formats/examples.ts";
import { blind } from "../judges/blinding.ts";
import type { MetricTask } from "../metrics/metric.ts";
import type { GradingTask } from "../providers/grading.ts";
import type { Ballot, Member } from "../results/sweep.ts";
import type { RunTask } from "../runners/runner.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import type { SweepContext } from "./context.ts";

// What a runner, a judge and a metric are each allowed to see.

type Sources = Pick<SweepContext, "experiment" | "view" | "workRoot">;

function loaded({ experiment }: Sources, id: string): LoadedExample {
  const found = experiment.examples.get(id);
  if (!found) throw new Error(`The plan names example ${id}, which is not loaded.`);
  return found;
}

export function runTask(
  sources: Sources,
  { example: id, repeat }: Pick<PlannedSet, "example" | "repeat">,
  member: Member,
): RunTask {
  const { example, attachments } = loaded(sources, id);
  const { levels } = sources.view.design.configs[member.config];
  const { factors } = sources.experiment.settings;
  return {
    config: levels,
    values: Object.fromEntries(
      Object.entries(levels).map(([factor, level]) => [factor, factors[factor][level]]),
    ),
    example: forRunner(example),
    attachments,
    repeat: repeat + 1,
    workDir: join(sources.workRoot, member.key),
  };
}

export function forGrader(
  sources: Sources,
  id: string,
): Pick<GradingTask, "example" | "attachments"> {
  const { example, attachments } = loaded(sources, id);
  const reference = sources.view.reference(id);
  const shown: Example = { ...omit(example, ["split", "mustPass"]), id };
  return {
    example: reference
      ? { ...shown, expected: sources.view.results.body(reference.key).output }
      : shown,
    attachments,
  };
}

export function judgeTask(
  sources: Sources,
  example: string,
  { key, candidates }: Ballot,
): GradingTask {
  const { results, design } = sources.view;
  return {
    ...forGrader(sources, example),
    outputs: candidates.map(([first]) => blind(results.body(first.key), design.blinding)),
    exampleRecurs: design.passes * design.sampling.repeats * design.sampling.setsPerExample > 1,
    truncations: results.judgment(key)?.truncations ?? 0,
  };
}

export function metricTask(
  sources: Sources,
  example: string,
  { key, output }: Member,
  truncations: number,
): MetricTask {
  return {
    ...forGrader(sources, example),
    ...sources.view.results.body(key),
    recorded: output?.score ?? null,
    workDir: sources.experiment.settings.runner.freshDir ? join(sources.workRoot, key) : undefined,
    truncations,
  };
}
