import { mean } from "simple-statistics";
import { type Dataset, endOfJudged, exampleCount, isKnownTie } from "../core/dataset.ts";
import { gatherEvidence } from "../decide/evidence.ts";
import { autoMargin, netPreference } from "../decide/margin.ts";
import { exampleId } from "../decide/measurements.ts";
import { type AnalysisSettings, examplesLacking } from "../decide/settings.ts";
import { type EvidenceWarning, warningsAbout } from "../decide/warnings.ts";
import { type Lead, pairedLead } from "../stats/paired.ts";
import { errorOfDifference } from "../stats/standard-errors/covariance.ts";

/** How a candidate stands against a baseline. */
export interface Duel extends Lead {
  /** `paired` takes the two directly on each example. `fitted` is their gap in a fit of larger sets. */
  readonly method: "paired" | "fitted";
  readonly margin: number;
  /** The examples that both were run on. */
  readonly examples: number;
  /** The candidate's net preference on each example where their order is known. */
  readonly byExample: ReadonlyMap<string, number>;
  readonly warnings: readonly EvidenceWarning[];
}

/** @param baseline With `candidate`, an index into `data.configs`. */
export function duel(
  data: Dataset,
  baseline: number,
  candidate: number,
  settings: AnalysisSettings,
): Duel {
  const { byExample, examples, decisiveShare, isDirect } = meetings(
    data,
    baseline,
    candidate,
    settings,
  );
  if (isDirect || examples === 0) {
    const margin = settings.margin === "auto" ? autoMargin(decisiveShare) : settings.margin;
    return {
      ...pairedLead([...byExample.values()]),
      method: "paired",
      margin,
      examples: byExample.size,
      byExample,
      warnings: [],
    };
  }
  const evidence = gatherEvidence(data, settings);
  const { perConfig, sensitivityFits, counts, compared, margin } = evidence;
  const gapIn = ({ utility }: typeof perConfig): number => utility[candidate] - utility[baseline];
  const isKnown =
    compared.some((group) => group.includes(baseline) && group.includes(candidate)) &&
    examplesLacking(counts.configs[baseline]) + examplesLacking(counts.configs[candidate]) === 0;
  const bound = (z: number): number => {
    const limits = [perConfig, ...sensitivityFits].map((fit) =>
      fit.uncertainty && isKnown
        ? netPreference(
            gapIn(fit) + z * errorOfDifference(fit.uncertainty.guarded, baseline, candidate),
          )
        : Math.sign(z),
    );
    return z < 0 ? Math.min(...limits) : Math.max(...limits);
  };
  return {
    net: netPreference(gapIn(perConfig)),
    bound,
    method: "fitted",
    margin,
    examples,
    byExample,
    warnings: [...warningsAbout(evidence)],
  };
}

/**
 * Picks from a larger set show two configs' order only when one of them is picked, which is likelier
 * when they are far apart. So those orders list examples, but are no direct estimate.
 */
function meetings(
  data: Dataset,
  baseline: number,
  candidate: number,
  { onError, adjust }: AnalysisSettings,
): Pick<Duel, "byExample" | "examples"> & { decisiveShare: number; isDirect: boolean } {
  const { exampleStart, setStart, config, value } = data;
  const byExample = new Map<string, number>();
  let [examples, decisive, isDirect] = [0, 0, adjust.length === 0];
  const order = (theirs: number, ours: number): number[] => {
    const [theyFailed, weFailed] = [Number.isNaN(value[theirs]), Number.isNaN(value[ours])];
    if (theyFailed || weFailed)
      return onError === "worst" ? [Number(theyFailed) - Number(weFailed)] : [];
    return [value[ours] === value[theirs] ? 0 : Math.sign(value[ours] - value[theirs])];
  };
  for (let example = 0; example < exampleCount(data); example++) {
    const orders: number[] = [];
    const rows: [number[], number[]] = [[], []];
    for (let set = exampleStart[example]; set < exampleStart[example + 1]; set++) {
      const [from, to] = [setStart[set], setStart[set + 1]];
      const [theirs, ours] = [baseline, candidate].map((wanted, side) => {
        const place = config.subarray(from, to).indexOf(wanted);
        if (place >= 0) rows[side].push(from + place);
        return place < 0 ? -1 : from + place;
      });
      if (data.outcome !== "score" && (theirs < 0 !== ours < 0 || (ours >= 0 && to - from > 2)))
        isDirect = false;
      if (theirs < 0 || ours < 0) continue;
      const isLevel = value[from] === value[endOfJudged(value, from, to) - 1];
      if (value[theirs] !== value[ours] || isKnownTie(data, theirs, ours, isLevel))
        orders.push(...order(theirs, ours));
    }
    if (rows[0].length > 0 && rows[1].length > 0) examples++;
    // Scores can be set against each other even if they were not in one set.
    if (orders.length === 0 && data.outcome === "score")
      orders.push(...rows[0].flatMap((theirs) => rows[1].flatMap((ours) => order(theirs, ours))));
    if (orders.length === 0) continue;
    byExample.set(exampleId(data, example), mean(orders));
    decisive += mean(orders.map(Math.abs));
  }
  return { byExample, examples, decisiveShare: decisive / Math.max(1, byExample.size), isDirect };
}
