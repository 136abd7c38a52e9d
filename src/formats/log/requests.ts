// The requests of a log, as its rows and their feedback arrive in any order.

import { indexIn } from "../../core/column.ts";
import type { Config } from "../../core/dataset.ts";
import { InputError } from "../../core/errors.ts";
import { type Failure, statusAfter } from "../../core/failure-log.ts";
import { LIMITS } from "../../core/limits.ts";
import { type Log, type RequestKind, requestsOnly } from "../../core/log.ts";
import { getOrInsert } from "../../core/maps.ts";
import { most } from "../../core/order.ts";
import { STATUSES } from "../../core/runs.ts";
import { byCodeUnit, formatCount } from "../../core/words.ts";
import { momentIn } from "./columns.ts";

/** How a request got its config. The texts are blank where the log does not have them. */
export interface Assignment {
  readonly config: Config;
  readonly probability: number;
  readonly cluster: string | number;
  readonly segment: readonly string[];
  readonly policyChoice: string;
  readonly candidates: string;
  readonly route: string;
  readonly text: string | undefined;
  readonly policyHash?: string;
  readonly time?: string;
}

/** The score, the cost, the latency and then each metric. NaN where a row does not have one. */
export type Outcomes = readonly number[];

const UNASSIGNED = -1;

export class Requests {
  /** Rows that repeat a request, and those of them that give it another config. */
  repeats = 0;
  retries = 0;
  readonly texts: string[] = [];
  private readonly byId = new Map<string, number>();
  private readonly configs = new Map<string, { config: Config; number: number }>();
  private readonly clusters = new Map<string | number, number>();
  /** A tree with a level for each part of a kind. A leaf's place in this list is the kind's key. */
  private readonly branches = [new Map<string | undefined, number>()];
  private readonly kinds = new Map<
    number,
    { first: Assignment; last: Assignment; number: number }
  >();
  private last: Assignment | undefined;
  private readonly config: number[] = [];
  private readonly weight: number[] = [];
  /** -1 for a request that stands alone. */
  private readonly cluster: number[] = [];
  private readonly kind: number[] = [];
  private readonly outcomes: number[][];
  private readonly causes = new Map<number, Failure["cause"]>();

  constructor(private readonly metrics: readonly string[]) {
    this.outcomes = [0, 0, 0, ...metrics].map(() => []);
  }

  /**
   * A request keeps the first config that it was given, since only that one was drawn by chance. Of its
   * outcomes it keeps the latest, since people change their feedback.
   * @param assignment Undefined for a row of feedback.
   */
  add(id: string, assignment: Assignment | undefined, outcomes: Outcomes, failure?: Failure): void {
    const request = id === "" ? this.open() : getOrInsert(this.byId, id, () => this.open());
    if (assignment && this.config[request] === UNASSIGNED) this.assign(request, assignment);
    else if (assignment) {
      this.repeats++;
      if (this.configs.get(assignment.config.id)?.number !== this.config[request]) {
        this.retries++;
        return;
      }
    }
    // A file of feedback may repeat the config without saying who asked, and may be read first.
    if (assignment && assignment.cluster !== "" && this.cluster[request] < 0)
      this.cluster[request] = indexIn(this.clusters, assignment.cluster);
    for (let place = 0; place < outcomes.length; place++)
      if (!Number.isNaN(outcomes[place])) this.outcomes[place][request] = outcomes[place];
    if (failure) this.causes.set(request, failure.cause);
  }

  /** The ids that have feedback, and are in no log. */
  unmatched(): string[] {
    const ids: string[] = [];
    for (const [id, request] of this.byId) if (this.config[request] === UNASSIGNED) ids.push(id);
    return ids;
  }

  private open(): number {
    const count = this.config.length;
    if (count >= LIMITS.requests || count * this.configs.size >= LIMITS.requestCells)
      throw new InputError(
        "too-large",
        `This log is over the limit of ${formatCount(count)} requests. Fit the latest part of it, or a random sample of its users.`,
      );
    for (const values of this.outcomes) values.push(Number.NaN);
    this.weight.push(1);
    this.cluster.push(-1);
    this.kind.push(0);
    return this.config.push(UNASSIGNED) - 1;
  }

  private assign(request: number, assignment: Assignment): void {
    const { config, probability, segment, policyChoice, policyHash, route, text } = assignment;
    // A request that was sure to get its config had no chance of any other.
    const candidates = assignment.candidates || (probability === 1 ? config.id : "");
    // Numbering each part is quicker than hashing one long text for every request.
    let key = 0;
    for (const part of [policyHash, policyChoice, candidates, route, ...segment])
      key = getOrInsert(this.branches[key], part, () => this.branches.push(new Map()) - 1);
    this.config[request] = this.numberOf(config);
    this.weight[request] = 1 / probability || 1;
    const kind = getOrInsert(this.kinds, key, () => ({
      first: { ...assignment, candidates },
      last: assignment,
      number: this.kinds.size,
    }));
    this.kind[request] = kind.number;
    kind.last = assignment;
    this.last = assignment;
    if (text !== undefined) this.texts[request] = text;
  }

  /** Files may be given in any order, and may have their newest rows first, so times count for more than rows do. */
  private latestPolicy(): string | undefined {
    const ends = [
      this.last ?? [],
      ...[...this.kinds.values()].map(({ first, last }) => [first, last]),
    ].flat();
    return most(ends, ({ time = "" }) => momentIn(time) || 0)?.policyHash || undefined;
  }

  private numberOf(config: Config): number {
    return getOrInsert(this.configs, config.id, () => {
      if (this.configs.size < LIMITS.loggedConfigs) return { config, number: this.configs.size };
      throw new InputError(
        "too-large",
        `This log is over the limit of ${LIMITS.loggedConfigs} configs. Check that --config names the right column.`,
      );
    }).number;
  }

  /** A list of ids, as JSON or joined by commas. An id that was served may itself hold a comma. */
  private idsIn(list: string): string[] {
    const whole = [...this.configs.keys()].filter((id) => id.includes(",") && list.includes(id));
    const rest = whole.reduce((left, id) => left.replace(id, ""), list);
    const items = /^\[.*\]$/.test(rest) ? rest.slice(1, -1).replace(/["']/g, "") : rest;
    return [...whole, ...items.split(",").flatMap((id) => id.trim() || [])];
  }

  build(
    factors: readonly string[],
    scoreName: string,
  ): Pick<Log, "data" | "kind" | "kinds" | "latestPolicy"> & { readonly texts: readonly string[] } {
    // A config that had a chance and was never drawn is still a rival.
    const numberOf = (id: string): number => this.numberOf({ id, levels: {} });
    const kinds = [...this.kinds.values()].map(({ first }) => ({
      segment: first.segment,
      policy: first.policyHash || undefined,
      route: first.route,
      policyChoice: first.policyChoice ? numberOf(first.policyChoice) : undefined,
      candidates: first.candidates ? this.idsIn(first.candidates).map(numberOf) : undefined,
    }));
    const sorted = [...this.configs.values()].sort((a, b) => byCodeUnit(a.config.id, b.config.id));
    const places = sorted.map((_, number) => sorted.findIndex((each) => each.number === number));
    const kept = Int32Array.from(this.config.keys()).filter(
      (request) => this.config[request] !== UNASSIGNED,
    );
    const taken = (values: readonly number[]): Float64Array =>
      new Float64Array(kept.length).map((_, place) => values[kept[place]]);
    const [given, cost, latencyMs, ...metrics] = this.outcomes.map(taken);
    const score = given.map((value, place) => (this.causes.has(kept[place]) ? Number.NaN : value));
    const ends = new Map(
      [undefined, "grader" as const, ...this.causes.values()].map((cause) => [
        cause,
        statusAfter(cause && { cause, message: "" }),
      ]),
    );
    const endOf = (place: number): ReturnType<typeof statusAfter> | undefined =>
      ends.get(this.causes.get(kept[place]) ?? (Number.isNaN(score[place]) ? "grader" : undefined));
    const known = (values: Float64Array): Float64Array | undefined =>
      values.some((value) => !Number.isNaN(value)) ? values : undefined;
    let clusters = this.clusters.size;
    const runs = {
      scoreName,
      score,
      config: kept.map((request) => places[this.config[request]]),
      status: kept.map((_, place) => STATUSES.indexOf(endOf(place)?.status ?? "succeeded")),
      unexplained: known(
        score.map((_, place) => (endOf(place)?.unexplained === "" ? 0 : Number.NaN)),
      ),
      cost: known(cost),
      latencyMs: known(latencyMs),
      metrics: new Map(this.metrics.map((name, place) => [name, metrics[place]])),
    };
    return {
      data: requestsOnly({ factors, configs: sorted.map(({ config }) => config) }, runs, {
        weight: taken(this.weight),
        cluster: kept.map((request) =>
          this.cluster[request] < 0 ? clusters++ : this.cluster[request],
        ),
      }),
      kind: kept.map((request) => this.kind[request]),
      kinds: kinds.map(
        ({ policyChoice, candidates, ...names }): RequestKind => ({
          ...names,
          policyChoice: places[policyChoice ?? -1],
          candidates: candidates?.map((number) => places[number]),
        }),
      ),
      latestPolicy: this.latestPolicy(),
      texts: this.texts.length > 0 ? Array.from(kept, (request) => this.texts[request]) : [],
    };
  }
}
