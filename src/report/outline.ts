import { formatCount, percent, plural } from "../core/words.ts";
import type { Result } from "../decide/result.ts";
import { configBlocks } from "./config-blocks.ts";
import { costBlocks, frontierCharts } from "./cost-blocks.ts";
import {
  type Block,
  column,
  type Document,
  note,
  type Section,
  type Table,
  warningBlocks,
  withContent,
} from "./document.ts";
import { factorBlocks } from "./factor-blocks.ts";
import { gridBlocks } from "./grid-blocks.ts";
import { judgeBlocks } from "./judge-blocks.ts";
import { liveOutline } from "./live/outline.ts";
import { lossBlocks } from "./loss-blocks.ts";
import { measureBlocks } from "./measure-table.ts";
import { nextBlocks, openingBlocks } from "./opening.ts";
import { agreementSentences, flatteryBlocks, kappaSentences } from "./people.ts";
import { raterBlocks } from "./raters.ts";
import { segmentBlocks } from "./segments.ts";
import { methodSentences, stateSentence } from "./words/notes.ts";

const MATRIX_CONFIGS = 12;

interface Setting {
  readonly history?: readonly Block[];
  /** Whether a process is at work on the sweep now. */
  readonly isRunning?: boolean;
}

/** The full report of a result, in reading order. */
export function outline(
  result: Result,
  title: string,
  { history = [], isRunning }: Setting = {},
): Document {
  if (result.live) return liveOutline(result, result.live, { title, isFull: true });
  const { decision, segments } = result;
  const headline = `${decision.recommend ? "So far: " : ""}${decision.headline}`;
  const soFar = { ...result, decision: { ...decision, headline } };
  const state = stateSentence(result, isRunning);
  const [chart, ...otherCharts] = frontierCharts(result);
  const folded = (heading: string, blocks: readonly Block[]): Section => ({
    heading,
    blocks,
    isFolded: true,
  });
  return {
    title,
    sections: withContent([
      {
        isOpening: true,
        blocks: [
          ...(state ? [{ text: state, tone: "state" } as const] : []),
          ...openingBlocks(state ? soFar : result, isRunning),
          ...(isRunning ? [] : nextBlocks(result, true)),
          ...warningBlocks(result.warnings.filter(({ effect }) => effect !== "withholds")),
          ...(chart ? [{ charts: [chart] }] : []),
        ],
      },
      { heading: "Configs", blocks: configBlocks(result) },
      { heading: "What matters", blocks: factorBlocks(result) },
      { heading: "Metrics, cost and latency", blocks: measureBlocks(result) },
      { heading: "Raters", blocks: raterBlocks(result) },
      { heading: "The grid", blocks: gridBlocks(result) },

      { heading: "Segments", blocks: segments ? segmentBlocks(segments, decision) : [] },
      folded("How cost and latency vary", costBlocks(result, otherCharts)),
      folded("Head to head", matrixBlocks(result)),
      folded("The judge", [
        ...judgeBlocks(result),
        ...[...agreementSentences(result), ...kappaSentences(result)].map((text) => ({ text })),
        ...flatteryBlocks(result),
      ]),
      folded("Why configs lose", lossBlocks(result.losses ?? [])),
      folded("History", history),
      folded("How this was worked out", methodBlocks(result)),
    ]),
  };
}

function matrixBlocks({ headToHead: { configs: all, probability, meetings } }: Result): Block[] {
  const configs = all.slice(0, MATRIX_CONFIGS);
  if (configs.length < 2) return [];
  const against = configs.map((_, rival): Table["columns"][number] => {
    const shades = configs.map((__, row) => (row === rival ? null : probability[row][rival]));
    const cells = shades.map((chance, row) => {
      const met = meetings?.[row][rival];
      const direct = met ? ` (${(100 * met.winRate).toFixed(0)})` : "";
      return chance === null ? "" : (100 * chance).toFixed(0) + direct;
    });
    return { title: String(rival + 1), shades, cells };
  });
  return [
    note(
      `About how often in 100 the row's config beats the column's, by the fit${all.length > configs.length ? `, among the best ${configs.length}` : ""}. A tie counts as half.${meetings ? " In brackets is how often it did when the two met directly." : ""}`,
    ),
    {
      columns: [
        { title: "Config", left: true, cells: configs.map((id, index) => `${index + 1}. ${id}`) },
        ...against,
      ],
    },
  ];
}

function methodBlocks(result: Result): Block[] {
  const { fit, decision, sweep } = result;
  const facts = [
    [
      "Model",
      decision.by === "score"
        ? "mean scores, by least squares on config and example"
        : `${fit.model}, ${fit.converged ? "converged" : "not converged"} after ${plural(fit.iterations, "pass", "passes")}`,
    ],
    [
      "Decision",
      `confidence ${percent(decision.confidence)}, prefer ${decision.prefer}, ${decision.boundary} boundary`,
    ],
  ];
  if (sweep) {
    const { strategy, setSize, repeats, seed } = sweep.sampling;
    facts.push(
      [
        "Sampling",
        `${strategy}, sets of up to ${setSize}, ${plural(repeats, "repeat")}, seed ${seed}`,
      ],
      [
        "Progress",
        `${formatCount(sweep.finishedSets)} of ${plural(sweep.plannedSets, "set")} (${sweep.stopped})`,
      ],
    );
    for (const [part, fingerprint] of Object.entries(sweep.fingerprints))
      facts.push([`Fingerprint of the ${part}`, fingerprint.slice(0, 12)]);
  }
  return [
    ...methodSentences(result).map(note),
    {
      columns: [
        column("Setting", facts, ([name]) => name),
        column("Value", facts, ([, value]) => value),
      ],
    },
  ];
}
