// Whether a config had a chance on all the traffic. Where it had none, the log cannot say how it would have done.

import type { Log } from "../../core/log.ts";
import { dot } from "../../stats/dense.ts";
import { byCluster, meanWeight, type Traffic } from "../../stats/doubly-robust.ts";
import type { Gap } from "./figure.ts";

/** A config that had no chance on more of the traffic than this has no estimate. A brief outage is less. */
const MOST_UNSEEN = 0.01;
/** If chance would give a config this many of a kind's clusters, and it has none, it was kept out. */
const DUE = 10;
/** Probabilities that were rounded for the log may be out by this much. */
const ROUNDING = 0.05;

export interface Overlap {
  readonly gaps: readonly Gap[];
  /** The share of the traffic on which it is shown to have had no chance, or too little to be seen. */
  readonly unseen: number;
  /** Whether that is too much for it to have an estimate. */
  readonly isPartial: boolean;
  /** How many times as often it was served as its probabilities allow, if that is beyond noise. */
  readonly excess: number | undefined;
  /** Whether it was served more or less often than its probabilities say, by no more than their rounding could explain. */
  readonly isRounded: boolean;
  /** Whether most of that excess is because its users came back more often, and not because it had too many. */
  readonly isUsedMore: boolean;
  /** The further share of the traffic that comes from users who never got it, and are far larger than any who did. */
  readonly outsized: number;
}

/** For each config, the share of the requests that it had no chance of, by what the log says outright. */
export function sharesWithNoChance({ data, kinds }: Log, traffic: Traffic): number[] {
  const { kind, cluster, sizes } = traffic;
  const [requests, clusters] = [0, 0].map(() => new Float64Array(kinds.length));

  const served = kinds.map(() => new Set<number>());
  const heaviest = data.configs.map(() => 0);
  for (let request = 0; request < kind.length; request++) {
    const at = kind[request];
    const config = data.runs.config[request];
    requests[at]++;
    clusters[at] += 1 / sizes[cluster[request]];
    served[at].add(config);
    heaviest[config] = Math.max(heaviest[config], data.weight[request]);
  }
  return data.configs.map((_, config) =>
    kinds.reduce((share, { candidates }, at) => {
      const hadChance = candidates
        ? candidates.includes(config)
        : served[at].has(config) || clusters[at] < DUE * heaviest[config];
      return hadChance ? share : share + requests[at] / kind.length;
    }, 0),
  );
}

/**
 * A config that was logged with the probability of the policy's own choice, as a fallback may be. Two configs cannot
 * both have had a better than even chance of one kind of request.
 */
export function loggedFallback({ data: { runs, weight }, kind, kinds }: Log): number | undefined {
  const ofChoice = kinds.map(() => new Set<number>());
  const choiceFor = (request: number): number | undefined => kinds[kind[request]].policyChoice;
  for (let request = 0; request < kind.length; request++)
    if (weight[request] < 2 && runs.config[request] === choiceFor(request))
      ofChoice[kind[request]].add(weight[request]);
  return runs.config.find(
    (config, request) =>
      config !== choiceFor(request) && ofChoice[kind[request]].has(weight[request]),
  );
}

interface Known {
  readonly noChance: number;
  /** Whether the log lists each request's candidates, so that a small shortfall can only be noise. */
  readonly isVouched: boolean;
  readonly rounding: Log["rounding"];
  /** The critical value for a test on so many clusters. */
  readonly critical: (clusters: number) => number;
}

/** The mean of a config's weights over all the requests tends to the share of them on which it had a chance. */
export function overlapOf(weights: Float64Array, traffic: Traffic, known: Known): Overlap {
  const { noChance, isVouched, rounding = 0 } = known;
  const { mean: mass, error, effective } = meanWeight(weights, traffic);
  const critical = known.critical(Math.max(1, effective));
  const shortfall = 1 - noChance - mass;
  const proven = Math.max(0, shortfall - critical * error);
  const share = Math.max(0, shortfall - (isVouched ? 2 * error : 0));
  const isLacking = !isVouched && proven > MOST_UNSEEN;
  const unseen = noChance + (proven > 0 ? share : 0);
  // Too many requests, even by no more than rounding explains, may include some that were not drawn for it.
  const surplus = -shortfall > critical * error ? -shortfall / mass : 0;
  const { sizes } = traffic;
  const ratios = byCluster(traffic, weights).map((total, user) => total / sizes[user]);
  const massOfUsers = ratios.reduce((sum, ratio) => sum + ratio, 0) / ratios.length;
  const beyond = outsizedShare(ratios, traffic) - unseen;
  const outsized = beyond > MOST_UNSEEN ? beyond : 0;
  return {
    gaps: [
      { about: "overlap", share: noChance, isShown: true },
      {
        about: "overlap",
        share: proven > 0 ? share : Math.max(0, share - outsized),
        isShown: proven > 0,
      },
      { about: "overlap", share: 2 * surplus, isShown: false },
      { about: "users", share: outsized, isShown: true },
    ],
    unseen,
    outsized,
    // A probability that is out by a little puts its weight out by that much times the weight squared.
    isRounded:
      noChance <= MOST_UNSEEN &&
      Math.abs(shortfall) > critical * error &&
      Math.abs(shortfall) < (rounding * dot(weights, weights)) / weights.length,
    isUsedMore: mass - massOfUsers > -shortfall / 2,
    isPartial: noChance > MOST_UNSEEN || isLacking,
    excess: -shortfall - critical * error > ROUNDING ? mass / (1 - noChance) : undefined,
  };
}

/**
 * The users who were drawn for a config stand for others of about their size. Users over twice as large as any of
 * them have only their own requests to go by, and this is the share of the traffic that those leave out.
 * @param ratios Each user's weight over their number of requests.
 */
function outsizedShare(ratios: Float64Array, { sizes, cluster }: Traffic): number {
  const highest = ratios.reduce((most, ratio) => Math.max(most, ratio), 1);
  // One who got the config only where the policy chose it anyway was not drawn for it.
  const largest = sizes.reduce(
    (most, size, user) => (ratios[user] ** 2 >= highest ? Math.max(most, size) : most),
    0,
  );
  let [requests, lacking] = [0, 0];
  for (let user = 0; user < sizes.length; user++) {
    if (sizes[user] <= 2 * largest) continue;
    requests += sizes[user];
    lacking += sizes[user] * (1 - ratios[user]);
  }
  // Where each request is drawn by itself, large users do get the config, and lack only this much by luck.
  const luck = 3 * Math.sqrt((highest - 1) * requests);
  return largest > 0 && lacking > luck ? lacking / cluster.length : 0;
}
