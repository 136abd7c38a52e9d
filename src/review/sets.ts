import { InputError } from "../core/errors.ts";
import type { Fields } from "../core/json.ts";
import { LIMITS } from "../core/limits.ts";
import { quote } from "../core/words.ts";
import { readJudgment } from "../judges/judge.ts";
import { fingerprint } from "../providers/fingerprint.ts";
import { Pairings } from "../results/people/pairings.ts";
import { type Showing, showingOf } from "../results/people/reviewed-sets.ts";
import type { Sweep } from "../results/sweep.ts";
import type { PlannedSet } from "../sampling/plan.ts";
import { judgeNames } from "../spec/stored.ts";
import type { ReviewRow } from "../store/results.ts";

/** A set for a person to judge. */
export interface Item extends Showing {
  /** Names it in an address or a packet: its number in the plan, or for a directed pair "digest:example". */
  readonly name: string;
}

export const LONGEST = { name: 80, reason: 2000 };

/** It differs from one example to the next, so a reviewer cannot tell when the same configs come again. */
export function pairName({ design }: Sweep, { repeat, configs, example }: PlannedSet): string {
  const levels = configs.map((config) => design.configs[config].levels);
  return `${fingerprint(levels, repeat, example).slice(0, 16)}:${example}`;
}

function pairNamed(sweep: Sweep, name: string): PlannedSet | undefined {
  // Picks of version 1 name a pair by its repeat and its configs' numbers.
  const [, repeat, a, b, id] = /^(\d{1,9}):(\d+),(\d+):(.*)$/s.exec(name) ?? [];
  if (id !== undefined)
    return { example: id, repeat: Number(repeat), configs: [Number(a), Number(b)], catchUp: false };
  const example = name.slice(name.indexOf(":") + 1);
  const pairings = new Pairings(sweep.plan.filter((set) => set.example === example));
  return pairings.pairs
    .flatMap((configs) => [...pairings.of(configs)])
    .find((pair) => pairName(sweep, pair) === name);
}

/** Undefined for a set that there is nothing to pick from, yet or at all. */
export function itemNamed(sweep: Sweep, name: string): Item | undefined {
  const isPair = name.includes(":");
  const planned = isPair ? pairNamed(sweep, name) : sweep.plan[Number(name) - 1];
  const showing = planned?.configs.every((config) => sweep.design.configs[config])
    ? showingOf(sweep, planned)
    : undefined;
  const size = showing?.lineup.candidates.length ?? 0;
  if (!showing || size < 2 || size > LIMITS.pickSetSize) return undefined;
  return { ...showing, name: isPair ? pairName(sweep, showing.set.planned) : name };
}

/**
 * A person's judgment of a set, as it is to be stored.
 * @param reply The `set`'s name and the `key` of what they were shown, with the labels of a best and a worst, or a tie.
 */
export function reviewOf(sweep: Sweep, reviewer: string, reply: Fields, at: number): ReviewRow {
  const item = itemNamed(sweep, String(reply.set));
  if (!item || item.lineup.key !== reply.key)
    throw new InputError(
      "stale-review",
      "The outputs changed while they were shown, so your picks were not saved.",
    );
  const judgment = readJudgment(reply, item.lineup.candidates.length, true);
  if ("failure" in judgment)
    throw new InputError("bad-review", "Pick one output as the best, and another as the worst.");
  const { best, worst } = judgment;
  const reason = judgment.reason?.trim().slice(0, LONGEST.reason) || null;
  const directed = item.name.includes(":") ? JSON.stringify(item.set.planned) : null;
  return { key: item.lineup.key, reviewer, at, best, worst, reason, directed };
}

/** The name that was typed or, if it differs from a known reviewer's only in case, that one. */
export function reviewerOf({ asRun: { design }, results }: Sweep, typed = ""): string {
  const name = typed.trim().normalize("NFC").replace(/\s+/g, " ");
  if (name === "" || name.length > LONGEST.name)
    throw new InputError(
      "bad-reviewer",
      `A reviewer needs a name, of at most ${LONGEST.name} characters.`,
    );
  if (judgeNames(design).includes(name))
    throw new InputError(
      "bad-reviewer",
      `${quote(name)} already names a judge or a metric. Choose another name.`,
    );
  const known = results.reviewers();
  return (
    known.find((reviewer) => reviewer === typed) ??
    known.find((reviewer) => reviewer.toLowerCase() === name.toLowerCase()) ??
    name
  );
}
