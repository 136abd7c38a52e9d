import type { Scale } from "./estimators/estimator.ts";

/** P(win) - P(lose) for a config that is ahead by this much utility. */
export function netPreference(utilityGap: number): number {
  return Math.tanh(utilityGap / 2);
}

/** The inverse of `netPreference`: logit((1 + net) / 2). */
export function utilityGap(net: number): number {
  return 2 * Math.atanh(net);
}

/** 55 wins to 45 among the pairs that are not ties, and never under two points. */
export function autoMargin(decisiveShare: number): number {
  return Math.max(0.02, 0.1 * decisiveShare);
}

/** A net preference in words: "10 points". */
export function points(net: number): string {
  const amount = Number((net * 100).toFixed(Math.abs(net) < 0.0995 ? 1 : 0));
  return `${amount} ${amount === 1 ? "point" : "points"}`;
}

export const NET_PREFERENCE: Scale = { fromGap: netPreference, toGap: utilityGap, words: points };
