import { range } from "../core/column.ts";
import type { Warning } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { listOf, percent, plural, signed } from "../core/words.ts";
import { BIAS_LEVEL } from "../stats/bias/bias.ts";
import { picksExplainedByPosition } from "../stats/bias/position-share.ts";
import type { Evidence } from "./evidence.ts";
import { MIN_EXAMPLES } from "./settings.ts";
import { most } from "./verdicts.ts";

/** A warning about the evidence. One with `withhold`, a short reason, rules out deploy and prune. */
export interface EvidenceWarning extends Warning {
  readonly withhold?: string;
  /** Ids of configs that look better than they may be. If given, only what rests on them is withheld. */
  readonly flatters?: readonly string[];
}

/** Why a conclusion that rests on these configs must be withheld, if it must. */
export function reasonToWithhold(
  warnings: readonly EvidenceWarning[],
  restsOn: readonly string[],
): string | undefined {
  return warnings.find(
    ({ withhold, flatters }) => withhold && (flatters?.some((id) => restsOn.includes(id)) ?? true),
  )?.withhold;
}

/** When slots explain this share of at least this many picks, the picks say nothing else. */
const POSITION_DOMINANCE = { share: 0.9, picks: 20 };

export function warningsAbout(evidence: Evidence): EvidenceWarning[] {
  return [
    ...aboutFit(evidence),
    ...aboutCoverage(evidence),
    ...aboutPositions(evidence),
    ...aboutLength(evidence),
  ];
}

export function formatP(p: number): string {
  return p < 0.001 ? "p < 0.001" : `p = ${Number(p.toPrecision(2))}`;
}

function* aboutFit({
  data,
  counts,
  perConfig,
  sensitivityFits,
  settings,
}: Evidence): Generator<EvidenceWarning> {
  const failed = [perConfig, ...sensitivityFits].find((fit) => !fit.converged);
  if (failed) {
    yield {
      code: "not-converged",
      message:
        `The fit did not converge in ${plural(failed.iterations, "pass", "passes")}, so its ` +
        "utilities are not to be relied on. A tighter prior, such as --prior 1, usually cures it.",
      withhold: "the fit did not converge",
    };
  }
  if (counts.examples < MIN_EXAMPLES && data.configs.length > 1) {
    const have = plural(counts.examples, "example");
    yield {
      code: "few-examples",
      message:
        `Errors from ${have} are too rough to deploy or prune on. That takes at least ` +
        `${MIN_EXAMPLES} different examples; more judgments of the same ones do not count.`,
      withhold: `it takes ${MIN_EXAMPLES} examples to deploy or prune, and this has ${counts.examples}`,
    };
  }
  if (data.configs.length > LIMITS.denseConfigs) {
    yield {
      code: "approximate-errors",
      message:
        `With more than ${LIMITS.denseConfigs} configs, errors are approximate and can be too ` +
        "small, so there is no deploy, prune or factorial fit. For those, fit a shortlist.",
      withhold: `errors are only approximate above ${LIMITS.denseConfigs} configs`,
    };
  }
  if (settings.errors === "model" && counts.judgments > counts.examples) {
    yield {
      code: "unclustered-errors",
      message:
        "--errors model counts several judgments of one example as independent, which can make " +
        "the intervals too narrow and void the stated confidence.",
    };
  }
}

function* aboutCoverage({
  data,
  compared,
  unbounded,
  retired,
}: Evidence): Generator<EvidenceWarning> {
  const names = (configs: readonly number[], limit?: number): string =>
    listOf(
      configs.map((i) => data.configs[i].id),
      limit,
    );
  if (compared.length > 1) {
    const groups = listOf(compared.map((group) => `{${names(group, 4)}}`));
    yield {
      code: "disconnected",
      message:
        `The configs form ${compared.length} groups that were never compared with each other: ` +
        `${groups}. Utilities compare only within a group. Add sets that mix the groups.`,
    };
  }
  const covered = new Set(compared.flat());
  const outside = range(data.configs.length).filter((i) => !covered.has(i) && !retired.has(i));
  if (outside.length > 0 && compared.length > 0) {
    yield {
      code: "not-compared",
      message: `No verdict covers what was never compared with anything: ${names(outside)}.`,
    };
  }
  if (unbounded.length > 0) {
    yield {
      code: "rests-on-prior",
      message:
        `These never lost to, or never beat, the other configs: ${names(unbounded, 8)}. The ` +
        "data gives the direction of the gap, and its size rests on the prior.",
    };
  }
}

function* aboutPositions({
  data,
  bias: { position },
  settings,
}: Evidence): Generator<EvidenceWarning> {
  if (!position) return;
  const dominated = (["best", "worst"] as const)
    .map((end) => ({ end, ...picksExplainedByPosition(data, end) }))
    .find(
      ({ picks, explained }) =>
        picks >= POSITION_DOMINANCE.picks && explained >= POSITION_DOMINANCE.share * picks,
    );
  const top = most(position.slots, (slot) => slot.estimate);
  const bottom = most(position.slots, (slot) => -slot.estimate);
  if (dominated) {
    yield {
      code: "position-bias",
      message:
        `The slot alone explains ${percent(dominated.explained / dominated.picks)} of the ${dominated.end} picks, so they may say ` +
        "nothing about the outputs. Check the judge, and shuffle what it is shown. If the order " +
        "in a file is not the order that the judge saw, pass --position none.",
      withhold: "the slot that an output was shown in explains nearly every pick",
    };
  } else if (position.confounded) {
    const asked = settings.adjust.includes("position");
    yield {
      code: "position-confounded",
      message:
        "Configs kept to their own slots, so a judge's liking for a slot cannot be told apart " +
        "from a better config, or adjusted for. Shuffle the order in which outputs are shown.",
      withhold: asked ? "slot and config cannot be told apart" : undefined,
    };
  } else if (position.pValue !== null && position.pValue < BIAS_LEVEL && top && bottom) {
    yield {
      code: "position-bias",
      message:
        `The judge favours slot ${top.slot} over slot ${bottom.slot} by ` +
        `${(top.estimate - bottom.estimate).toFixed(2)} in utility (${formatP(position.pValue)}). ` +
        remedy("position", position.adjusted) +
        (position.adjusted ? "" : " Verdicts hold with or without it."),
    };
  }
}

function* aboutLength({ bias: { length }, settings }: Evidence): Generator<EvidenceWarning> {
  if (length?.confounded) {
    yield {
      code: "length-confounded",
      message:
        "Each config keeps to its own length of output, so a judge's liking for length cannot be " +
        "told apart from a better config, or adjusted for.",
      withhold: settings.adjust.includes("length")
        ? "length and config cannot be told apart"
        : undefined,
    };
  } else if (length?.perDoubling && length.pValue !== null && length.pValue < BIAS_LEVEL) {
    const { estimate } = length.perDoubling;
    yield {
      code: "length-bias",
      message:
        `${estimate > 0 ? "Longer" : "Shorter"} outputs win more often: a tenth more length is worth ` +
        `${signed(estimate * Math.log2(1.1))} in utility (${formatP(length.pValue)}). That is bias only if they ` +
        `are not really better. ${remedy("length", length.adjusted)}`,
    };
  }
}

function remedy(bias: string, adjusted: boolean): string {
  return adjusted ? "It has been taken out of the utilities." : `--adjust ${bias} takes it out.`;
}
