// A month of simulated live traffic. Hard requests mostly go to the large model, so plain means mislead.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { mean } from "simple-statistics";
import { range } from "../../src/core/column.ts";
import type { Log } from "../../src/core/log.ts";
import { getOrInsert } from "../../src/core/maps.ts";
import type { Random } from "../../src/core/random.ts";
import { Requests } from "../../src/formats/log/requests.ts";

export const DAYS = 30;
export const MMLU = join(process.env.BESTWORST_DATA ?? "../shared/data", "mmlu-routing");
const HARD = 0.4;

/** For each config, a figure on easy requests and on hard ones. */
type Rates = readonly (readonly number[])[];

/** Where requests come from. The first config is the dearest and gets the hard ones, and the last gets the easy ones. */
interface Source {
  /** Each config's mean score over all the traffic, and then that of the policy's own choices. */
  readonly truth: readonly number[];
  /** A new user, as a function that gives their next request: its kind, and what each config would score on it. */
  readonly user: (random: Random) => () => { kind: number; score: (config: number) => number };
}

export interface World {
  readonly source: () => Source;
  /** The share of users who are held out, on each day. */
  readonly holdout?: (day: number) => number;
  /** Whether the log has the router's record. Without it, it has no segment either. */
  readonly hasRecord?: boolean;
  /** The chance that a result is rated. */
  readonly rated?: (config: number, score: number) => number;
  /** Whether a held-out request may get this config. */
  readonly mayGet?: (config: number, kind: number) => boolean;
  /** The share of runs that keep a rule whose limit is 0.9. */
  readonly safe?: Rates;
  readonly perDay?: number;
  /** Whether no other policy is truly better than the one that is served. */
  readonly isUnbeatable?: boolean;
}

export const overall = ([easy, hard]: readonly number[]): number => (1 - HARD) * easy + HARD * hard;

/** Each user has a mood, and a taste for each config. */
const passing = (rates: Rates) => (): Source => ({
  truth: [...rates, [rates[rates.length - 1][0], rates[0][1]]].map(overall),
  user: (random) => {
    const mood = 0.12 * (random() - 0.5);
    const tastes = rates.map(() => mood + 0.08 * (random() - 0.5));
    return () => {
      const kind = Number(random() < HARD);
      return { kind, score: (config) => Number(random() < rates[config][kind] + tastes[config]) };
    };
  },
});

/** Both models' real results. Each user keeps to one subject, and a long question counts as hard. */
function replayed(): Source {
  const rows = ["train.csv", "test.csv"].flatMap((name): Record<string, string>[] =>
    parse(readFileSync(join(MMLU, name)), { columns: true }),
  );
  const subjects = new Map<string, { kind: number; scores: number[] }[]>();
  const questions = rows.map((row) => {
    const scores = [row["gpt-4"], row.mixtral].map((cell) => Number(cell === "True"));
    const question = { kind: Number(row.prompt.length > 400), scores };
    const kin = getOrInsert(subjects, row.subject, () => []);
    kin.push(question);
    return { ...question, kin };
  });
  return {
    truth: [0, 1, undefined].map((config) =>
      mean(questions.map(({ kind, scores }) => scores[config ?? 1 - kind])),
    ),
    user: (random) => {
      const { kin } = questions[Math.floor(random() * questions.length)];
      return () => {
        const { kind, scores } = kin[Math.floor(random() * kin.length)];
        return { kind, score: (config) => scores[config] };
      };
    },
  };
}

const APART = passing([
  [0.87, 0.645],
  [0.85, 0.4],
]);
const THREE = passing([
  [0.87, 0.645],
  [0.7, 0.4],
  [0.85, 0.4],
]);
/** The cheap config is a little more than the margin behind, which is where a wrong deploy is likeliest. */
const ON_THE_MARGIN = passing([
  [0.86, 0.56],
  [0.86, 0.5075],
]);

export const LIVE_WORLDS = {
  "11 points apart": { source: APART, perDay: 400 },
  "three configs, with the record": { source: THREE, holdout: () => 0.5, hasRecord: true },
  "just past the margin": {
    source: ON_THE_MARGIN,
    holdout: () => 0.6,
    hasRecord: true,
    isUnbeatable: true,
  },
  "a holdout of 4%": {
    source: ON_THE_MARGIN,
    holdout: () => 0.04,
    hasRecord: true,
    isUnbeatable: true,
  },
  "three configs that are alike": {
    source: passing(range(3).map(() => [0.8, 0.5])),
    holdout: () => 0.5,
    hasRecord: true,
    isUnbeatable: true,
  },
  "a holdout that shrinks": { source: THREE, holdout: (day) => (day < 10 ? 0.6 : 0.1) },
  "thumbs on 5%": { source: APART, holdout: () => 1, rated: () => 0.05, perDay: 400 },
  "half of one config's failures go unrated": {
    source: APART,
    holdout: () => 0.6,
    rated: (config, score) => (config === 1 && score === 0 ? 0.45 : 0.9),
  },
  "one config never gets a hard request": {
    source: THREE,
    holdout: () => 0.6,
    mayGet: (config, kind) => config !== 2 || kind === 0,
  },
  "the best config just breaks a rule": {
    source: APART,
    holdout: () => 0.6,
    safe: [
      [0.835, 0.99],
      [0.99, 0.99],
    ],
  },
  "routing beats every config": {
    source: passing([
      [0.75, 0.65],
      [0.9, 0.35],
    ]),
    hasRecord: true,
    isUnbeatable: true,
  },
  "MMLU replayed": { source: replayed, perDay: 400 },
  "MMLU replayed, with the record": { source: replayed, hasRecord: true, perDay: 400 },
} satisfies Record<string, World>;

/** Users come back unequally often, and each keeps one draw. */
export function monthOf(world: World, source: Source, random: Random): Log {
  const { holdout = () => 0.2, hasRecord, rated, mayGet, safe, perDay = 150 } = world;
  const configs = range(source.truth.length - 1);
  const users = range(10 * perDay).map(() => ({
    held: random(),
    pick: random(),
    ask: source.user(random),
  }));
  const requests = new Requests(safe ? ["safe"] : []);
  for (const request of range(DAYS * perDay)) {
    const user = Math.floor(users.length * random() ** 1.5);
    const { held, pick, ask } = users[user];
    const [{ kind, score: scoreOf }, share] = [ask(), holdout(Math.floor(request / perDay))];
    const candidates = configs.filter((config) => mayGet?.(config, kind) ?? true);
    const choice = kind ? 0 : configs.length - 1;
    const config = held < share ? candidates[Math.floor(pick * candidates.length)] : choice;
    const score = scoreOf(config);
    const assignment = {
      config: { id: String(config), levels: {} },
      probability: share / candidates.length + (config === choice ? 1 - share : 0),
      cluster: String(user),
      segment: hasRecord ? [String(kind)] : [],
      policyChoice: hasRecord ? String(choice) : "",
      candidates: hasRecord ? candidates.join() : "",
      route: "",
      text: undefined,
    };
    requests.add("", assignment, [
      random() < (rated?.(config, score) ?? 1) ? score : Number.NaN,
      0.01 / 3 ** config,
      Number.NaN,
      ...(safe ? [Number(random() < safe[config][kind])] : []),
    ]);
  }
  return { ...requests.build([], "score"), hasChances: true };
}
