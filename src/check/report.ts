import { getOrInsert } from "../core/maps.ts";
import { errorPattern, listOf, money, plural, quote } from "../core/words.ts";
import { beforeAfterBlock, runsInWords } from "../gate/before-after.ts";
import { junitOf, type TestCase } from "../gate/junit.ts";
import { type Block, type Document, note, stepBlock, warningBlocks } from "../report/document.ts";
import type { CheckResult, ExampleChange } from "./result.ts";

/** These keep a report within the size of a comment on a pull request. */
const MOST = { shown: 15, listed: 20 };

type About = Pick<ExampleChange, "example" | "config">;

function accountOf({ summary, measures: [, ...others] }: ExampleChange): string {
  return others.length > 0 ? `${summary} It also broke on ${listOf(others)}.` : summary;
}

/** What the answer rests on, and what it cost. */
function basisOf({ baseline, configs, scoredBy, judges, spend }: CheckResult): string {
  const sides = {
    config: `${listOf(configs)} was checked against ${baseline.name}`,
    commit: `The working tree was checked against ${baseline.name} (commit ${baseline.commit?.slice(0, 7)})`,
    label: `Today's code was checked against the stored sweep ${quote(baseline.name)}`,
  }[baseline.kind];
  const by = scoredBy === null ? `judged by ${listOf(judges)}` : `scored by ${quote(scoredBy)}`;
  const judged = spend.judgeCalls > 0 ? ` and ${plural(spend.judgeCalls, "judge call")}` : "";
  const cost = spend.cost ? `, and cost ${money(spend.cost)}` : "";
  return `${sides}${scoredBy === null && judges.length === 0 ? "" : `, ${by}`}. It took ${plural(spend.runs, "run")}${judged}${cost}.`;
}

export function checkOutline(result: CheckResult): Document {
  const { broken, flaky, improved, unsettled, losses, means, nextStep } = result;
  const hasSeveral = result.configs.length > 1;
  const nameOf = ({ example, config }: About): string =>
    hasSeveral ? `${example} (${config})` : example;
  const namesOf = (items: readonly About[]): string => listOf(items.map(nameOf), MOST.listed);
  const sentence = (items: readonly About[], words: string): string[] =>
    items.length > 0 ? [`${plural(items.length, "example")} ${words}: ${namesOf(items)}.`] : [];
  const brokenBlock = (change: ExampleChange): Block =>
    beforeAfterBlock({ ...change, example: nameOf(change), summary: accountOf(change) });
  const reasons = new Map<string, CheckResult["unsettled"][number][]>();
  for (const each of unsettled)
    getOrInsert(reasons, errorPattern(each.summary), () => []).push(each);
  const items = [...reasons.values()].map((alike) => `${namesOf(alike)}: ${alike[0].summary}`);
  const isLoss = ({ config, measure }: (typeof means)[number]): boolean =>
    losses.some((loss) => loss.config === config && loss.measure === measure);
  const figures = [...losses, ...means.filter((mean) => !isLoss(mean))].map(
    ({ config, summary }) => (hasSeveral ? `${config}: ${summary}` : summary),
  );
  // Where the whole suite slipped, an example that did worse now and then was not just unlucky.
  const unlucky = losses.length > 0 ? [] : flaky;
  const others = [
    ...figures.slice(0, MOST.listed),
    ...sentence(unlucky, "did worse at first but not when run again, which looks like luck"),
    ...sentence(improved, "did better, going by a single run"),
  ].filter(() => result.outcome !== "unfinished");
  const blocks: Block[] = [
    { text: result.summary, tone: "lead" },
    note(basisOf(result)),
    ...broken.slice(0, MOST.shown).map(brokenBlock),
    ...sentence(broken.slice(MOST.shown), "broke besides these").map((text) => ({ text })),
    ...(items.length > 0 ? [{ items: items.slice(0, MOST.shown) }] : []),
    ...others.map((text, place) => (place === 0 ? { text } : note(text))),
    ...warningBlocks(result.warnings),
  ];
  return {
    title: `Check of ${result.name}`,
    sections: [{ blocks }, { blocks: [stepBlock(nextStep)] }],
  };
}

/** One test for each example, and one for the suite as a whole. */
export function checkJunit(result: CheckResult): string {
  const { configs, examples, broken, unsettled, losses, outcome, summary } = result;
  const keyOf = ({ config, example }: About): string => JSON.stringify([config, example]);
  const faults = new Map<string, Partial<TestCase>>();
  for (const each of unsettled)
    faults.set(keyOf(each), { element: "error", message: each.summary });
  for (const each of broken) {
    const lines = [["Input", each.input], ...runsInWords(each)];
    const detail = lines.map((line) => line.join(": ")).join("\n");
    faults.set(keyOf(each), { element: "failure", message: accountOf(each), detail });
  }
  const cases = configs.flatMap((config): TestCase[] => {
    const fell = losses.filter((loss) => loss.config === config).map((loss) => loss.summary);
    const element = fell.length > 0 ? "failure" : outcome === "unfinished" ? "error" : null;
    return [
      { suite: config, name: "the suite as a whole", element, message: fell.join(" ") || summary },
      ...examples.map((example) => ({
        suite: config,
        name: example,
        element: null,
        message: "",
        ...faults.get(keyOf({ config, example })),
      })),
    ];
  });
  return junitOf("bestworst check", cases);
}
