import type { ConfigResult } from "./result.ts";

type Span = Record<"low" | "mid" | "high", number>;

/**
 * A config's quality on the scale that its verdict rests on: its mean score, or its utility. The
 * interval is for comparing configs, so it leaves out the noise that they all share.
 */
export function qualityOf(config: ConfigResult): Span | null {
  const [lead, level] = [leadOverAverage(config), (config.score ?? 0) - (config.scoreLead ?? 0)];
  return lead && { low: lead.low + level, mid: lead.mid + level, high: lead.high + level };
}

/** The same less the average config's, which is 0 for utilities already. */
export function leadOverAverage(config: ConfigResult): Span | null {
  const [low, mid, high] =
    config.scoreLead === null
      ? [config.lower, config.utility, config.upper]
      : [config.scoreLower, config.scoreLead, config.scoreUpper];
  return mid === null ? null : { low: low ?? mid, mid, high: high ?? mid };
}
