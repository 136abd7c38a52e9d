import { formatCount, listOf } from "../core/words.ts";
import type { Losses } from "../decide/result.ts";
import { type Block, column, note } from "./document.ts";

export function lossBlocks(all: readonly Losses[]): Block[] {
  if (all.length === 0) return [];
  const rows = all.flatMap(({ config, patterns }) =>
    patterns.map((pattern) => ({ config, ...pattern })),
  );
  return [
    note(
      "These are the patterns among the comparisons in which a config failed or came last. One comparison can show several.",
    ),
    {
      configs: rows.map(({ config }) => config),
      columns: [
        column("Config", rows, ({ config }) => config),
        column("Pattern", rows, ({ label, modelLabelled }) =>
          modelLabelled ? `${label} (model-labelled)` : label,
        ),
        {
          title: "Comparisons",
          cells: rows.map(({ count, of }) => `${formatCount(count)} of ${formatCount(of)}`),
        },
        column("Such as", rows, ({ examples }) => listOf(examples.slice(0, 3))),
      ],
    },
  ];
}
