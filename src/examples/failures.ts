import { dirname, relative } from "node:path";
import { InputError, requireConfig, type Warning } from "../core/errors.ts";
import type { Fields } from "../core/json.ts";
import { listOf, quote } from "../core/words.ts";
import { aboutTheRequest } from "../formats/traces/plain-rows.ts";
import { analyseSweep } from "../results/analyse.ts";
import { findSweep } from "../results/find.ts";
import { statusOf, TraceReviews } from "../results/people/trace-reviews.ts";
import type { Sweep } from "../results/sweep.ts";
import type { LoadedDesign } from "../spec/load.ts";
import type { Store } from "../store/store.ts";
import type { AddExamplesOptions } from "./options.ts";

/**
 * The examples of a sweep, or the traces of production, that a config failed on.
 * @param file The file that they are for, which their attachments' paths are made relative to.
 */
export function failedExamples(
  store: Store,
  current: LoadedDesign | InputError,
  file: string,
  { failures, label, config }: AddExamplesOptions,
  warn: (warning: Warning) => void,
): Fields[] {
  const monitors = label === undefined ? store.labels("monitor").reverse() : [];
  const sweeps =
    failures === "sweep"
      ? [findSweep(store, label)]
      : (monitors.length > 0 ? monitors : [label]).map((monitor) =>
          findSweep(store, monitor, "monitor"),
        );
  const ids = [...new Set(sweeps.flatMap(({ design }) => design.configs.map(({ id }) => id)))];
  if (config !== undefined) requireConfig(config, ids);
  const wanted = config ?? (failures === "sweep" ? leaderOf(sweeps[0]) : null);

  return sweeps.flatMap((sweep) => {
    const traces = new TraceReviews(store, sweep);
    const reviews = traces.reviews();
    const ofConfig = traces.failures.filter(
      (failure) => failure.config === (wanted ?? failure.config),
    );
    const being = (...statuses: string[]): typeof ofConfig =>
      ofConfig.filter(({ key }) => statuses.includes(statusOf(reviews.get(key))));
    const [found, disputed] = [being("unreviewed", "confirmed"), being("disputed")];
    if (disputed.length > 0) {
      const ids = disputed.map(({ example }) => quote(example));
      const message = `Left out ${listOf(ids, 4)} of label ${quote(sweep.label)}, which one person confirmed and another cleared. Settle that in the viewer's Production tab.`;
      warn({ code: "disputed-traces", message });
    }
    return [...new Set(found.map(({ example }) => example))].map((id) => {
      const stored = sweep.record.exampleFields(id);
      // An earlier release stored a trace's feedback among its fields.
      const fields = failures === "production" ? aboutTheRequest(stored) : stored;
      const loaded = current instanceof InputError ? undefined : current.examples.get(id);
      if (!fields.attachments || !loaded) return fields;
      const paths = loaded.attachments.map(({ path }) => relative(dirname(file), path));
      return { ...fields, attachments: paths.join(";") };
    });
  });
}

function leaderOf(sweep: Sweep): string | null {
  const { deploy, leader } = analyseSweep(sweep).analysis.choice;
  return deploy ?? leader;
}
