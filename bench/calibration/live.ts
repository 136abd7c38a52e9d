// A log of live traffic that is looked at every day for a month.

import { range } from "../../src/core/column.ts";
import { InputError } from "../../src/core/errors.ts";
import { counting, type Log, onRequests } from "../../src/core/log.ts";
import { seeded } from "../../src/core/random.ts";
import { analyseLog, hasEstimate } from "../../src/decide/live/analyse.ts";
import { intervalOn } from "../../src/decide/live/figure.ts";
import type { Interval } from "../../src/decide/result.ts";
import { type AnalysisSettings, DEFAULT_SETTINGS } from "../../src/decide/settings.ts";
import { inputFromLog } from "../../src/routing/log/input.ts";
import { decideRouting, type RoutingFacts } from "../../src/routing/routing.ts";
import { twoSidedZ } from "../../src/stats/distributions.ts";
import { DAYS, LIVE_WORLDS, monthOf, overall, type World } from "./live-worlds.ts";
import type { Count } from "./messy.ts";
import { isRare } from "./targets.ts";

const MARGIN = 0.02;

export interface LiveJob {
  readonly name: keyof typeof LIVE_WORLDS;
  readonly experiments: number;
  readonly seed: number;
  /** Whether to learn a policy from each month too, where there is nothing to gain. It is slow. */
  readonly isRouted: boolean;
}

const FAULTS = {
  misses: "intervals miss",
  gainMisses: "gains miss",
  wrong: "wrong verdicts",
  wrongRoutes: "needless routes",
  wrongChanges: "new policies wrongly called better",
};

/** Each counts the experiments in which it happened on any day. */
export type LiveCell = LiveJob & Record<keyof typeof FAULTS | "answered", Count>;

export function liveMisses(cell: LiveCell): string[] {
  return Object.entries(FAULTS).flatMap(([count, name]) =>
    isRare(cell[count as keyof typeof FAULTS]) ? [] : `${name} over 5%`,
  );
}

function leavesOut({ lower, upper }: Interval, value: number): boolean {
  return value < lower || value > upper;
}

/** A log with too few draws is refused, and then nothing is routed. */
function learntFrom(log: Log, settings: AnalysisSettings): RoutingFacts | undefined {
  try {
    return decideRouting(inputFromLog(log, settings, ["kind"]));
  } catch (error) {
    if (error instanceof InputError && error.code === "no-policy") return undefined;
    throw error;
  }
}

export function calibrateLive(job: LiveJob): LiveCell {
  const world: World = LIVE_WORLDS[job.name];
  const source = world.source();
  const [truth, [own]] = [source.truth.slice(0, -1), source.truth.slice(-1)];
  const allowed = range(truth.length).filter((at) => overall(world.safe?.[at] ?? [1, 1]) >= 0.9);
  const best = Math.max(...allowed.map((config) => truth[config]));
  const isRouted = job.isRouted && world.hasRecord === true && own <= best + 1e-9;
  const isChallenged = job.isRouted && world.isUnbeatable === true;
  const settings: AnalysisSettings = {
    ...DEFAULT_SETTINGS,
    boundary: "sequential",
    scoreMargin: MARGIN,
    require: world.safe && ["safe >= 0.9"],
  };
  const z = twoSidedZ(settings.confidence);
  const months = range(job.experiments).map((experiment) => {
    const log = monthOf(world, source, seeded("live", job.seed, job.name, experiment));
    const days = range(DAYS).map((day) => {
      const soFar = onRequests(log, counting((log.kind.length * (day + 1)) / DAYS));
      const { arms, decision, policy } = analyseLog(soFar, settings);
      const deploy = decision.deploy ?? undefined;
      const gain = policy.own?.gain;
      return {
        missed: arms.flatMap((arm, config) =>
          hasEstimate(arm) && leavesOut(intervalOn(arm.score, undefined, z), truth[config])
            ? config
            : [],
        ),
        hasMissedGain: gain !== undefined && leavesOut(gain, own - best),
        isWrong:
          (deploy !== undefined && (!allowed.includes(deploy) || truth[deploy] < best - MARGIN)) ||
          decision.verdicts.get(truth.indexOf(best))?.verdict === "prune" ||
          (policy.standing === "better" && own <= best),
        isAnswered: deploy !== undefined || policy.standing === "better",
      };
    });
    const learnt = isRouted || isChallenged ? learntFrom(log, settings) : undefined;
    return {
      days,
      routes: isRouted && learnt?.routed,
      changes: isChallenged && learnt?.change?.because === "better",
    };
  });
  const { experiments } = job;
  const onAnyDay = (fact: "hasMissedGain" | "isWrong" | "isAnswered", of = experiments): Count => ({
    times: months.filter(({ days }) => days.some((day) => day[fact])).length,
    of,
  });
  const missed = months.flatMap(({ days }) => [...new Set(days.flatMap((day) => day.missed))]);
  return {
    ...job,
    misses: { times: missed.length, of: experiments * truth.length },
    gainMisses: onAnyDay("hasMissedGain", world.hasRecord ? experiments : 0),
    wrong: onAnyDay("isWrong"),
    answered: onAnyDay("isAnswered"),
    wrongRoutes: {
      times: months.filter(({ routes }) => routes).length,
      of: isRouted ? experiments : 0,
    },
    wrongChanges: {
      times: months.filter(({ changes }) => changes).length,
      of: isChallenged ? experiments : 0,
    },
  };
}
