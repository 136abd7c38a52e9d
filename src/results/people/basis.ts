import { judgedBy } from "../../decide/analyse.ts";
import { withChecks } from "../../decide/checks/check.ts";
import { checkJudge, OVERRULED, type Votes } from "../../decide/people/check.ts";
import type { EvidenceWarning } from "../../decide/withholding.ts";
import { PEOPLE } from "../../spec/stored.ts";
import { type Gathered, gatherSweep } from "../gather.ts";
import type { Sweep } from "../sweep.ts";

/** Findings about the outputs hold whoever judges them. */
const OF_OUTPUTS = /-outputs$|^(repeated-examples|stored-thinking|failed-runs|unmeasured-runs)$/;

export function aboutOutputs({ data, settings, warnings }: Gathered): EvidenceWarning[] {
  return withChecks(data, settings, warnings, { isPlanned: true }).filter(({ code }) =>
    OF_OUTPUTS.test(code),
  );
}

export function votesIn({ data, gaps }: Gathered, judge: Gathered): Votes {
  return { data, count: gaps.picks, warnings: () => aboutOutputs(judge) };
}

/** For the gate and routing: people's picks if the design goes by those, and else the judge's, withheld if it is overruled. */
export function gatherOnBasis(
  sweep: Sweep,
  options: NonNullable<Parameters<typeof gatherSweep>[1]>,
): Gathered {
  const { design, asRun, results } = sweep;
  const isChecked = sweep === asRun && !design.people;
  const theirs = (): Gathered =>
    gatherSweep(sweep.judgedBy(PEOPLE), {
      ...options,
      overrides: { ...options.overrides, boundary: "sequential" },
    });
  if (isChecked && design.analysis.basis === "people") return theirs();
  const gathered = gatherSweep(sweep, options);
  if (!isChecked || results.reviewers().length === 0) return gathered;
  const { check } = checkJudge(
    judgedBy(gathered.data, gathered.settings, []),
    votesIn(theirs(), gathered),
  );
  const message = `${OVERRULED.fact} Pass --judge people to go by their votes.`;
  const warning = { code: "overruled", withhold: OVERRULED.withhold, message };
  return check.status === "overruled"
    ? { ...gathered, warnings: [warning, ...gathered.warnings] }
    : gathered;
}
