// How each proposal has done on the tuning examples. The search steers by these, so they flatter the best.

import { mean } from "simple-statistics";
import type { Block } from "../sampling/race/beliefs.ts";
import type { StoredDesign } from "../spec/stored.ts";
import type { Trial } from "./result.ts";
import { lineageOf } from "./state.ts";

/** A level against the user's own config that it met most or, if it seldom met one, against another proposal. */
export function trialOf(
  design: StoredDesign,
  blocks: readonly Block[],
  level: string,
): Trial | null {
  const { configs, improvement: state, judgeMetric } = design;
  if (!state) return null;
  const levelOf = (config: number): string => configs[config].levels[state.factor];
  const meetings = [...configs.keys()]
    .filter((config) => levelOf(config) === level)
    .flatMap((config) => {
      const ran = blocks.filter((block) => block.has(config));
      const rivals = new Set(ran.flatMap((block) => [...block.keys()]));
      return [...rivals]
        .filter((rival) => levelOf(rival) !== level)
        .map((rival) => {
          const leads = ran
            .filter((block) => block.has(rival))
            .map((block) => (block.get(config) ?? 0) - (block.get(rival) ?? 0));
          const isUsers = lineageOf(state, levelOf(rival)).length === 1;
          return { rival, leads, weight: leads.length * (isUsers ? 3 : 1) };
        });
    });
  const most = meetings.sort((a, b) => b.weight - a.weight).at(0);
  if (!most) return null;
  const { rival, leads } = most;
  const isPassFail = blocks.every((block) => [...block.values()].every((v) => v === 0 || v === 1));
  return {
    against: configs[rival].id,
    comparisons: leads.length,
    lead: mean(judgeMetric === null ? leads.map(Math.sign) : leads),
    passFail: judgeMetric === null ? null : isPassFail,
  };
}
