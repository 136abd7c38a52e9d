import { abbreviate, formatCount, listOf, money, plural, quote } from "../core/words.ts";
import type { Change } from "../decide/measurements.ts";
import {
  type Block,
  column,
  type Document,
  note,
  numbers,
  otherWarnings,
  type Section,
  stepBlock,
  summaryBlocks,
  warningBlocks,
  withContent,
} from "../report/document.ts";
import { formatsOf, leadWithInterval, sampleInWords } from "../report/units.ts";
import { formatMeasurement, measurementTitle } from "../report/words/measurements.ts";
import { beforeAfterBlock } from "./before-after.ts";
import { FIRST_EXAMPLES } from "./next-step.ts";
import type { GatePair, GateResult } from "./result.ts";

const MOST = { ids: 200, inputChars: 200 };
const OUTCOMES = {
  pass: "pass",
  regression: "regression",
  undecided: "too few examples",
  unfinished: "no answer yet",
};
const RULES = { met: "kept", broken: "broken", unproven: "not yet shown to be kept" };

export function gateOutline(result: GateResult): Document {
  const { outcome, pairs, warnings, source, dependsOn, nextStep } = result;
  const first = pairs.find((pair) => pair.outcome === outcome) ?? pairs[0];
  const letThrough = result.passed && outcome !== "pass";
  const hasAnswer = outcome !== "unfinished";
  return {
    title: source ? `Regression gate for ${source.name}` : "Regression gate",
    sections: withContent([
      {
        blocks: [
          ...summaryBlocks(result),
          note(basisOf(result, first)),
          ...(letThrough ? [note("It does not fail the build, since --undecided is pass.")] : []),
          ...(pairs.length > 1 ? [pairTable(result)] : []),
          ...(hasAnswer ? [...levelBlocks(result), ...exampleBlocks(first)] : []),
          ...(hasAnswer && pairs.length === 1 ? changeBlocks(first, result) : []),
          ...warningBlocks(otherWarnings(warnings, dependsOn)),
        ],
      },
      { blocks: [stepBlock(nextStep)] },
      ...pairs.map((pair) => detailsOf(pair, result, pair === first && hasAnswer)),
    ]),
  };
}

/** What the answer rests on, and what it cost. */
function basisOf({ scoredBy, judges, source, edited, spend }: GateResult, pair: GatePair): string {
  const by =
    scoredBy === null
      ? `judged by ${listOf(judges) || "the picks that were given"}`
      : `scored by ${quote(scoredBy)}`;
  const [old, now] = [source?.baseline, source?.candidate].map(
    (side) => side && `${quote(side.label)} (${side.startedAt.slice(0, 16).replace("T", " ")} UTC)`,
  );
  const edits = edited?.length
    ? `The ${listOf(edited)} changed in between.`
    : "The design is the same in both, so any change comes from elsewhere, such as your code or a provider.";
  const sweeps = edited
    ? `It compares the sweep ${now} with ${old}. ${edits}`
    : `The runs are from the sweep ${now}.`;
  const cost = spend?.judgeCalls
    ? `Comparing them took ${plural(spend.judgeCalls, "judge call")}${spend.cost ? `, and cost ${money(spend.cost)}` : ""}.`
    : `Comparing them cost ${spend?.cost ? money(spend.cost) : "nothing"}.`;
  return [`This rests on ${sampleInWords(pair)}, ${by}.`, source && sweeps, cost]
    .filter(Boolean)
    .join(" ");
}

/** The title of a column of leads, and how to write one. */
function leadsIn({ pairs }: GateResult) {
  const units = { passFail: pairs.find(({ score }) => score)?.score?.passFail ?? null };
  const title = units.passFail === null ? "Win rate" : units.passFail ? "Gain in points" : "Gain";
  return { units, title: `${title} (range)` };
}

function pairTable(result: GateResult): Block {
  const { pairs, better } = result;
  const { units, title } = leadsIn(result);
  const { average } = formatsOf({ ...units, better });
  const leadOf = (pair: GatePair): string =>
    leadWithInterval(units, { ...(pair.score ?? pair), estimate: pair.score?.lead ?? pair.net });
  return {
    columns: [
      column("Config", pairs, (pair) => pair.candidate),
      column("Outcome", pairs, (pair) => OUTCOMES[pair.outcome]),
      ...numbers("Before", pairs, ({ score }) => score?.baseline, average),
      ...numbers("Now", pairs, ({ score }) => score?.candidate, average),
      { title, cells: pairs.map(leadOf) },
    ],
  };
}

function levelBlocks(result: GateResult): Block[] {
  const { within } = result;
  if (!within) return [];
  const { units, title } = leadsIn(result);
  const columns = [
    column("Config", within, (pair) => pair.candidate),
    column("Against", within, (pair) => pair.baseline),
    { title, cells: within.map((pair) => leadWithInterval(units, pair)) },
    ...numbers("Examples", within, (pair) => pair.examples, formatCount),
    column("Change", within, (pair) => pair.shown ?? "not clear"),
  ];
  return [{ columns }];
}

/** A lone example's swing may be luck, so only a change that is held back, or that broke some, opens with them. */
function firstExamples({ outcome, beforeAndAfter, broken }: GatePair): GatePair["beforeAndAfter"] {
  return beforeAndAfter
    .filter(({ example }) => outcome === "regression" || broken.includes(example))
    .slice(0, FIRST_EXAMPLES);
}

function exampleBlocks(pair: GatePair): Block[] {
  const { candidate, regressed, improved, losses, requirements } = pair;
  const who =
    losses.length + requirements.length > 0 ? `On the main score, ${candidate}` : candidate;
  const named = regressed.length > 0 ? ` (${listOf(regressed)})` : "";
  const text = `${who} did worse on ${plural(regressed.length, "example")}${named}, and better on ${formatCount(improved.length)}.`;
  const shown = firstExamples(pair).filter(({ input, after }) => input || after);
  return [
    ...shown.map(beforeAfterBlock),
    ...(regressed.length + improved.length > 0 ? [{ text }] : []),
  ];
}

/** All that was measured beside the score, which the answer itself gives. */
export function changeTable(changes: readonly Change[], score: string | null): Block[] {
  const rows = changes.filter(
    ({ kind, name, baseline, candidate }) =>
      (kind !== "metric" || name !== score) && (kind === "metric" || baseline + candidate > 0),
  );
  const side = (title: string, which: "baseline" | "candidate") => ({
    title,
    cells: rows.map((change) => formatMeasurement(change, change[which])),
  });
  const columns = [
    column("Also measured", rows, measurementTitle),
    side("Before", "baseline"),
    side("Now", "candidate"),
    column("Change", rows, ({ shown }) => shown ?? "no clear change"),
  ];
  return rows.length > 0 ? [{ columns }] : [];
}

function changeBlocks({ changes, requirements }: GatePair, { by, scoredBy }: GateResult): Block[] {
  const rules = requirements.map(({ rule, status }) => `Your rule "${rule}" is ${RULES[status]}.`);
  return [
    ...changeTable(changes, by === "score" ? scoredBy : null),
    ...(rules.length > 0 ? [{ text: rules.join(" ") }] : []),
  ];
}

/** @param isOpening Whether the report opens with this pair. */
function detailsOf(pair: GatePair, result: GateResult, isOpening: boolean): Section {
  const { baseline, candidate, beforeAndAfter, mustPass, regressed, improved } = pair;
  const listing = (title: string, ids: readonly string[]): Block[] => {
    if (ids.length === 0) return [];
    const heading = `${title} on ${plural(ids.length, "example")}`;
    const asked = ids.map((id) => abbreviate(result.inputs[id] ?? "", MOST.inputChars));
    if (asked.some(Boolean))
      return [{ columns: [column(heading, ids, String), column("Input", asked, String)] }];
    const rest = ids.length > MOST.ids ? " The JSON has them all." : "";
    return [{ text: `${heading}: ${listOf(ids, MOST.ids)}.${rest}` }];
  };
  const opened = isOpening ? firstExamples(pair) : [];
  const shown = beforeAndAfter.filter((each) => each.after && !opened.includes(each));
  const isAlone = result.pairs.length === 1;
  return {
    heading: isAlone ? "The examples that changed" : `${candidate} against ${baseline}`,
    isFolded: true,
    blocks: [
      ...(isAlone ? [] : [{ text: pair.summary }, ...changeBlocks(pair, result)]),
      ...mustPass
        .filter(({ outcome }) => outcome !== "pass")
        .map(({ example, reason }) => ({ text: `${example} must pass. ${reason}` })),
      ...shown.map(beforeAfterBlock),
      ...listing("Worse", regressed),
      ...listing("Better", improved),
    ],
  };
}
