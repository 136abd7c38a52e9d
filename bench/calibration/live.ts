// Live traffic that is looked at every day for a month. Hard requests mostly go to the large model, so plain means mislead.

import { range } from "../../src/core/column.ts";
import { counting, type Log, onRequests } from "../../src/core/log.ts";
import { type Random, seeded } from "../../src/core/random.ts";
import { analyseLog, hasEstimate } from "../../src/decide/live/analyse.ts";
import { intervalOn } from "../../src/decide/live/figure.ts";
import type { Interval } from "../../src/decide/result.ts";
import { type AnalysisSettings, DEFAULT_SETTINGS } from "../../src/decide/settings.ts";
import { Requests } from "../../src/formats/log/requests.ts";
import { twoSidedZ } from "../../src/stats/distributions.ts";
import type { Count } from "./messy.ts";
import { isRare } from "./targets.ts";

const DAYS = 30;
const IDS = ["large", "mid", "small"];
const COSTS = [0.01, 0.004, 0.001];
/** What the policy chooses for an easy request, and for a hard one. */
const CHOICES = [2, 0];
const HARD = 0.4;

interface World {
  /** For each config, its pass rate on easy requests and on hard ones. */
  readonly rates: readonly (readonly number[])[];
  /** The share of users who are held out, on each day. */
  readonly holdout?: (day: number) => number;
  /** Whether the log has the router's record. Without it, it has no segment either. */
  readonly hasRecord?: boolean;
  /** The chance that a result is rated. */
  readonly rated?: (config: number, score: number) => number;
  /** Whether a held-out request may get this config. */
  readonly mayGet?: (config: number, kind: number) => boolean;
  /** The share of each config's runs that keep a rule whose limit is 0.9, on easy requests and on hard ones. */
  readonly safe?: World["rates"];
  readonly perDay?: number;
}

const APART = [
  [0.87, 0.645],
  [0.8, 0.5],
  [0.85, 0.4],
];
/** The cheap configs are a little more than the margin behind, which is where a wrong deploy is likeliest. */
const ON_THE_MARGIN = [
  [0.86, 0.56],
  [0.839, 0.539],
  [0.86, 0.5075],
];

export const LIVE_WORLDS = {
  "11 points apart": { rates: APART },
  "11 points apart, with the record": { rates: APART, hasRecord: true },
  "on the margin": { rates: ON_THE_MARGIN, holdout: () => 0.6 },
  "a holdout of 2%": { rates: ON_THE_MARGIN, holdout: () => 0.02, hasRecord: true },
  "a holdout that shrinks": { rates: APART, holdout: (day) => (day < 10 ? 0.6 : 0.1) },
  "thumbs on 5%": { rates: APART, holdout: () => 0.6, rated: () => 0.05, perDay: 400 },
  "half of small's failures go unrated": {
    rates: APART,
    holdout: () => 0.6,
    rated: (config, score) => (config === 2 && score === 0 ? 0.45 : 0.9),
  },
  "small never gets a hard request": {
    rates: APART,
    holdout: () => 0.6,
    mayGet: (config, kind) => config !== 2 || kind === 0,
  },
  "the best config just breaks a rule": {
    rates: APART,
    holdout: () => 0.6,
    hasRecord: true,
    safe: [
      [0.83, 0.99],
      [0.99, 0.99],
      [0.99, 0.99],
    ],
  },
  "routing beats every config": {
    rates: [
      [0.75, 0.65],
      [0.75, 0.5],
      [0.9, 0.35],
    ],
    holdout: () => 0.3,
    hasRecord: true,
  },
} satisfies Record<string, World>;

export interface LiveJob {
  readonly name: keyof typeof LIVE_WORLDS;
  readonly experiments: number;
  readonly seed: number;
}

/** A miss is an interval that left out the truth on any day. */
export type LiveCell = LiveJob & Record<"misses" | "gainMisses" | "wrong" | "answered", Count>;

export function liveMisses(cell: LiveCell): string[] {
  const names = { misses: "intervals miss", gainMisses: "gains miss", wrong: "wrong verdicts" };
  return Object.entries(names).flatMap(([count, name]) =>
    isRare(cell[count as keyof typeof names]) ? [] : `${name} over 5%`,
  );
}

export function calibrateLive(job: LiveJob): LiveCell {
  const world: World = LIVE_WORLDS[job.name];
  const overall = ([easy, hard]: readonly number[]): number => (1 - HARD) * easy + HARD * hard;
  const truth = world.rates.map(overall);
  const allowed = range(IDS.length).filter(
    (config) => overall(world.safe?.[config] ?? [1, 1]) >= 0.9,
  );
  const best = Math.max(...allowed.map((config) => truth[config]));
  const own = overall(CHOICES.map((config, kind) => world.rates[config][kind]));
  const settings: AnalysisSettings = {
    ...DEFAULT_SETTINGS,
    boundary: "sequential",
    scoreMargin: 0.02,
    require: world.safe && ["safe >= 0.9"],
  };
  const leavesOut = ({ lower, upper }: Interval, value: number): boolean =>
    value < lower || value > upper;
  const times = { misses: 0, gainMisses: 0, wrong: 0, answered: 0 };
  for (const experiment of range(job.experiments)) {
    const log = monthOf(world, seeded("live", job.seed, job.name, experiment));
    const missed = new Set<number>();
    let [hasMissedGain, isWrong, isAnswered] = [false, false, false];
    for (const day of range(DAYS)) {
      const soFar = onRequests(log, counting((log.kind.length * (day + 1)) / DAYS));
      const { arms, decision, policy } = analyseLog(soFar, settings);
      for (const [config, arm] of arms.entries())
        if (
          hasEstimate(arm) &&
          leavesOut(intervalOn(arm.score, undefined, twoSidedZ(0.95)), truth[config])
        )
          missed.add(config);
      // A config that only seems to keep the rule is still a rival, so the gain is checked where there is no rule.
      const gain = world.safe ? undefined : policy.own?.gain;
      hasMissedGain ||= gain !== undefined && leavesOut(gain, own - best);
      const { deploy, verdicts } = decision;
      isWrong ||=
        (deploy !== null && (!allowed.includes(deploy) || truth[deploy] < best - 0.02)) ||
        verdicts.get(truth.indexOf(best))?.verdict === "prune" ||
        (policy.standing === "better" && own <= best);
      isAnswered ||= deploy !== null || policy.standing === "better";
    }
    times.misses += missed.size;
    times.gainMisses += Number(hasMissedGain);
    times.wrong += Number(isWrong);
    times.answered += Number(isAnswered);
  }
  const of = job.experiments;
  return {
    ...job,
    misses: { times: times.misses, of: of * IDS.length },
    gainMisses: { times: times.gainMisses, of: world.hasRecord && !world.safe ? of : 0 },
    wrong: { times: times.wrong, of },
    answered: { times: times.answered, of },
  };
}

/** Users come back unequally often. Each keeps one draw, has a mood, and has a taste for each config. */
function monthOf(world: World, random: Random): Log {
  const { rates, holdout = () => 0.2, hasRecord, rated, mayGet, safe, perDay = 150 } = world;
  const users = range(10 * perDay).map(() => {
    const mood = 0.12 * (random() - 0.5);
    return {
      held: random(),
      pick: random(),
      tastes: IDS.map(() => mood + 0.08 * (random() - 0.5)),
    };
  });
  const requests = new Requests(safe ? ["safe"] : []);
  for (const request of range(DAYS * perDay)) {
    const user = Math.floor(users.length * random() ** 1.5);
    const { held, pick, tastes } = users[user];
    const [kind, share] = [Number(random() < HARD), holdout(Math.floor(request / perDay))];
    const candidates = range(IDS.length).filter((config) => mayGet?.(config, kind) ?? true);
    const drawn = candidates[Math.floor(pick * candidates.length)];
    const config = held < share ? drawn : CHOICES[kind];
    const score = Number(random() < rates[config][kind] + tastes[config]);
    const assignment = {
      config: { id: IDS[config], levels: {} },
      probability: share / candidates.length + (config === CHOICES[kind] ? 1 - share : 0),
      cluster: String(user),
      segment: [],
      policyChoice: hasRecord ? IDS[CHOICES[kind]] : "",
      candidates: hasRecord ? candidates.map((each) => IDS[each]).join() : "",
      route: "",
      text: undefined,
    };
    requests.add("", assignment, [
      random() < (rated?.(config, score) ?? 1) ? score : Number.NaN,
      COSTS[config],
      Number.NaN,
      ...(safe ? [Number(random() < safe[config][kind])] : []),
    ]);
  }
  return { ...requests.build([], "score"), hasChances: true };
}
