import type { Fields } from "../../core/json.ts";
import type { Usage } from "../../providers/pricing/usage.ts";

/** One call to a model, as far as it was recorded. */
export interface ModelCall {
  readonly model?: string;
  /** In the tracing tool's words, such as "openai.chat". */
  readonly provider?: string;
  readonly usage?: Usage;
  /** Dollars. */
  readonly cost?: number;
}

/** One request that production served. */
export interface Trace {
  /** The same whenever this request is read again. */
  readonly fingerprint: string;
  /** The fingerprints under which an earlier release may have stored it. */
  readonly formerly: readonly string[];
  /** What it would be as an example: `input`, and any fields that are not about the answer. Agents and judges see only these. */
  readonly fields: Fields;
  /** The system prompt that it was answered under. A chat in `fields` may hold it too. */
  readonly system?: string;
  /** The model that answered. */
  readonly served?: ModelCall;
  readonly config: string | undefined;
  /** What the application noted about it, such as its user and the router's record. */
  readonly metadata: Fields;
  readonly output?: unknown;
  readonly trace?: unknown;
  readonly error?: string;
  /** Each call once, however many spans recorded it. */
  readonly calls: readonly ModelCall[];
  readonly usage?: Usage;
  /** Dollars, as recorded. */
  readonly cost: number | null;
  readonly latencyMs: number | null;
  readonly score: number | undefined;
  /** Scores that users or other tools gave it, by name. */
  readonly feedback: Readonly<Record<string, number>>;
  /** The kinds of part in its messages that the reader did not know. */
  readonly unknown: readonly string[];
}
