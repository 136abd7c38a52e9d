import { formatP } from "../core/words.ts";
import type { Result } from "../decide/result.ts";
import { BIAS_LEVEL, type BiasTest, LEAST_BIAS } from "../stats/bias/bias.ts";
import { type Effect, effectTable } from "./columns.ts";
import type { Block } from "./document.ts";
import { UTILITY } from "./units.ts";

/** A tenth more length, in doublings. */
const TENTH = Math.log2(1.1);

function verdict(what: string, { pValue, adjusted }: BiasTest, size: number): string {
  const subject = `The ${what} of the outputs`;
  if (pValue === null)
    return `${subject} goes with their config, so we cannot tell whether it swayed the judge.`;
  const found =
    pValue < BIAS_LEVEL
      ? `${subject} swayed the judge${size < LEAST_BIAS ? ", but by too little to matter" : ""}`
      : `${subject} did not clearly sway the judge`;
  return `${found} (${formatP(pValue)}).${adjusted ? " The results are corrected for it." : ""}`;
}

/** The judge's position and length bias. */
export function judgeBlocks({ bias: { position, length }, decision }: Result): Block[] {
  const blocks: Block[] = [];
  const rows: Effect[] = [];
  if (position) {
    const slots = position.slots.map(({ estimate }) => estimate);
    const size = Math.max(...slots) - Math.min(...slots);
    blocks.push({ text: verdict("order", position, size) });
    for (const effect of position.slots)
      rows.push({ name: `Shown in position ${effect.slot}`, ...effect });
  }
  if (length)
    blocks.push({ text: verdict("length", length, Math.abs(length.perDoubling?.estimate ?? 0)) });
  if (length?.perDoubling) {
    const { estimate, se } = length.perDoubling;
    rows.push({ name: "A tenth longer", estimate: TENTH * estimate, se: TENTH * se });
  }
  if (rows.length > 0)
    blocks.push(effectTable("An output that is", rows, UTILITY, decision.confidence));
  return blocks;
}
