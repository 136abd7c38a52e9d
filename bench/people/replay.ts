import { mean, median } from "simple-statistics";
import { range } from "../../src/core/column.ts";
import type { Config, Dataset } from "../../src/core/dataset.ts";
import { DatasetBuilder, type RowDetails } from "../../src/core/dataset-builder.ts";
import { judgedBy } from "../../src/decide/analyse.ts";
import { type Checked, checkJudge, type Judged } from "../../src/decide/people/check.ts";
import { DEFAULT_SETTINGS } from "../../src/decide/settings.ts";
import { rowsForPeople } from "../../src/review/rows.ts";

/** A pair, and what each side said of it: 1 if the first is better, -1 if the second is, and 0 for a tie. */
export interface Pair {
  readonly example: string;
  readonly ids: readonly string[];
  readonly judge: number;
  readonly people: number;
}

function datasetOf(
  configs: readonly Config[],
  pairs: readonly Pair[],
  side: "judge" | "people",
): Dataset {
  const builder = new DatasetBuilder();
  const indexOf = new Map(configs.map((config) => [config.id, builder.addConfig(config)]));
  for (const pair of pairs) {
    const set = builder.addSet(builder.addExample(pair.example));
    for (const [place, id] of pair.ids.entries()) {
      const details: RowDetails = { position: place + 1 };
      builder.addRow(set, indexOf.get(id) ?? 0, (place === 0 ? 1 : -1) * pair[side] + 0, details);
    }
  }
  return builder.build("pick", []);
}

export function judgeOf(pairs: readonly Pair[]): Judged {
  const configs = [...new Set(pairs.flatMap(({ ids }) => ids))].map((id) => ({ id, levels: {} }));
  return judgedBy(datasetOf(configs, pairs, "judge"), DEFAULT_SETTINGS, []);
}

/** People's first look with a deploy verdict, and their last. */
type Looks = readonly [verdict: Checked, last: Checked];

/** Asks people what `fit --people --next` would, until it has nothing more to ask. */
export function askPeople(judge: Judged, pairs: readonly Pair[]): Looks {
  const sets = pairs.map(({ example, ids }, index) => ({
    example,
    ids: ids.toSorted(),
    rows: [[String(index)]],
  }));
  const voted: Pair[] = [];
  for (let verdict: Checked | undefined; ; ) {
    const data = datasetOf(judge.evidence.data.configs, voted, "people");
    const checked = checkJudge(judge, { data, count: voted.length, warnings: () => [] });
    if (checked.people.decision.deploy !== null) verdict ??= checked;
    const next = rowsForPeople(checked, sets);
    if (next.length === 0) return [verdict ?? checked, checked];
    voted.push(...next.map(({ rows }) => pairs[Number(rows[0][0])]));
  }
}

export interface Summary {
  readonly votes: number;
  /** Shares of the replays. */
  readonly decided: number;
  readonly wrong: number;
  readonly overruled: number;
}

/** @param replay Gives people's looks, and whether a config would be wrong to deploy at a margin. */
export function summarise(
  seeds: number,
  replay: (seed: number) => [Looks, (id: string, margin: number) => boolean],
): Summary {
  const all = range(seeds).map((seed) => {
    const [[{ check, people }, last], isWrong] = replay(seed);
    const { deploy } = people.decision;
    const { data, estimates } = people.evidence;
    return {
      ...{
        votes: check.votes,
        decided: deploy !== null,
        overruled: last.check.status === "overruled",
      },
      wrong: deploy !== null && isWrong(data.configs[deploy].id, estimates.margin),
    };
  });
  const share = (key: "decided" | "wrong" | "overruled"): number =>
    mean(all.map((own) => Number(own[key])));
  return {
    votes: median(all.map(({ votes }) => votes)),
    decided: share("decided"),
    wrong: share("wrong"),
    overruled: share("overruled"),
  };
}
