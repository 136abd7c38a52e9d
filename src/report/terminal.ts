import { listOf, money, percent, plural } from "../core/words.ts";
import { winRate } from "../decide/decision.ts";
import { points } from "../decide/margin.ts";
import type { ConfigResult, Result } from "../decide/result.ts";
import { configTable, formatScore, metricTable } from "./config-table.ts";
import { factorSection } from "./factor-section.ts";
import { paragraph } from "./layout.ts";

const MOST_REASONS = 12;

/**
 * The report as plain text of at most 100 columns. It leaves out `result.warnings`, which
 * `formatWarnings` gives.
 */
export function formatReport(result: Result): string {
  const sections = [
    paragraph(result.decision.summary),
    configTable(result),
    [...basis(result), ...naiveChoices(result)],
    metricTable(result),
    factorSection(result),
    reasons(result),
    judges(result),
    spending(result),
    result.next ? paragraph(result.next.advice) : [],
  ];
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}

export function formatWarnings({ warnings }: Pick<Result, "warnings">): string {
  return warnings
    .flatMap(({ code, message }) =>
      paragraph(`${message.replaceAll("\n", " ")} [${code}]`, "Warning: "),
    )
    .map((line) => `${line}\n`)
    .join("");
}

function basis({ fit, decision }: Result): string[] {
  const wins = (share: number): number => Number((50 * share).toFixed(1));
  return paragraph(
    `From ${plural(fit.judgments, "judgment")} on ${plural(fit.examples, "example")}. Points are ` +
      `wins minus losses in 100 head-to-heads. The margin, the gap too small to matter, is about ` +
      `${points(decision.margin)} (${wins(1 + decision.margin)} wins to ${wins(1 - decision.margin)}).` +
      (decision.boundary === "sequential"
        ? " Verdicts allow for repeated looks at growing data."
        : ""),
  );
}

function naiveChoices({ configs, decision }: Result): string[] {
  const byId = (id: string | null): ConfigResult | undefined =>
    configs.find((config) => config.id === id);
  const choice = byId(decision.deploy ?? decision.leader);
  return decision.naive.flatMap(({ by, id }) => {
    const other = byId(id);
    if (!choice || !other) return [];
    const [theirs, ours] = [other, choice].map((config) =>
      by === "meanScore"
        ? formatScore(config.meanScore ?? Number.NaN)
        : percent(winRate(config) ?? 0),
    );
    const measure = by === "meanScore" ? "average score" : "raw win rate";
    return paragraph(`Ranking by ${measure} would have chosen ${id} (${theirs} against ${ours}).`);
  });
}

/** Each verdict's reason, with configs that share one listed together. */
function reasons({ configs, decision }: Result): string[] {
  const byId = new Map(configs.map((config) => [config.id, config]));
  const order = [decision.deploy ?? [], decision.reserve, decision.testNext, decision.prune].flat();
  const groups = new Map<string, ConfigResult[]>();
  for (const config of [
    ...order.flatMap((id) => byId.get(id) ?? []),
    ...configs.filter((c) => !c.verdict),
  ]) {
    const group = groups.get(config.reason);
    if (group) group.push(config);
    else groups.set(config.reason, [config]);
  }
  const all = [...groups.values()];
  const hidden = all.slice(MOST_REASONS).flat().length;
  return [
    "Why",
    ...all.slice(0, MOST_REASONS).flatMap((group) => {
      const [{ verdict, reason }] = group;
      return paragraph(
        `${listOf(
          group.map(({ id }) => id),
          4,
        )}: ${reason}`,
        `  ${(verdict ?? "-").padEnd(11)}`,
      );
    }),
    ...(hidden > 0
      ? [`  --json gives the reasons for the other ${plural(hidden, "config")}.`]
      : []),
  ];
}

function judges({ agreement, decision }: Result): string[] {
  return agreement.flatMap(({ judges: names, sets, observed, chance, kappa, lower, upper }) => {
    const interval =
      lower === null || upper === null
        ? ""
        : ` (${percent(decision.confidence)} interval ${lower.toFixed(2)} to ${upper.toFixed(2)})`;
    return paragraph(
      `On ${plural(sets, "shared set")}, ${listOf(names)} order ${percent(observed)} of pairs alike, ` +
        `where chance gives ${percent(chance)}${kappa === null ? "" : `: kappa ${kappa.toFixed(2)}${interval}`}.`,
    );
  });
}

function spending({ sweep, spend }: Result): string[] {
  if (!sweep || !spend) return [];
  const cost =
    spend.cost === null
      ? ""
      : `, ${money(spend.cost)}${spend.unpriced > 0 ? ` and ${plural(spend.unpriced, "call")} of unknown cost` : ""}`;
  const unanswered =
    spend.unanswered > 0
      ? ` ${plural(spend.unanswered, "call")} never answered and may have been billed` +
        `${spend.possiblyBilled > 0 ? ` (about ${money(spend.possiblyBilled)})` : ""}.`
      : "";
  return paragraph(
    `Sweep ${sweep.name}, label ${sweep.label}: ${plural(spend.runs, "run")}, ` +
      `${plural(spend.judgeCalls, "judge call")}${cost}.${sweep.stopped === "decided" ? " It stopped at its decision." : ""}${unanswered}`,
  );
}
