// How a report writes quality and leads, on the scale that its verdicts rest on.

import { formatCount, formatScore, plural, signed } from "../core/words.ts";
import { netPreference } from "../decide/margin.ts";
import type {
  ConfigResult,
  Interval,
  Result,
  Sample,
  ScaleFields,
  Units,
} from "../decide/result.ts";
import type { Scale, Span } from "./document.ts";
import { qualityOf } from "./fields.ts";

type Format = (value: number) => string;

/** A difference between two percentages, given as a share: "10 points". */
export function points(gap: number): string {
  const amount = Number((gap * 100).toFixed(Math.abs(gap) < 0.0995 ? 1 : 0));
  return `${amount} ${amount === 1 ? "point" : "points"}`;
}

/** The same for a table: "+10". */
export function wholePoints(gap: number): string {
  const amount = Math.round(100 * gap);
  return amount > 0 ? `+${amount}` : String(amount + 0);
}

/** How often a config with this net preference wins a head-to-head: "55%". */
export function winShare(net: number): string {
  return `${Math.round(50 * (1 + net))}%`;
}

/**
 * A lead or a margin, in words that can follow "by". It is "2 points" between pass rates, "0.02"
 * between graded scores, and "55% to 45%" for picks.
 */
export function leadInWords({ passFail }: Pick<Units, "passFail">, lead: number): string {
  if (passFail) return points(lead);
  if (passFail === false) return String(Number(lead.toPrecision(Math.abs(lead) < 100 ? 2 : 3)));
  const digits = Math.abs(lead) < 0.02 ? 1 : 0;
  const wins = Number((50 * (1 + lead)).toFixed(digits));
  return `${wins}% to ${Number((100 - wins).toFixed(digits))}%`;
}

/** A lead for a table: "+3.1" points between pass rates, "+0.031" between graded scores, and for picks the win rate. */
export function signedLead({ passFail }: Pick<Units, "passFail">, lead: number): string {
  if (passFail === null) return winShare(lead);
  const size = Math.abs(lead);
  const digits = passFail ? (100 * size).toFixed(1) : formatScore(size);
  return `${lead < 0 && Number(digits) !== 0 ? "-" : "+"}${digits}`;
}

/** A lead with its interval, for a table: "33% (27% to 39%)". */
export function leadWithInterval(units: Pick<Units, "passFail">, lead: Interval): string {
  const [estimate, lower, upper] = [lead.estimate, lead.lower, lead.upper].map((end) =>
    signedLead(units, end),
  );
  return `${estimate} (${lower} to ${upper})`;
}

/** "60 examples", or "60 examples in 5 clusters". */
export function sampleInWords({ examples, allExamples, clusters }: Sample): string {
  const grouped = clusters === null ? "" : ` in ${plural(clusters, "cluster")}`;
  const weighed =
    examples < (clusters ?? allExamples) ? ` (worth ${formatCount(examples)} of equal weight)` : "";
  return plural(allExamples, "example") + grouped + weighed;
}

export function passRate(share: number): string {
  return `${Number((100 * share).toFixed(1)).toFixed(1)}%`;
}

export interface QualityFormats {
  readonly name: "Utility" | "Mean score" | "Pass rate" | "Rate";
  /** A config's quality, a difference of two, and a difference's error. */
  readonly level: Format;
  readonly gap: Format;
  readonly error: Format;
  /** The same for an axis, whose values are round already. */
  readonly levelTick: Format;
  readonly gapTick: Format;
  /** A plain average of scores, whatever the verdicts rest on. */
  readonly average: Format;
}

const inHundred: Format = (share) => String(Number((100 * share).toPrecision(6)));

export const UTILITY: QualityFormats = {
  name: "Utility",
  level: signed,
  gap: signed,
  error: (error) => error.toFixed(2),
  levelTick: String,
  gapTick: String,
  average: formatScore,
};

const MEAN_SCORE: QualityFormats = {
  ...UTILITY,
  name: "Mean score",
  level: formatScore,
  gap: (gap) => signedLead({ passFail: false }, gap),
  error: formatScore,
};

const PASS_RATE: QualityFormats = {
  name: "Pass rate",
  level: passRate,
  gap: (gap) => signedLead({ passFail: true }, gap),
  error: (error) => (100 * error).toFixed(1),
  levelTick: (share) => `${inHundred(share)}%`,
  gapTick: inHundred,
  average: passRate,
};

export function formatsOf({
  passFail,
  better,
}: Pick<ScaleFields, "passFail" | "better">): QualityFormats {
  if (passFail === null) return UTILITY;
  if (!passFail) return MEAN_SCORE;
  // A score of 1 is a pass only if it is the good one.
  return better === "higher" ? PASS_RATE : { ...PASS_RATE, name: "Rate" };
}

/** The axis of a chart of fitted qualities. Utilities are drawn as win rates, which need no explaining. */
export function qualityAxis(
  units: Pick<ScaleFields, "passFail" | "better">,
): Scale & { readonly of: (quality: number) => number } {
  const { name, levelTick } = formatsOf(units);
  return units.passFail === null
    ? {
        title: "Win rate against an average config",
        format: PASS_RATE.levelTick,
        of: (utility) => (1 + netPreference(utility)) / 2,
      }
    : { title: name, format: levelTick, of: (score) => score };
}

/** What a report shows first of each config: its score, or its win rate against one config. */
export interface MainFigure extends Pick<QualityFormats, "level" | "levelTick" | "gapTick"> {
  readonly name: string;
  /** The config that every lead is over. */
  readonly reference: string | undefined;
  /** What to add to the name, if the figure depends on that config or points down. */
  readonly against: string;
  readonly of: (config: ConfigResult) => Span | null;
}

export function mainFigureOf({ configs, decision }: Result): MainFigure {
  const reference = configs.find(({ lead }) => lead?.lower === 0 && lead.upper === 0)?.id;
  if (decision.by === "score")
    return {
      ...formatsOf(decision),
      reference,
      against: decision.better === "lower" ? " (lower is better)" : "",
      of: (config) => {
        const span = qualityOf(config, decision);
        // No pass rate lies outside 0 to 100%, whatever its standard error.
        return span && decision.passFail
          ? { ...span, low: Math.max(0, span.low), high: Math.min(1, span.high) }
          : span;
      },
    };
  const rate = (net: number): number => (1 + net) / 2;
  return {
    ...PASS_RATE,
    name: "Win rate",
    reference,
    against: ` against ${reference}`,
    level: (share) => `${Math.round(100 * share)}%`,
    gapTick: (net) => PASS_RATE.levelTick(rate(net)),
    of: ({ lead }) =>
      lead && { low: rate(lead.lower), mid: rate(lead.estimate), high: rate(lead.upper) },
  };
}
