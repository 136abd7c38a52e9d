import { range } from "../core/column.ts";
import type { Dataset } from "../core/dataset.ts";
import { LIMITS } from "../core/limits.ts";
import { AGENT_FAILED } from "../core/runs.ts";
import { formatCount, listOf, plural } from "../core/words.ts";
import { oneSidedZ } from "../stats/distributions.ts";
import type { EvidenceWarning } from "./withholding.ts";

/** An excess share of examples with a missing score that is taken to be too small to matter. */
const HARMLESS = 0.05;
/** The chance that a config whose scores go missing at random is named. */
const FALSE_ALARM = 0.01;

/**
 * Names the configs that lack scores more often than some rival, by a sign test on their shared
 * examples. Scores that are missing evenly are no evidence. Those that fall on one config may be its
 * worst runs, as when a metric cannot parse a refusal, and then the rest flatter it.
 */
export function* aboutMissingScores(
  { outcome, runs, configs }: Dataset,
  remedy: string,
  retired: readonly string[] = [],
): Generator<EvidenceWarning> {
  const isMissing = (run: number): boolean =>
    runs.status[run] !== AGENT_FAILED && !Number.isFinite(runs.score?.[run]);
  const count = configs.length;
  if (outcome !== "score" || count < 2 || count > LIMITS.denseConfigs) return;
  if (!runs.config.some((_, run) => isMissing(run))) return;

  // For each two configs, the examples that they share, and those on which only the first lacks a
  // score. A config beside itself has its own totals.
  const [shared, lacking] = [0, 0].map(() => configs.map(() => new Int32Array(count)));
  for (let example = 0; example < runs.start.length - 1; example++) {
    const lacks = new Map<number, boolean>();
    for (let run = runs.start[example]; run < runs.start[example + 1]; run++)
      if (!retired.includes(configs[runs.config[run]].id))
        lacks.set(runs.config[run], lacks.get(runs.config[run]) || isMissing(run));
    for (const [a, own] of lacks) {
      for (const [b, theirs] of lacks) {
        shared[a][b]++;
        if (own && (!theirs || a === b)) lacking[a][b]++;
      }
    }
  }

  const z = oneSidedZ(1 - FALSE_ALARM / (count - 1));
  const uneven = range(count).filter((a) =>
    shared[a].some((examples, b) => {
      const [own, theirs] = [lacking[a][b], lacking[b][a]];
      return own - theirs > Math.max(HARMLESS * examples, z * Math.sqrt(own + theirs));
    }),
  );
  if (uneven.length === 0) return;
  const tallies = uneven.map(
    (a) =>
      `${configs[a].id} (on ${formatCount(lacking[a][a])} of ${plural(shared[a][a], "example")})`,
  );
  const flatters = uneven.map((a) => configs[a].id);
  yield {
    code: "uneven-scores",
    message: `More scores are missing for ${listOf(tallies)} than for a rival, and those may be the worst runs. ${remedy}`,
    withhold: `too many scores of ${listOf(flatters)} are missing`,
    flatters,
  };
}
