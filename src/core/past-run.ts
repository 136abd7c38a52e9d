/** One row of a table of past runs. NaN is unknown. */
export interface PastRun {
  readonly example: string;
  readonly levels: Readonly<Record<string, string>>;
  /** From 1, in the order in which the repeat column's values first appear. */
  readonly repeat: number;
  readonly output: unknown;
  readonly score: number;
  readonly cost: number;
  readonly latencyMs: number;
  readonly error: string | undefined;
}
