import { type Dataset, endOfJudged, setCount } from "../../core/dataset.ts";

/** How many clear picks of one end had a known position, and how many of them the position alone predicts. */
export function picksExplainedByPosition(
  data: Dataset,
  end: "best" | "worst",
): { picks: number; explained: number } {
  const { setStart, value } = data;
  const { position } = data.details;
  // For each number of candidates, the picks that each position got.
  const tables: number[][] = [];
  let picks = 0;
  for (let set = 0; position && set < setCount(data); set++) {
    const from = setStart[set];
    const last = endOfJudged(value, from, setStart[set + 1]) - 1;
    if (last <= from || value[from] === value[last]) continue;
    const picked = end === "best" ? from : last;
    let positions = 0;
    let shared = false;
    for (let row = from; row <= last; row++) {
      positions = Math.max(positions, position[row]);
      shared ||= value[row] === value[picked] && position[row] !== position[picked];
    }
    if (shared || Number.isNaN(positions)) continue;
    tables[positions] ??= [];
    tables[positions][position[picked]] = (tables[positions][position[picked]] ?? 0) + 1;
    picks++;
  }
  let explained = 0;
  for (const table of Object.values(tables)) explained += Math.max(...Object.values(table));
  return { picks, explained };
}
