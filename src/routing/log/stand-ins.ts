// A log has one config on each request, and a policy is learnt from every config on every example. So each request is
// given a stand-in result for each config, whose mean over any kind of request is what that config would get there.

import { indexIn } from "../../core/column.ts";
import type { Dataset } from "../../core/dataset.ts";
import { DatasetBuilder } from "../../core/dataset-builder.ts";
import { ownScore } from "../../decide/direction.ts";
import { type Arm, times, type Weighing } from "../../decide/live/weighing.ts";
import { doublyRobust } from "../../stats/doubly-robust.ts";

/** Requests that are averaged into one example. All are of one segment, and a cluster's are never parted. */
export interface Batches {
  /** For each request, the number of its batch. */
  readonly of: Int32Array;
  /** For each batch, its first request, and the group of clusters that it is from. */
  readonly first: readonly number[];
  readonly group: readonly number[];
}

/** @param groups How many groups to deal the clusters into. Undefined leaves each request by itself. */
export function batchesOf(segment: Int32Array, cluster: Int32Array, groups?: number): Batches {
  const [numbers, first, group] = [new Map<number, number>(), [] as number[], [] as number[]];
  const of = segment.map((number, request) => {
    const dealt = groups ? cluster[request] % groups : cluster[request];
    const batch = indexIn(numbers, groups ? number * groups + dealt : request);
    first[batch] ??= request;
    group[batch] = dealt;
    return batch;
  });
  return { of, first, group };
}

/**
 * Each example is a batch, and is named by the number of its first request.
 * @param mayServe Whether a config has a result on the batch that starts at this request.
 */
export function standIns(
  weighing: Weighing,
  batches: Batches,
  mayServe: (config: number, request: number) => boolean,
): Dataset {
  const { runs, configs, factors } = weighing.log.data;
  const sizes = new Float64Array(batches.first.length);
  for (const batch of batches.of) sizes[batch]++;
  // The doubly robust estimate of one request is its control, and its weight times its surprise.
  const meansOf = (arm: Arm, values: Float64Array, standsFor: Float64Array): Float64Array => {
    const { traffic } = weighing;
    const weights = times(arm.weights, standsFor);
    const { controls } = doublyRobust(traffic, weights, values);
    const scale = weights.length / weights.reduce((sum, weight) => sum + weight, 0);
    const means = new Float64Array(sizes.length);
    batches.of.forEach((batch, request) => {
      const control = controls[traffic.kind[request]];
      const surprise = weights[request] && scale * weights[request] * (values[request] - control);
      means[batch] += (control + surprise) / sizes[batch];
    });
    return means;
  };
  const results = weighing.configs.map((arm) => {
    const [cost, latencyMs] = [runs.cost, runs.latencyMs].map(
      (values) => values && meansOf(arm, values, weighing.about(values).standsFor),
    );
    const { scores, low } = weighing.outcomes;
    return { score: meansOf(arm, scores, low), cost, latencyMs };
  });

  const builder = new DatasetBuilder({ score: runs.scoreName, better: runs.better });
  for (const config of configs) builder.addConfig(config);
  for (const [batch, request] of batches.first.entries()) {
    const example = builder.addExample(String(request));
    const set = builder.addSet(example);
    for (const [config, { cost, latencyMs, ...result }] of results.entries()) {
      if (!mayServe(config, request)) continue;
      const score = ownScore(runs, result.score[batch]);
      const measured = { score, cost: cost?.[batch], latencyMs: latencyMs?.[batch] };
      const run = builder.addRun(example, config, { status: "succeeded", ...measured });
      builder.addRow(set, config, score, { run });
    }
  }
  const data = builder.build("score", factors);
  const order = (data.exampleIds ?? []).map((request) => batches.of[Number(request)]);
  return {
    ...data,
    weight: Float64Array.from(order, (batch) => sizes[batch]),
    cluster: Int32Array.from(order, (batch) => batches.group[batch]),
  };
}
