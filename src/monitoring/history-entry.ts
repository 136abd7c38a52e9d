import type { Change, Measurement } from "../decide/measurements.ts";
import type { ConfigResult, Decision, Stopped } from "../decide/result.ts";
import { formatMeasurement, measurementTitle } from "../report/words/measurements.ts";

/** One label of a design: a sweep, or a scoring of production traces. */
export interface HistoryEntry {
  readonly kind: "sweep" | "monitor";
  readonly label: string;
  /** When it was first run, in ISO 8601. */
  readonly startedAt: string;
  readonly stopped: Stopped;
  readonly examples: number;
  /** Null for a monitor. */
  readonly decision: Pick<Decision, "summary" | "deploy" | "leader"> | null;
  /** No utilities, since those of separate sweeps share no scale. */
  readonly configs: readonly (Pick<
    ConfigResult,
    "id" | "verdict" | "meanCost" | "medianLatencyMs" | "errorRate"
  > & { readonly metrics: Readonly<Record<string, number | null>> })[];
  /** Dollars, where known. */
  readonly cost: number | null;
  readonly flags: readonly HistoryWarning[];
  /** The measurements in which drift since the label before could not be tested. */
  readonly notCompared?: readonly { readonly name: string; readonly reason: string }[];
  /** The names of the metrics whose every value is 0 or 1. */
  readonly rates: readonly string[];
  /** On the latest that is listed: the course of each drift up to it. */
  readonly drifts?: readonly Drift[];
  /** On the oldest that is listed: how many labels of its kind came before it. */
  readonly earlier?: number;
}

/** One move of one config's measurement, as all the listed labels show it. */
export interface Drift extends Measurement {
  readonly config: string;
  readonly shown: NonNullable<Change["shown"]>;
  /** It is `new` if only the latest label surely has it, and `unknown` if the latest cannot be compared. */
  readonly state: "lasting" | "new" | "over" | "unknown";
  /** The labels at which it may have begun, and the one before all of those. */
  readonly began: Readonly<Record<"earliest" | "latest", string>>;
  readonly lastBefore: string;
  readonly isGradual: boolean;
  /** How many labels surely have it. */
  readonly lasted: number;
  /** Its levels. `now` is the one since `nowFrom`: the latest or, if it is over, the one that it came back to. */
  readonly before: number;
  readonly furthest: number;
  readonly now: number;
  readonly nowFrom: string;
}

/** A difference from an earlier label, `since`. */
export interface HistoryWarning {
  readonly code: "winner-changed" | "judge-changed" | "drift";
  readonly since: string;
  readonly message: string;
  /** For drift. */
  readonly config?: string;
  readonly change?: Change;
}

/** A warning of a change that is beyond noise, and none for any other. */
export function driftWarning(since: string, config: string, change: Change): HistoryWarning[] {
  if (change.shown === null) return [];
  const [from, to] = [change.baseline, change.candidate].map((value) =>
    formatMeasurement(change, value),
  );
  const message = `${config}: ${measurementTitle(change)} went from ${from} to ${to} since ${since}.`;
  return [{ code: "drift", since, config, change, message }];
}
