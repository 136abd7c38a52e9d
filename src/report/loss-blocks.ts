import { formatCount, listOf, plural } from "../core/words.ts";
import type { Losses } from "../decide/result.ts";
import { type Block, column, note } from "./document.ts";

const MOST_CONFIGS = 12;

export function lossBlocks(all: readonly Losses[]): Block[] {
  if (all.length === 0) return [];
  const rows = all
    .slice(0, MOST_CONFIGS)
    .flatMap(({ config, patterns }) => patterns.map((pattern) => ({ config, ...pattern })));
  const more =
    all.length > MOST_CONFIGS
      ? ` The JSON report has the other ${plural(all.length - MOST_CONFIGS, "config")}.`
      : "";
  return [
    note(
      `Among the sets in which a config failed or came last. One set can show several patterns.${more}`,
    ),
    {
      configs: rows.map(({ config }) => config),
      columns: [
        column("Config", rows, ({ config }) => config),
        column("Pattern", rows, ({ label, modelLabelled }) =>
          modelLabelled ? `${label} (model-labelled)` : label,
        ),
        {
          title: "Sets",
          cells: rows.map(({ count, of }) => `${formatCount(count)} of ${formatCount(of)}`),
        },
        column("Such as", rows, ({ examples }) => listOf(examples.slice(0, 3))),
      ],
    },
  ];
}
