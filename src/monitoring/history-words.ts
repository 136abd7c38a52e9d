// What a history comes to, in sentences, and what to do about it.

import { listOf, money, plural, quote } from "../core/words.ts";
import type { Step } from "../report/document.ts";
import { formatMeasurement, measurementTitle } from "../report/words/measurements.ts";
import type { Drift, HistoryEntry } from "./history-entry.ts";
import { UNNAMED } from "./traces.ts";

/** The line that runs a command on the design. */
export type Command = (name: string, options?: object) => string;

/** A drift, with the latest label of its kind, and whether it may be older than the first. */
type Placed = Drift & { readonly latest: HistoryEntry; readonly mayBeOlder: boolean };

const STATES = ["lasting", "new", "unknown", "over"];
const SHOWN = ["worse", "changed", "better"];

const COMPARATIVES: Partial<Record<Drift["kind"], [worse: string, better: string]>> = {
  cost: ["more expensive", "cheaper"],
  latencyMs: ["slower", "faster"],
};

export function nounFor({ kind }: HistoryEntry): string {
  return kind === "sweep" ? "sweep" : "production sample";
}

export function isPresent({ state }: Drift): boolean {
  return state === "lasting" || state === "new";
}

/** The one that matters most comes first: a present one, for the worse, that lasts, and in a metric. */
export function driftsOf(entries: readonly HistoryEntry[]): Placed[] {
  const size = ({ before, now }: Drift): number => Math.abs((now - before) / (before || 1));
  return entries
    .flatMap((latest) => {
      const first = entries.find(({ kind }) => kind === latest.kind)?.label;
      return (latest.drifts ?? []).map((drift) => {
        return { ...drift, latest, mayBeOlder: drift.isGradual && drift.lastBefore === first };
      });
    })
    .sort(
      (a, b) =>
        Number(isPresent(b)) - Number(isPresent(a)) ||
        SHOWN.indexOf(a.shown) - SHOWN.indexOf(b.shown) ||
        STATES.indexOf(a.state) - STATES.indexOf(b.state) ||
        Number(b.kind === "metric") - Number(a.kind === "metric") ||
        size(b) - size(a),
    );
}

/** The entries of each kind that there is. */
export function byKind(entries: readonly HistoryEntry[]): HistoryEntry[][] {
  return ["sweep", "monitor"]
    .map((wanted) => entries.filter(({ kind }) => kind === wanted))
    .filter(({ length }) => length > 0);
}

/** The latest labels, back to the last that could not be compared in full with the one before it. */
function comparedIn(entries: readonly HistoryEntry[]): HistoryEntry[] {
  return entries.slice(
    Math.max(
      0,
      entries.findLastIndex(({ notCompared }) => notCompared?.length),
    ),
  );
}

function nameOf({ config, latest }: Placed): string {
  return latest.kind === "monitor" && config !== UNNAMED ? `${config} in production` : config;
}

export function headlineOf(entries: readonly HistoryEntry[]): string {
  const [first] = driftsOf(entries).filter(isPresent);
  if (first) {
    const { kind, shown, state, latest } = first;
    const how = COMPARATIVES[kind]?.[Number(shown === "better")] ?? shown;
    const [has, did] =
      shown === "changed" ? ["has changed", "changed"] : [`has got ${how}`, `got ${how}`];
    return state === "lasting"
      ? `${nameOf(first)} ${has}, and it has lasted.`
      : `${nameOf(first)} ${did} in the latest ${nounFor(latest)}. It is too early to say whether that will last.`;
  }
  const kinds = byKind(entries);
  const gap = kinds
    .map((all) => all[all.length - 1])
    .find(({ notCompared }) => notCompared?.length);
  if (gap)
    return `No answer yet: ${gap.label} could not be compared in full with the ${nounFor(gap)} before it.`;
  const counts = kinds
    .map(comparedIn)
    .filter(({ length }) => length > 1)
    .map((all) => plural(all.length, nounFor(all[0])));
  if (counts.length === 0)
    return `No answer yet: it takes two ${entries[0] ? nounFor(entries[0]) : "sweep"}s to see a change over time.`;
  return driftsOf(entries).length > 0
    ? `No lasting change was found in the last ${listOf(counts)}.`
    : `No change was found in the last ${listOf(counts)}.`;
}

/** Which config, how large, since when, and whether it lasts. */
export function driftSentences(drift: Placed): string {
  const { kind, state, began, before, furthest, now, nowFrom, lasted, isGradual, latest } = drift;
  const [from, far, last] = [before, furthest, now].map((level) => formatMeasurement(drift, level));
  const what =
    kind === "metric"
      ? `the metric ${quote(drift.name)}`
      : `the ${kind === "errorRate" ? "share of " : ""}${measurementTitle(drift)}`;
  const moved = `${furthest < before ? "fell" : "rose"}${isGradual ? " gradually" : ""}`;
  const isKnown = began.earliest === began.latest && !drift.mayBeOlder;
  const within = drift.mayBeOlder
    ? `no later than ${began.latest}`
    : `somewhere from ${began.earliest} to ${began.latest}`;
  const when = `That began ${isKnown ? `with ${began.latest}` : within}`;
  const span = `${isKnown ? "" : "at least "}${plural(lasted, nounFor(latest))}`;
  const course = {
    new: `${when}.`,
    lasting: `${when}, and has lasted for ${span}.${last === far ? "" : ` Since ${nowFrom} it has been ${last}.`}`,
    over: `${when}, lasted for ${span}, and is over: from ${nowFrom} it has averaged ${last}.`,
    unknown: `${when}. Whether it lasts is not known, since ${latest.label} has nothing to compare.`,
  }[state];
  return `${state === "over" ? "There was a temporary change. " : ""}For ${nameOf(drift)}, ${what} ${moved} from an average of ${from} to ${far}. ${course}`;
}

/** What the answer rests on, and what it cost. @param entries Of one kind. */
export function basisOf(entries: readonly HistoryEntry[], watched: readonly string[]): string {
  const latest = entries[entries.length - 1];
  const costs = entries.flatMap(({ cost }) => cost || []);
  const spent =
    costs.length > 0 ? `, which cost ${money(costs.reduce((a, b) => a + b))} in all` : "";
  const size = plural(latest.examples, latest.kind === "sweep" ? "example" : "trace");
  const picks = latest.configs.every(({ metrics }) => Object.keys(metrics).length === 0)
    ? " With no metric, a change in quality cannot be seen here."
    : "";
  return `This rests on ${plural(entries.length, nounFor(latest))}${spent}. The latest has ${size}. Each config is watched for a change in ${listOf(watched, 8)}.${picks}`;
}

export function historyStep(entries: readonly HistoryEntry[], command?: Command): Step {
  const end = command ? ":" : ".";
  const [first] = driftsOf(entries).filter(isPresent);
  if (!first || first.shown === "better") {
    const hasAnswer = first || byKind(entries).some((all) => comparedIn(all).length > 1);
    if (hasAnswer) return { advice: "Nothing needs doing. Look again after the next run." };
    const labels = entries.map(({ label }) => label);
    let number = entries.length + 1;
    while (labels.includes(`sweep-${number}`)) number++;
    return entries[0]?.kind !== "monitor"
      ? {
          advice: `Later on, run the design again under a new name${end}`,
          command: command?.("run", { label: `sweep-${number}` }),
        }
      : { advice: "Later on, score another sample with bestworst monitor." };
  }
  const { config, lastBefore, latest } = first;
  if (latest.kind === "monitor")
    return {
      advice: `Read the traces that failed, in the viewer's Production tab${end}`,
      command: command?.("view"),
    };
  const sides = { baselineLabel: lastBefore, candidateLabel: latest.label, baseline: config };
  return {
    advice: `See which examples changed for ${config} between ${lastBefore} and ${latest.label}${end}`,
    command: command?.("compare", sides),
  };
}
