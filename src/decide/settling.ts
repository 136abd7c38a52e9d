// What a conclusion depends on, and the command that settles it.

import type { Bias } from "../stats/settings.ts";
import { DIRECTIONS, type Direction } from "./direction.ts";
import type { Concluded, Fact, Failures, Outcome, Unknown } from "./facts.ts";
import type { Finding } from "./withholding.ts";

export type DependenceFinding = Extract<Fact, { code: "depends-on" }> & {
  readonly withhold?: boolean;
};

export function isDependence(finding: Finding | undefined): finding is DependenceFinding {
  return finding !== undefined && "answers" in finding;
}

export function isAboutDirection(finding: Finding | undefined): finding is DependenceFinding {
  return isDependence(finding) && finding.unknown.about === "direction";
}

/** The findings, where one that the score's direction is unknown now has the answer each way. */
export function withEachDirection(
  findings: readonly Finding[],
  conclude: (better: Direction) => Concluded,
): Finding[] {
  return findings.map((finding) => {
    if (!isDependence(finding) || finding.unknown.about !== "direction") return finding;
    const { unknown } = finding;
    const answers = DIRECTIONS.map((better) => ({
      ...conclude(better),
      unknown: { ...unknown, better },
    }));
    return { ...finding, answers };
  });
}

/** The ways to put a question again. */
export interface Rerun {
  /** The command that was given, with these options too. */
  readonly again: (options?: object) => string;
  /** For a sweep, the command that makes these configs' failed calls again. */
  readonly retry?: (configs: readonly string[]) => string;
}

/** Where no option settles it, this is the command to give once the evidence is mended. */
export function commandToSettle(
  { unknown, failures }: DependenceFinding,
  { again, retry }: Rerun,
  adjust: readonly Bias[],
): string {
  if (unknown.about === "failures" && retry)
    return retry(failures.flatMap(({ shares }) => shares.map(({ id }) => id)));
  if (unknown.about === "drift" && retry) return again({ label: unknown.latest });
  return again(optionsToSettle(unknown, adjust));
}

function optionsToSettle(unknown: Unknown, adjust: readonly Bias[]): object {
  switch (unknown.about) {
    // Leaving many runs out may leave too few, so only this way is sure to give an answer.
    case "failures":
      return { onError: "worst" };
    case "direction":
      return { better: "lower" };
    case "position":
      return unknown.isConfounded ? {} : { adjust: [...adjust, "position"] };
    case "column":
      return { example: unknown.column };
    case "periods":
      return { period: "none" };
    case "repeats":
      return { weight: "equal" };
    default:
      return {};
  }
}

/** What one reading, taken alone, would conclude. */
type OutcomeUnder = Outcomes & { readonly unknown: Unknown };
type Outcomes = Extract<Concluded, { outcome: Outcome }>;

/**
 * The finding that `dissent` keeps a question open, where the main reading gives `main`. Failures
 * can be read in several ways, so a dissent about them is listed with all the others that are about them.
 */
export function dependenceOn(
  dissent: OutcomeUnder,
  main: Outcomes,
  others: readonly OutcomeUnder[],
  failures: readonly Failures[],
): DependenceFinding {
  const { unknown } = dissent;
  const isOfFailures = unknown.about === "failures";
  const kin = isOfFailures
    ? others.filter((other) => other.unknown.about === "failures")
    : [dissent];
  return {
    code: "depends-on",
    unknown,
    failures: isOfFailures ? failures : [],
    answers: [main, ...kin],
    isDecisive: true,
    withhold: true,
  };
}
