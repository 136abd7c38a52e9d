import type { Warning } from "../core/errors.ts";
import { duration, listOf, money, percent, signed } from "../core/words.ts";
import type { Segments } from "../decide/result.ts";
import type { Preference } from "../decide/settings.ts";
import type { Interval } from "./held-out.ts";
import type { Policy } from "./policy.ts";

/** What `route` returns, and prints with `--json`. */
export interface Routing {
  readonly schemaVersion: 1;
  readonly summary: string;
  /** False when the policy is the single config. */
  readonly routed: boolean;
  readonly goal: Preference | "budget";
  readonly maxMeanCost: number | null;
  readonly confidence: number;
  readonly margin: number;
  /** The one config that the same goal would choose for all the traffic. */
  readonly single: { readonly id: string; readonly meanCost: number | null };
  /** The policy's, in dollars a request. */
  readonly meanCost: number | null;
  /**
   * What routing gains over the single config on held-out examples, whether or not the policy
   * routes: in utility, in dollars a request and, under `prefer: latency`, in mean milliseconds.
   */
  readonly gain: Interval | null;
  readonly saving: Interval | null;
  readonly timeSaving: Interval | null;
  /** The held-out gain of the best mix at each mean cost, cheapest first. */
  readonly curve: readonly { readonly meanCost: number; readonly gain: Interval }[];
  readonly segments: Segments;
  readonly policy: Policy;
  readonly warnings: readonly Warning[];
}

export function summarise(
  {
    routed,
    single,
    gain,
    saving,
    timeSaving,
    confidence,
  }: Pick<Routing, "routed" | "single" | "gain" | "saving" | "timeSaving" | "confidence">,
  {
    isForced,
    withheld,
    by,
  }: { isForced: boolean; withheld: string | undefined; by: readonly string[] },
): string {
  const fields = listOf(by);
  const range =
    gain &&
    `${signed(gain.estimate)} in utility (${percent(confidence)} interval ${signed(gain.lower)} to ${signed(gain.upper)})`;
  if (isForced)
    return `Route by ${fields}: no one config can serve every segment within the limits.`;
  if (!gain) return `Use ${single.id} for everything, for now: ${withheld}.`;
  if (!routed)
    return `Use ${single.id} for everything. Routing by ${fields} is not shown to help: on held-out examples it gains ${range}.`;
  const savings = [
    ...(saving && saving.lower > 0 ? [`saves ${money(saving.estimate)} a request`] : []),
    ...(saving && saving.upper < 0 ? [`costs ${money(-saving.estimate)} more a request`] : []),
    ...(timeSaving && timeSaving.lower > 0 ? [`saves ${duration(timeSaving.estimate)}`] : []),
  ];
  const saved = savings.map((own) => `, and ${own}`).join("");
  if (gain.lower <= 0)
    return `Route by ${fields}. On held-out examples it is within the margin of ${single.id} alone, at ${range}${saved}.`;
  return `Route by ${fields}. On held-out examples it gains ${range} over ${single.id} alone${saved}.`;
}
