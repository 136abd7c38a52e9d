import { html } from "hono/html";
import { range } from "../core/column.ts";
import { type Dataset, exampleId } from "../core/dataset.ts";
import { withFailuresRead } from "../core/failures.ts";
import { gistOf } from "../core/read-message.ts";
import { STATUSES } from "../core/runs.ts";
import { abbreviate, percent } from "../core/words.ts";
import { signOf } from "../decide/direction.ts";
import { type Html, narrowName, typed } from "../report/page/markup.ts";
import { shading } from "../report/page/table.ts";
import { type Content, carried, offsetIn, pager, type Query, searchBox, select } from "./frame.ts";
import { type Subject, termsOf } from "./subject.ts";

const PAGE = { examples: 50, configs: 12 };
const ORDERS = {
  disagreement: "where the configs differ most",
  worst: "where they do worst",
  "as listed": "as listed",
};

/** The mean outcome of each config on one example, and NaN where its runs all failed. */
function cellsOf(data: Dataset, example: number, byScore: boolean): Map<number, number> {
  const { runs, exampleStart, setStart } = data;
  const sums = new Map<number, [total: number, count: number]>();
  const add = (config: number, value: number): void => {
    const [total, count] = sums.get(config) ?? [0, 0];
    sums.set(config, Number.isNaN(value) ? [total, count] : [total + value, count + 1]);
  };
  if (byScore) {
    for (let run = runs.start[example]; run < runs.start[example + 1]; run++)
      if (STATUSES[runs.status[run]] !== "unmeasured")
        add(runs.config[run], runs.score?.[run] ?? Number.NaN);
  } else {
    for (let set = exampleStart[example]; set < exampleStart[example + 1]; set++) {
      const values = data.value.subarray(setStart[set], setStart[set + 1]);
      // The share of its rivals that it beat, where a tie counts as half.
      for (const [row, outcome] of values.entries()) {
        const beaten = values.reduce(
          (sum, other) => sum + (other === outcome ? 0.5 : Number(!(other > outcome))),
          -0.5,
        );
        add(
          data.config[setStart[set] + row],
          Number.isNaN(outcome) ? outcome : values.length > 1 ? beaten / (values.length - 1) : 1,
        );
      }
    }
  }
  return new Map([...sums].map(([config, [total, count]]) => [config, total / count]));
}

interface Survey {
  /** The subject's, with its failures read as the result reads them. */
  readonly data: Dataset;
  readonly byScore: boolean;
  /** A cell's place between the worst, at 0, and the best. A failure is the worst. */
  readonly levelOf: (cell: number) => number;
  /** Of the levels of each example's cells. */
  readonly mean: Float64Array;
  readonly variance: Float64Array;
}

const surveys = new WeakMap<Dataset, Survey>();

function surveyOf({ data: given, onError, result }: Subject): Survey {
  const known = surveys.get(given);
  if (known) return known;
  const data = onError ? withFailuresRead(given, () => onError === "worst") : given;
  const scores = data.runs.score?.filter((score) => !Number.isNaN(score)) ?? new Float64Array();
  const byScore = scores.length > 0;
  const [low, high] = byScore
    ? [scores.reduce((a, b) => Math.min(a, b)), scores.reduce((a, b) => Math.max(a, b))]
    : [0, 1];
  const sign = byScore ? signOf(result.decision.better) : 1;
  const levelOf = (cell: number): number => {
    if (Number.isNaN(cell)) return 0;
    return high > low ? 0.5 + sign * ((cell - low) / (high - low) - 0.5) : 0.5;
  };
  const [mean, variance] = [0, 0].map(() => new Float64Array(data.runs.start.length - 1));
  for (let example = 0; example < mean.length; example++) {
    const values = [...cellsOf(data, example, byScore).values()].map(levelOf);
    mean[example] = values.reduce((sum, value) => sum + value / values.length, 0);
    variance[example] = values.reduce(
      (sum, value) => sum + (value - mean[example]) ** 2 / values.length,
      0,
    );
  }
  const survey = { data, byScore, levelOf, mean, variance };
  surveys.set(given, survey);
  return survey;
}

/** A table of examples by configs, whose cells lead to the outputs. */
export function examplesPage(subject: Subject, query: Query): Content {
  const { result } = subject;
  const { q, order = "disagreement" } = query;
  const { data, byScore, levelOf, mean, variance } = surveyOf(subject);
  const isShaded = !byScore || result.decision.better !== null;
  const matches = q ? subject.examplesWith(termsOf(q)) : undefined;
  const examples = range(mean.length).filter(
    (example) => matches?.has(exampleId(data, example)) ?? true,
  );
  if (order !== "as listed")
    examples.sort((a, b) => (order === "worst" ? mean[a] - mean[b] : variance[b] - variance[a]));
  const [from, first] = [offsetIn(query), offsetIn({ from: query.column })];
  const ranked = result.configs.map(({ id }) => id);
  const kept = query.columns?.split("\n").filter((id) => ranked.includes(id)) ?? [];
  const ids = [...new Set([...kept, ...ranked.slice(first)])].slice(0, PAGE.configs);
  const configs = ids.map((id) => ({
    id,
    index: data.configs.findIndex((config) => config.id === id),
  }));
  const link = (changes: Query | { from?: number; column?: number }): string =>
    subject.link("/examples", { q, order, from, column: first, ...changes });

  const rowOf = (example: number): Html => {
    const [id, cells] = [exampleId(data, example), cellsOf(data, example, byScore)];
    const to = (right?: string): string => subject.link("/example", { id, right });
    const shown = configs.map((config) => {
      const value = cells.get(config.index);
      if (value === undefined) return html`<td></td>`;
      const level = isShaded ? levelOf(value) : 0.5;
      return html`<td class="number" style="${shading(level)}"><a href="${to(config.id)}">${Number.isNaN(value) ? "failed" : byScore ? Number(value.toPrecision(2 + Number(value >= 100))) : percent(value)}</a></td>`;
    });
    const input = data.exampleIds ? abbreviate(gistOf(subject.fieldsOf(id)), 70) : "";
    return html`<tr id="example-${example}"><th scope="row"><a href="${to()}"><bdi>${abbreviate(id, 60)}</bdi></a> <bdi class="note">${input}</bdi></th>${shown}</tr>`;
  };
  const body = html`<form action="/examples" class="filters" autocomplete="off" data-instant>${carried(subject.link(""))}${select("Order", "order", ORDERS, order)}${searchBox(q)}<button>Find</button></form>
<p class="note">Each cell shows ${byScore ? html`a config's mean score${data.runs.scoreName && html` on "${typed(data.runs.scoreName)}"`} for one example` : "the share of the other outputs that a config beat on one example, with a tie as half"}. Open a cell to see the output. ${isShaded && "Blue is good, and orange is bad. "}A blank cell has no result.</p>
${pager(from, PAGE.examples, examples.length, "example", (to) => link({ from: to }))}
${result.configs.length > PAGE.configs && pager(first, PAGE.configs, result.configs.length, "config", (column) => link({ column }))}
<div class="scroll" tabindex="0"><table class="matrix examples"><thead><tr><th scope="col">Example</th>${configs.map(({ id }) => html`<th scope="col" class="number">${narrowName(id)}</th>`)}</tr></thead>
<tbody>${examples.slice(from, from + PAGE.examples).map(rowOf)}</tbody></table></div>`;
  const place = { q, order, from: query.from, column: query.column };
  return { title: "Examples", live: true, body, place, pinned: { columns: ids.join("\n") } };
}
