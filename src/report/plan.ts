import { listOf, money, plural } from "../core/words.ts";
import { paragraph } from "./layout.ts";

/** The figures of a plan that are put into words. */
interface PlanFigures {
  readonly name: string;
  readonly label: string;
  readonly configs: number;
  readonly examples: number;
  readonly sets: number;
  readonly runs: number;
  readonly judgeCalls: number;
  readonly metricCalls: number;
  readonly cost: number | null;
  readonly unpricedCalls: number;
  readonly spent: number;
  readonly maxCost: number | null;
  readonly changes: readonly string[];
}

export function formatPlan(plan: PlanFigures): string {
  const { runs, judgeCalls, metricCalls, cost, unpricedCalls, spent, maxCost } = plan;
  const calls = [
    runs > 0 && plural(runs, "run"),
    judgeCalls > 0 && `${runs > 0 ? "up to " : ""}${plural(judgeCalls, "judge call")}`,
    metricCalls > 0 && plural(metricCalls, "metric call"),
  ].filter((part) => part !== false);
  const price =
    cost === null
      ? "Their cost is not known beforehand."
      : `Estimated cost: ${money(cost)}${unpricedCalls > 0 ? `, and ${plural(unpricedCalls, "call")} of unknown cost` : ""}.`;
  const short =
    maxCost !== null && spent + (cost ?? 0) > maxCost
      ? ", so expect it to stop before the end"
      : "";
  const lines = [
    `Sweep ${plan.name}, label ${plan.label}: ${plural(plan.configs, "config")}, ${plural(plan.examples, "example")}, ${plural(plan.sets, "set")}.`,
    ...plan.changes,
    calls.length > 0 ? `To do: ${listOf(calls)}. ${price}` : "No call is needed.",
    ...(maxCost !== null && calls.length > 0
      ? [`The budget is ${money(maxCost)}, of which ${money(spent)} is spent${short}.`]
      : []),
  ];
  return `${lines.flatMap((line) => paragraph(line)).join("\n")}\n`;
}
