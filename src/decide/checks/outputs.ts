import { range } from "../../core/column.ts";
import { AGENT_FAILED, DEFECTS, forEachRun } from "../../core/runs.ts";
import { listOf, percent } from "../../core/words.ts";
import type { EvidenceWarning } from "../withholding.ts";
import { finding } from "../withholding.ts";
import type { Checked } from "./rows.ts";
import { forInstance, idsOf } from "./rows.ts";

/** A config's outputs are checked once it has this many. */
const FEWEST_OUTPUTS = 5;
/** Outputs are constant when this share are the same, on at least so many examples. */
const CONSTANT = { share: 0.95, examples: 10 };

const DEFECT_FINDINGS = [
  ["empty", "empty-outputs", "Check that the runner returns the answer as its output."],
  ["refused", "refused-outputs", "Check that the prompt and the examples ask what you meant."],
  ["cut off", "truncated-outputs", "Raise maxTokens."],
] as const;

/** Configs of which most outputs are empty, refused or cut off. */
export function* aboutDefects({ data, tallies, among }: Checked): Generator<EvidenceWarning> {
  const total = (config: number): number => tallies[config].runs - tallies[config].failed;
  const faulty = among.filter((config) => {
    const [, ...defects] = tallies[config].defects;
    return (
      total(config) >= FEWEST_OUTPUTS && 2 * defects.reduce((sum, own) => sum + own) > total(config)
    );
  });
  for (const [defect, code, remedy] of DEFECT_FINDINGS) {
    const kind = DEFECTS.indexOf(defect);
    const own = faulty.filter((config) => {
      const { defects } = tallies[config];
      return defects.indexOf(Math.max(...defects.slice(1)), 1) === kind;
    });
    if (own.length === 0) continue;
    const rates = own.map(
      (i) => `${percent(tallies[i].defects[kind] / total(i))} for ${data.configs[i].id}`,
    );
    const rows = forInstance(
      data,
      (run) => data.runs.defect?.[run] === kind && own.includes(data.runs.config[run]),
    );
    yield finding(code, {
      fact: `most outputs of ${own.length === among.length && own.length > 1 ? "every config" : listOf(idsOf(data, own), 4)} are ${defect}`,
      detail: `The share is ${listOf(rates)}. ${rows} ${remedy}`,
      concerns: idsOf(data, own),
      isOwnFault: true,
    });
  }
}

/** An agent that never sees its input says the same thing on every example. */
export function* aboutConstantOutputs({ data, among }: Checked): Generator<EvidenceWarning> {
  const { output, defect, config } = data.runs;
  if (!output) return;
  const seen = data.configs.map(() => ({
    examples: 0,
    last: -1,
    counts: new Map<number, number>(),
  }));
  forEachRun(data.runs, (run, example) => {
    const own = seen[config[run]];
    if (own.last === example || data.runs.status[run] === AGENT_FAILED) return;
    own.last = example;
    own.examples++;
    if (output[run] >= 0 && !defect?.[run])
      own.counts.set(output[run], (own.counts.get(output[run]) ?? 0) + 1);
  });
  const constant = among.filter((i) => {
    const { examples, counts } = seen[i];
    return (
      examples >= CONSTANT.examples &&
      [...counts.values()].some((count) => count >= CONSTANT.share * examples)
    );
  });
  if (constant.length === 0) return;
  yield finding("constant-outputs", {
    fact: `${listOf(idsOf(data, constant), 4)} gave the same output on nearly every example`,
    detail: `${forInstance(data, (run) => config[run] === constant[0])} Check that the example's input reaches the agent, and that the output is not an error message.`,
    concerns: idsOf(data, constant),
    isOwnFault: true,
  });
}

/** A runner that ignores its config makes every config look as good as the best. */
export function* aboutIdenticalOutputs({ data }: Checked): Generator<EvidenceWarning> {
  const { output, defect, start, config } = data.runs;
  if (!output) return;
  let alike = 0;
  for (let example = 0; example < start.length - 1; example++) {
    const runs = range(start[example + 1] - start[example]).map(
      (offset) => start[example] + offset,
    );
    const ran = runs.filter((run) => data.runs.status[run] !== AGENT_FAILED);
    if (ran.some((run) => !Object.is(output[run], output[ran[0]]))) return;
    if (
      output[ran[0]] >= 0 &&
      !defect?.[ran[0]] &&
      ran.some((run) => config[run] !== config[ran[0]])
    )
      alike++;
  }
  if (alike < CONSTANT.examples) return;
  yield finding("identical-outputs", {
    fact: "all the configs gave the same outputs as each other",
    detail: `${forInstance(data, (run) => run < start[1])} Check that the runner uses its config, and that no cache answers for all of them.`,
  });
}
