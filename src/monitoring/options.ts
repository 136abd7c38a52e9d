import { z } from "zod";
import { controlOptions } from "../calls/controls.ts";
import { count, flag, names, type OptionsOf, option, text, under } from "../core/options.ts";
import { encodingOption } from "../formats/options.ts";
import { storeOption } from "../results/options.ts";

export const monitorOptions = {
  ...storeOption,
  sample: option(z.number().gt(0).max(1), "<share>", "the share of traces to score (default: 1)"),
  label: option(
    text,
    "<label>",
    "the name of this entry in the history (default: today's date, in UTC)",
  ),
  out: option(text, "<file>", "also write a .csv or .jsonl log of the requests, for fit to read"),
  ...controlOptions,
  ...encodingOption,
};
export type MonitorOptions = OptionsOf<typeof monitorOptions>;

export const historyOptions = {
  ...storeOption,
  last: option(count, "<n>", "only the newest n sweeps, and as many monitors (default: 30)"),
  out: option(text, "<file>", "also write .html, with charts, or .md or .json"),
  ...encodingOption,
  ...under("Deleting, for good:", {
    delete: option(names, { value: "<label>", repeats: true }, "this label; may be repeated"),
    keep: option(count, "<n>", "all but the newest n labels"),
    prefix: option(text, "<text>", "apply --keep only to labels that start with this"),
    dryRun: flag("say what would be deleted, and delete nothing"),
  }),
};
export type HistoryOptions = OptionsOf<typeof historyOptions>;
