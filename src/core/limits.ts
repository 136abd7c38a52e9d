/** Sizes past which input is refused. docs/reference.md#limits explains each. */
export const LIMITS = {
  /** Rows of a judgments file, counting each candidate of a wide row. */
  rows: 20_000_000,
  fileBytes: 2 * 1024 ** 3,
  /** Another tool's JSON export, which is read whole. */
  exportBytes: 400 * 1024 ** 2,
  /** What a workbook expands to. It is read whole. */
  workbookBytes: 256 * 1024 ** 2,
  /** Cells in one sheet, or in one row group of a Parquet file. */
  groupCells: 50_000_000,
  designBytes: 1024 ** 2,
  /** Characters in one row or record. */
  recordChars: 32 * 1024 ** 2,
  /** Characters in one output, and in one trace. */
  outputChars: 16 * 1024 ** 2,
  /** Lists and objects inside each other. */
  depth: 200,
  configs: 100_000,
  /** Candidates in a set with ranks or scores. */
  setSize: 1000,
  /** Candidates in a set with best and worst picks; one for each label from A to Z. */
  pickSetSize: 26,
  /** Candidates in a set under `plackett-luce`, whose cost doubles with each one. */
  plackettLuceSetSize: 8,
  /** Configs for which the full covariance matrix is built. */
  denseConfigs: 512,
  segments: 1000,
  /** Segments times the square of the configs, which is the size of their covariances. */
  segmentCells: 4_200_000,
  gridConfigs: 4096,
  /** In a log of live traffic: the requests, the configs, and the product of the two. */
  requests: 3_000_000,
  loggedConfigs: 64,
  requestCells: 24_000_000,
  /** The requests of a log that is routed by their text. */
  loggedTexts: 100_000,
  traces: 200_000,
  plannedSets: 1_000_000,
} as const;
