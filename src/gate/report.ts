import { formatCount, listOf, money, percent, plural } from "../core/words.ts";
import { scoreInWords, signedScore } from "../decide/margin.ts";
import { type Change, formatMeasurement, measurementTitle } from "../decide/measurements.ts";
import {
  type Block,
  column,
  type Document,
  note,
  numbers,
  warningBlocks,
  withContent,
} from "../report/document.ts";
import type { GatePair, GateResult } from "./result.ts";

const MOST_EXAMPLES = 20;
const MOST_DETAILED = 8;

export function gateOutline({ summary, confidence, pairs, spend, warnings }: GateResult): Document {
  const scale = pairs.find(({ score }) => score)?.score;
  const shown = (gap: number): string => signedScore(gap, scale?.passFail ?? true);
  const mean = (score: number): string => scoreInWords(score, scale?.passFail ?? false);
  const overview: Block = {
    columns: [
      column("Candidate", pairs, (pair) => pair.candidate),
      column("Outcome", pairs, (pair) => pair.outcome),
      ...numbers("Score", pairs, ({ score }) => score?.candidate, mean),
      ...numbers("Baseline", pairs, ({ score }) => score?.baseline, mean),
      ...numbers(scale ? "Lead" : "Points", pairs, ({ score, net }) => score?.lead ?? net, shown),
      ...numbers("At least", pairs, (pair) => (pair.score ?? pair).lower, shown),
      ...numbers("At most", pairs, (pair) => (pair.score ?? pair).upper, shown),
      ...numbers("Margin", pairs, (pair) => -(pair.score ?? pair).margin, shown),
      ...numbers("Examples", pairs, (pair) => pair.examples, formatCount),
    ],
  };
  const units = !scale
    ? "Points are the candidate's wins minus losses in 100 head-to-heads."
    : scale.passFail
      ? "The lead is in points of pass rate."
      : `Scores are taken to run from ${scale.range.join(" to ")}.`;
  const cost = spend
    ? ` Judging the two labels took ${plural(spend.judgeCalls, "call")}${spend.cost ? ` and ${money(spend.cost)}` : ""}.`
    : "";
  const hasNews = ({ outcome, improved, regressed, changes }: GatePair): boolean =>
    pairs.length === 1 ||
    outcome === "regression" ||
    outcome === "unfinished" ||
    improved.length + regressed.length > 0 ||
    changes.some(({ shown }) => shown);
  const detailed = pairs
    .filter(hasNews)
    .toSorted((a, b) => Number(b.outcome === "regression") - Number(a.outcome === "regression"))
    .slice(0, MOST_DETAILED);
  return {
    title: "Regression gate",
    sections: withContent([
      {
        blocks: [
          { text: summary, tone: "lead" },
          ...warningBlocks(warnings),
          overview,
          note(`${units} Each bound holds with ${percent(confidence)} confidence.${cost}`),
        ],
      },
      ...detailed.map((pair) => ({
        heading: `${pair.candidate} against ${pair.baseline}`,
        blocks: pairBlocks(pair),
      })),
    ]),
  };
}

function pairBlocks({ mustPass, improved, regressed, changes }: GatePair): Block[] {
  const shownAs = (side: "baseline" | "candidate") => (change: Change) =>
    formatMeasurement(change, change[side]);
  const table: Block = {
    columns: [
      column("Measurement", changes, measurementTitle),
      { title: "Baseline", cells: changes.map(shownAs("baseline")) },
      { title: "Candidate", cells: changes.map(shownAs("candidate")) },
      ...numbers("Better on", changes, (change) => change.improved, formatCount),
      ...numbers("Worse on", changes, (change) => change.regressed, formatCount),
      column("Beyond noise", changes, (change) => change.shown ?? "-"),
    ],
  };
  const lists = Object.entries({ Regressed: regressed, Improved: improved }).filter(
    ([, ids]) => ids.length > 0,
  );
  return [
    ...(changes.length > 0 ? [table] : []),
    ...mustPass
      .filter(({ outcome }) => outcome !== "pass")
      .slice(0, MOST_EXAMPLES)
      .map(({ example, reason }) => ({ text: `mustPass ${example}: ${reason}` })),
    ...lists.map(([word, ids]) => ({
      text: `${word} on ${plural(ids.length, "example")}: ${listOf(ids, MOST_EXAMPLES)}.`,
    })),
  ];
}
