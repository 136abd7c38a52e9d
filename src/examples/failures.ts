import { dirname, relative } from "node:path";
import { InputError, requireConfig } from "../core/errors.ts";
import type { Fields } from "../core/json.ts";
import { analyseSweep } from "../results/analyse.ts";
import { failuresOf, reviewOf } from "../results/failures.ts";
import { findSweep } from "../results/find.ts";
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
): Fields[] {
  const monitors = label === undefined ? store.labels("monitor").reverse() : [];
  const sweeps =
    failures === "sweep"
      ? [findSweep(store, label)]
      : (monitors.length > 0 ? monitors : [label]).map((own) => findSweep(store, own, "monitor"));
  const ids = [...new Set(sweeps.flatMap(({ design }) => design.configs.map(({ id }) => id)))];
  if (config !== undefined) requireConfig(config, ids);
  const wanted = config ?? (failures === "sweep" ? leaderOf(sweeps[0]) : null);

  return sweeps.flatMap((sweep) => {
    const found = failuresOf(sweep).filter(
      (failure) =>
        failure.config === (wanted ?? failure.config) && reviewOf(sweep, failure.key) !== "cleared",
    );
    return [...new Set(found.map(({ example }) => example))].map((id) => {
      const fields = sweep.record.exampleFields(id);
      const loaded = current instanceof InputError ? undefined : current.examples.get(id);
      if (!fields.attachments || !loaded) return fields;
      const paths = loaded.attachments.map(({ path }) => relative(dirname(file), path));
      return { ...fields, attachments: paths.join(";") };
    });
  });
}

function leaderOf(sweep: Sweep): string | null {
  const { deploy, leader } = analyseSweep(sweep).result.decision;
  return deploy ?? leader;
}
