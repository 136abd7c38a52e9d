import { type Dataset, endOfJudged, setCount } from "../core/dataset.ts";

/** How many clear picks of one end had a known slot, and how many of them the slot alone predicts. */
export function picksExplainedBySlot(
  data: Dataset,
  end: "best" | "worst",
): { picks: number; explained: number } {
  const { setStart, value } = data;
  const { slot } = data.details;
  // For each number of candidates, the picks that each slot got.
  const tables = new Map<number, Map<number, number>>();
  let picks = 0;
  for (let set = 0; slot && set < setCount(data); set++) {
    const from = setStart[set];
    const last = endOfJudged(value, from, setStart[set + 1]) - 1;
    if (last <= from || value[from] === value[last]) continue;
    const picked = end === "best" ? from : last;
    const next = end === "best" ? from + 1 : last - 1;
    let slots = 0;
    for (let row = from; row <= last; row++) slots = Math.max(slots, slot[row]);
    if (Number.isNaN(slots) || (value[picked] === value[next] && slot[picked] !== slot[next]))
      continue;
    const table = tables.get(slots) ?? new Map<number, number>();
    tables.set(slots, table.set(slot[picked], (table.get(slot[picked]) ?? 0) + 1));
    picks++;
  }
  let explained = 0;
  for (const table of tables.values()) explained += Math.max(...table.values());
  return { picks, explained };
}
