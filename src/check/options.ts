import { controlOptions } from "../calls/controls.ts";
import { names, type OptionsOf, option, text } from "../core/options.ts";
import { analysisOptions } from "../decide/options.ts";
import { encodingOption } from "../formats/options.ts";
import { sweepOptions } from "../results/options.ts";
import { runOptions } from "../sweep/options.ts";

const { confidence, scoreRange, better, require, onError } = analysisOptions;

export const optionsOfCheck = {
  base: option(text, "<git-ref>", "the baseline is the design and its code at this commit"),
  baselineLabel: option(text, "<label>", "the baseline is this stored sweep"),
  baseline: option(text, "<config>", "the baseline is this config"),
  candidate: option(
    text,
    "<config>",
    "the config under test (default: each one, against its older self)",
  ),
  out: option(
    names,
    { value: "<file>", repeats: true },
    "also write .md, .xml (JUnit), .html or .json; may be repeated",
  ),
  ...controlOptions,
  maxCost: option(
    controlOptions.maxCost.unwrap(),
    "<dollars>",
    "cap this check's total cost, earlier tries included",
  ),
  queue: runOptions.queue,
  store: sweepOptions.store,
  split: sweepOptions.split,
  label: option(text, "<label>", "a name for this check; a new one takes fresh runs"),
  ...encodingOption,
  scoreMargin: option(
    analysisOptions.scoreMargin.unwrap(),
    { value: "<gap|auto>", heading: "Decision:" },
    "a fall in score that is too small to matter (default: a quarter of the range on one example, and 2% of it on the mean)",
  ),
  acceptWorse: option(
    names,
    { value: "<metrics>", heading: "Decision:" },
    "do not watch these metrics, except through a rule; errors stands for the runs that fail",
  ),
  confidence,
  scoreRange,
  better,
  require,
  onError,
};
export type CheckOptions = OptionsOf<typeof optionsOfCheck>;
