import type { Surroundings } from "../providers/call.ts";
import { builtInMetric } from "./built-in.ts";
import { commandMetric, moduleMetric } from "./external.ts";
import type { Metric } from "./metric.ts";
import { rubricMetric } from "./rubric.ts";
import type { MetricSettings } from "./settings.ts";

/** A weighted sum is not made here: it is worked out from the stored scores when they are read. */
export async function createMetric(
  settings: Exclude<MetricSettings, { type: "weighted" }>,
  { dir, prices }: Surroundings,
): Promise<Metric> {
  switch (settings.type) {
    case "module":
      return moduleMetric(settings, dir);
    case "command":
      return commandMetric(settings, dir);
    case "rubric":
      return rubricMetric(settings, prices);
    default:
      return builtInMetric(settings);
  }
}
