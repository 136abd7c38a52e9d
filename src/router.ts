// `bestworst/router`, for production. It loads no Node built-in, native module or SDK.

import { segmentText } from "./core/segment-text.ts";
import { POLICY_VERSION, type Policy, policySchema, type Route } from "./routing/policy.ts";
import { scorerOf } from "./routing/text/scorer.ts";

export type { Policy };

export interface Choice {
  readonly id: string;
  /** Factor to level name, and to that level's value. */
  readonly levels: Readonly<Record<string, string>>;
  readonly values: Readonly<Record<string, unknown>>;
  /** The ids to try next, in order. */
  readonly fallbacks: readonly string[];
  /** The chance that this request had of getting this config, by any of the ways to get it. */
  readonly probability: number;
  /** What to log beside the request's id and its result, for `fit --probability probability` to read. */
  readonly record: ChoiceRecord;
}

export interface ChoiceRecord {
  readonly config: string;
  readonly probability: number;
  /** The config that the request would have got with no `holdout` and no `explore`. */
  readonly policyChoice: string;
  /** Tells this policy from another that chooses differently. */
  readonly policyHash: string;
  /** The ids of the configs that it had a chance of getting, joined by commas. */
  readonly candidates: string;
  /** The segment values of the route that it took, joined by commas. It is "" for the default route. */
  readonly route: string;
  /** A hash of its `sticky` field, or null if it has none. */
  readonly sticky: number | null;
}

export interface RouterOptions {
  /** The share of requests that go to a config drawn uniformly from those that may serve them. Default: 0. */
  readonly holdout?: number;
  /** The share of the other requests that go to a config drawn by its chance of being the best. Default: 0. */
  readonly explore?: number;
  /** A field, such as a user's id. Requests with the same value of it get the same draw. */
  readonly sticky?: string;
  /** Uniform on [0, 1). Default: Math.random. */
  readonly random?: () => number;
}

export interface Router {
  /**
   * Never throws. Configs in `down` are passed over, unless that leaves none.
   * @param fields The request's, named as the examples' were.
   */
  readonly choose: (fields: object, options?: { readonly down?: readonly string[] }) => Choice;
}

/** A choice that a request may get, and its chance if the request is not held out. */
interface Offer {
  readonly choice: Choice;
  readonly chance: number;
}

/** A route, and what it offers when nothing is down. */
interface Leaf {
  readonly route: NamedRoute;
  readonly offers: readonly Offer[];
}

type NamedRoute = Route & { readonly when?: readonly string[] };

interface Branch {
  readonly next: Map<string, Branch>;
  leaf?: Leaf;
}

/**
 * @param policy A policy file's parsed JSON.
 * @throws Error if the policy is malformed or newer than this release, or an option is wrong.
 */
export function createRouter(policy: unknown, options: RouterOptions = {}): Router {
  const { holdout = 0, explore = 0, sticky, random = Math.random, ...others } = options;
  const [unknown] = Object.keys(others);
  if (unknown !== undefined)
    throw new Error(`Unknown option ${unknown}. Use holdout, explore, sticky or random.`);
  for (const [name, share] of Object.entries({ holdout, explore }))
    if (!(share >= 0 && share <= 1)) throw new Error(`${name} must be a share from 0 to 1.`);
  const parsed = checked(policy);
  const { configs, segment, routes, default: otherwise, text } = parsed;
  const policyHash = hashOfPolicy(parsed);
  const byId = new Map(configs.map((config) => [config.id, config]));

  const offersOf = (route: NamedRoute, down: readonly string[]): Offer[] => {
    const all = [route.config, ...route.fallbacks];
    const up = all.filter((id) => !down.includes(id));
    const order = up.length > 0 ? up : [route.config];
    const chances = chancesIn(route, order, explore);
    const isCandidate = (id: string): boolean => holdout > 0 || chances[order.indexOf(id)] > 0;
    const common = {
      policyChoice: order[0],
      policyHash,
      candidates: [...byId.keys()].filter((id) => order.includes(id) && isCandidate(id)).join(),
      route: route.when?.join() ?? "",
      sticky: null,
    };
    return order.flatMap((id, place) => {
      const config = byId.get(id);
      if (!config)
        throw new Error(
          `The policy routes to ${JSON.stringify(id)}, which is not among its configs.`,
        );
      if (!isCandidate(id)) return [];
      const chance = chances[place];
      const probability = chance + holdout * (1 / order.length - chance);
      const choice = Object.freeze({
        ...config,
        fallbacks: Object.freeze(order.filter((other) => other !== id)),
        probability,
        record: Object.freeze({ config: id, probability, ...common }),
      });
      return [{ choice, chance }];
    });
  };

  const scorer = text && scorerOf(text);
  const places = new Map(text?.configs.map(({ id }, place) => [id, place]));
  /** The route with its configs in the order that suits this request. */
  const reordered = (route: NamedRoute, fields: object): NamedRoute | undefined => {
    const scores = text && scorer?.(fieldOf(fields, text.field));
    if (!scores) return undefined;
    const scoreOf = (id: string): number =>
      scores[places.get(id) ?? -1] + (route.offsets?.[places.get(id) ?? -1] ?? 0);
    const [config, ...fallbacks] = [route.config, ...route.fallbacks].sort(
      (a, b) => scoreOf(b) - scoreOf(a) || 0,
    );
    return { ...route, config, fallbacks };
  };
  const leafOf = (route: NamedRoute): Leaf => ({ route, offers: offersOf(route, []) });
  const unseen = leafOf(otherwise);
  const root: Branch = { next: new Map() };
  for (const route of routes) {
    let branch = root;
    for (const value of route.when) {
      const next = branch.next.get(value) ?? { next: new Map() };
      branch.next.set(value, next);
      branch = next;
    }
    if (branch.leaf || route.when.length !== segment.length)
      throw new Error(
        `The policy's route for ${JSON.stringify(route.when)} is there twice, or does not have one value for each segment field.`,
      );
    branch.leaf = leafOf(route);
  }

  return {
    choose(fields, request) {
      const down = request?.down;
      let branch: Branch | undefined = root;
      for (let index = 0; branch && index < segment.length; index++) {
        const value = textOf(fields, segment[index]);
        branch =
          value === undefined
            ? undefined
            : (branch.next.get(value) ?? branch.next.get(segmentText(value)));
      }
      const leaf = branch?.leaf ?? unseen;
      const byText = scorer && reordered(leaf.route, fields);
      const offers =
        byText || down?.length ? offersOf(byText ?? leaf.route, down ?? []) : leaf.offers;
      const key = sticky === undefined ? "" : textOf(fields, sticky);
      if (key) return drawnByKey(offers, holdout, key);
      if (offers.length === 1) return offers[0].choice;
      const draw = random();
      return draw < holdout
        ? offers[Math.floor((draw / holdout) * offers.length)].choice
        : drawnByChance(offers, (draw - holdout) / (1 - holdout));
    },
  };
}

/** The chance of each config in `order`, for a request that is not held out. */
function chancesIn({ estimates }: Route, order: readonly string[], explore: number): number[] {
  const pBest = order.map((id) => estimates.find((estimate) => estimate.id === id)?.pBest ?? 0);
  const total = pBest.reduce((sum, chance) => sum + chance, 0);
  const explored = total > 0 ? explore : 0;
  return pBest.map(
    (chance, place) => (place === 0 ? 1 - explored : 0) + (explored && (explored * chance) / total),
  );
}

function drawnByChance(offers: readonly Offer[], draw: number): Choice {
  let left = draw;
  for (const { choice, chance } of offers) {
    left -= chance;
    if (left < 0) return choice;
  }
  return offers[0].choice;
}

/**
 * Being held out is a draw of its own, so a holdout moves nobody else. A held-out key ranks the configs by
 * a hash, so it keeps its config on every route that offers it, and under a new policy.
 */
function drawnByKey(offers: readonly Offer[], holdout: number, key: string): Choice {
  const sticky = hashOf(key);
  const rank = ({ choice }: Offer): number => hashOf(`config\n${choice.id}\n${key}`);
  const { id, levels, values, fallbacks, probability, record } =
    holdout > 0 && hashOf(`holdout\n${key}`) / HASHES < holdout
      ? offers.reduce((best, offer) => (rank(offer) > rank(best) ? offer : best)).choice
      : drawnByChance(offers, sticky / HASHES);
  return { id, levels, values, fallbacks, probability, record: { ...record, sticky } };
}

/** It begins with a letter, so that no spreadsheet takes it for a number. */
function hashOfPolicy({ segment, routes, default: otherwise, text }: Policy): string {
  const millionths = (value: number): number => Math.floor(value * 1e6);
  const lines = [
    segment,
    ...[{ ...otherwise, when: [] }, ...routes].map(({ when, config, fallbacks, offsets = [] }) => [
      ...[...when, config, ...fallbacks],
      ...offsets.map(millionths),
    ]),
    ...(text?.configs ?? []).map(({ id, weights, bias, scale, perLogLength, perLength }) => [
      ...[id, weights],
      ...[bias, scale, perLogLength, perLength].map(millionths),
    ]),
  ];
  return `p${hashOf(lines.map((line) => line.join()).join("\n"))}`;
}

function checked(policy: unknown): Policy {
  const parsed = policySchema.safeParse(policy);
  if (parsed.success) return parsed.data;
  const { version } = Object(policy) as { version?: unknown };
  if (typeof version === "number" && version > POLICY_VERSION)
    throw new Error(
      `This policy is of version ${version}, and this bestworst reads up to ${POLICY_VERSION}. Upgrade it.`,
    );
  const [{ path, message }] = parsed.error.issues;
  throw new Error(
    `This is not a routing policy (${path.join(".") || "the whole"}: ${message}). Pass the parsed JSON of a file that bestworst route wrote.`,
  );
}

function fieldOf(fields: object | undefined, name: string): unknown {
  return fields && Object.hasOwn(fields, name)
    ? (fields as Record<string, unknown>)[name]
    : undefined;
}

/** A missing field is blank. An object or a list has no text, and matches nothing. */
function textOf(fields: object | undefined, name: string): string | undefined {
  const value = fieldOf(fields, name);
  if (typeof value === "string") return value;
  if (value === undefined || value === null) return "";
  return typeof value === "object" ? undefined : String(value);
}

const HASHES = 2 ** 32;

/** FNV-1a and MurmurHash3's finaliser. A change to it would move users from one config to another. */
function hashOf(key: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < key.length; index++)
    hash = Math.imul(hash ^ key.charCodeAt(index), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0;
}
