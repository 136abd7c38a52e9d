import { fineDuration, formatScore, money, percent } from "../../core/words.ts";
import type { Measurement } from "../../decide/measurements.ts";

const KINDS = {
  metric: { title: "", format: formatScore },
  cost: { title: "mean cost", format: money },
  latencyMs: { title: "median latency", format: fineDuration },
  errorRate: { title: "failed runs", format: percent },
};

export function measurementTitle({ kind, name }: Measurement): string {
  return KINDS[kind].title || name;
}

export function formatMeasurement({ kind, isRate }: Measurement, value: number): string {
  return isRate ? `${Number((100 * value).toFixed(1))}%` : KINDS[kind].format(value);
}
