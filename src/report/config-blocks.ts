import { formatCount, listOf, percent } from "../core/words.ts";
import { winRate } from "../decide/choice.ts";
import type { Result } from "../decide/result.ts";
import { meetingsColumn, plainAverages } from "./columns.ts";
import { type Block, column, note, numbers } from "./document.ts";
import { leadOverAverage, qualityOf } from "./fields.ts";
import {
  costAndRuleColumns,
  hasLeads,
  standingColumns,
  standingNotes,
  statusOf,
} from "./standings.ts";
import { formatsOf, mainFigureOf } from "./units.ts";
import { alternativeSentences, naiveSentences, reasonGroups } from "./words/notes.ts";

/** Each config against the recommended one, with its own estimate and the reason for its verdict folded away. */
export function configBlocks(result: Result): Block[] {
  const { configs, decision } = result;
  const groups = reasonGroups(result);
  const standings = standingColumns(result, configs);
  const notes = standingNotes(result);
  return [
    {
      configs: configs.map(({ id }) => id),
      columns: [...standings, ...costAndRuleColumns(result, configs)],
      strips: hasLeads(result)
        ? {
            title:
              decision.by === "wins" ? "Win rate" : `Gap${decision.passFail ? ", in points" : ""}`,
            format: mainFigureOf(result).gapTick,
            after: standings.length,
            spans: configs.map(
              ({ lead, verdict }) =>
                lead && { low: lead.lower, mid: lead.estimate, high: lead.upper, verdict },
            ),
          }
        : undefined,
    },
    ...(notes.length > 0 ? [note(notes.join(" "))] : []),
    ...[...naiveSentences(result), ...alternativeSentences(result)].map((text) => ({ text })),
    {
      fold: "Why each config has its verdict",
      blocks: [
        {
          columns: [
            column("Config", groups, (group) =>
              listOf(
                group.map(({ id }) => id),
                4,
              ),
            ),
            column("Verdict", groups, ([config]) => statusOf(config, result)),
            column("Reason", groups, ([{ reason }]) => reason),
          ],
        },
      ],
    },
    ...(configs.length > 1
      ? [{ fold: "Each config against the average one", blocks: estimateTable(result) }]
      : []),
  ];
}

/** Each config's own estimate, with its plain counts and averages. */
export function estimateTable(result: Result): Block[] {
  const { configs } = result;
  const level = percent(result.decision.confidence);
  const [units, isByScore] = [formatsOf(result.decision), result.decision.by === "score"];
  const leads = configs.map(leadOverAverage);
  return [
    {
      configs: configs.map(({ id }) => id),
      columns: [
        column("Config", configs, ({ id }) => id),

        ...numbers(units.name, configs, (c) => qualityOf(c, result.decision)?.mid, units.level),
        ...numbers(
          "±",
          leads,
          (lead) => (lead && lead.high > lead.low ? (lead.high - lead.low) / 2 : null),
          units.error,
        ),
        ...plainAverages(isByScore ? "Raw mean" : "Mean score", configs, units),
        ...numbers(
          result.fit.clusters === null ? "Examples" : "Clusters",
          configs,
          (c) => c.examples,
          formatCount,
        ),
        ...(isByScore
          ? []
          : [
              ...numbers("Best", configs, winRate, percent),
              ...numbers(
                "Worst",
                configs,
                (c) => (c.shown > 0 ? c.worst / c.shown : null),
                percent,
              ),
              ...meetingsColumn(configs, mainFigureOf(result).reference),
            ]),
      ],
      strips: {
        title: `${isByScore ? "Lead over the average config" : units.name}, with its ${level} interval`,
        format: units.gapTick,
        after: 1,
        spans: leads.map((lead, index) => lead && { ...lead, verdict: configs[index].verdict }),
      },
    },
    note(
      isByScore
        ? `± is half the ${level} interval of a config's lead${result.decision.passFail ? ", in points" : ""}. It allows for a rare failure that has not been seen.`
        : `Utility is in log-odds: a lead of 0.4 wins about 60 head-to-heads in 100. ± is its ${level} interval. Best and Worst say how often the judge picked a config as such.`,
    ),
  ];
}
