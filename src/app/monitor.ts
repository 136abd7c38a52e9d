import { requirePrices } from "../calls/budget.ts";
import { checkOptions } from "../core/options.ts";
import type { TableSource } from "../formats/table.ts";
import { logText } from "../monitoring/log.ts";
import { type Monitored, sampleTraces, scoreTraces } from "../monitoring/monitor.ts";
import { type MonitorOptions, monitorOptions } from "../monitoring/options.ts";
import { loadDesign } from "../spec/load.ts";
import type { Design } from "../spec/schema.ts";
import { DesignSource } from "../spec/source.ts";
import { formatOf, writeFile } from "./files.ts";
import { openStore } from "./project.ts";

/**
 * Scores a sample of recorded traffic with the design's metrics. No trace is scored twice.
 * @throws InputError
 */
export async function monitor(
  design: string | Design,
  traces: TableSource,
  options: MonitorOptions = {},
): Promise<Monitored> {
  checkOptions(monitorOptions, options);
  const source = await DesignSource.open(design);
  const loaded = await loadDesign(source, options.encoding);
  const {
    label = new Date().toISOString().slice(0, 10),
    maxCost = loaded.settings.budget?.maxCost,
  } = options;
  requirePrices([...loaded.metrics.values()], maxCost);
  const { out } = options;
  const inputs = [design, traces, source.examplesFile(loaded.settings)?.path];
  const format = out === undefined ? undefined : formatOf(out, ["csv", "jsonl"], inputs);
  const sample = await sampleTraces(traces, loaded, options);
  return openStore(source, options).use(async (store) => {
    const result = await store.whileLocked([label], () =>
      scoreTraces(store, loaded, label, sample, { ...options, maxCost }),
    );
    if (out && format) writeFile(out, logText(store, sample.log, format));
    return result;
  });
}
