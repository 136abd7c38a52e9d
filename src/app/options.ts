// The options of the commands that draw on several features. The others are in each one's options.ts.

import { z } from "zod";
import { controlOptions, stoppingOptions } from "../calls/controls.ts";
import {
  callback,
  dollars,
  flag,
  names,
  type OptionsOf,
  option,
  required,
  text,
} from "../core/options.ts";
import { analysisOptions } from "../decide/options.ts";
import { encodingOption, readOptions, tableSource } from "../formats/options.ts";
import { gateOptions } from "../gate/options.ts";
import { judgeOption, poolOptions, storeOption } from "../results/options.ts";

export const initOptions = {
  models: option(names.min(1), "<models>", "compare these models, each as provider:name"),
  python: flag("write the agent and the judge in Python"),
  from: option(
    text,
    "<traces>",
    "start from these production traces: their requests, model and prompt",
  ),
  ...encodingOption,
};
export type InitOptions = OptionsOf<typeof initOptions>;

/** Of a command whose source is judgments, or a design's stored sweep. */
const sourceOptions = {
  ...readOptions,
  ...encodingOption,
  ...poolOptions,
  ...judgeOption,
  ...analysisOptions,
  /** More judgments, to read together with the first. */
  more: z.array(tableSource).optional(),
};
/** The gate and routing take people's picks by --judge, and give no check of the judge. */
const { basis: _, ...judgedOptions } = sourceOptions;
export type SourceOptions = OptionsOf<typeof judgedOptions>;

const logOption = {
  probability: option(
    z.union([z.number().gt(0).max(1), text], "must be a column, a chance such as 0.5, or random."),
    "<column|random>",
    "for a log of live requests: each one's chance of getting its config, or random for an A/B test",
  ),
};

export const fitOptions = {
  ...logOption,
  against: option(tableSource, "<file>", "a second judge's file, to measure agreement with"),
  people: option(
    tableSource,
    "<file>",
    "people's votes on the same sets, for their verdict and a check of the judge",
  ),
  segment: option(names.min(1), "<fields>", "also rank the configs within each value of these"),
  next: option(text, "<file>", "write what to test next: sets as .csv, or a design as .yaml"),
  ...sourceOptions,
};
export type FitOptions = OptionsOf<typeof fitOptions>;

export const reportOptions = {
  out: required(text, "<file>", "ending in .html, .md, .csv or .json"),
  ...fitOptions,
};
export type ReportOptions = OptionsOf<typeof reportOptions>;

export const compareOptions = {
  ...gateOptions,
  out: option(
    names,
    { value: "<file>", repeats: true },
    "also write .md, .xml (JUnit), .html or .json; may be repeated",
  ),
  ...judgedOptions,
};
export type CompareOptions = OptionsOf<typeof compareOptions>;

export const routeOptions = {
  text: option(
    text,
    "<field>",
    "route on what this field says: text, a chat, or a list of numbers",
  ),
  segment: option(
    names.min(1),
    "<fields>",
    "the examples' fields, or a file's columns, to route by",
  ),
  out: option(text, "<file>", "the .json file to write the policy to"),
  maxMeanCost: option(dollars, "<dollars>", "choose the best mix within this cost a request"),
  report: option(text, "<file>", "also write .html, with charts, or .md"),
  ...logOption,
  policy: option(text, "<file>", "the policy that served the log, for its configs' values"),
  ...judgedOptions,
};
export type RouteOptions = OptionsOf<typeof routeOptions>;

export const exportOptions = {
  out: option(text, "<file>", "the CSV file to write (default: standard output)"),
  outputs: flag("add a column with the outputs themselves"),
  ...poolOptions,
  ...judgeOption,
};
export type ExportOptions = OptionsOf<typeof exportOptions>;

export const viewOptions = {
  ...storeOption,
  label: option(text, "<label>", "the sweep to start on (default: the latest)"),
  port: option(z.int().min(0).max(65_535), "<n>", "default: 4747; 0 for any free one"),
  ...encodingOption,
  ...readOptions,
  better: analysisOptions.better,
  onError: analysisOptions.onError,
  more: sourceOptions.more,
};
export type ViewOptions = OptionsOf<typeof viewOptions>;

export const reviewOptions = {
  out: option(
    text,
    "<file>",
    "write a packet of blind sets, as .html, for a colleague to review offline",
  ),
  sets: option(z.int().min(1).max(1000), "<n>", "how many sets the packet holds (default: 40)"),
  import: option(
    z.union([text, z.array(text)]),
    { value: "<file>", repeats: true },
    "store the picks that a packet saved; may be repeated",
  ),
  ...storeOption,
  label: option(text, "<label>", "which sweep (default: the latest, or that of the picks)"),
  ...encodingOption,
};
export type ReviewOptions = OptionsOf<typeof reviewOptions>;

export const workerOptions = {
  queue: required(z.string(), "<url>", "the Redis URL that run is given"),
  concurrency: controlOptions.concurrency,
  lease: option(
    z.number().min(1),
    "<seconds>",
    "how long it keeps its jobs if it falls silent (default: 30)",
  ),
  ...encodingOption,
  /** Called once it is taking jobs, with the fingerprint of its checkout. */
  onReady: callback<[fingerprint: string]>(),
  ...stoppingOptions,
};
export type WorkerOptions = OptionsOf<typeof workerOptions>;
