import { checkOptions } from "../core/options.ts";
import { loadDesign } from "../spec/load.ts";
import type { Design } from "../spec/schema.ts";
import { DesignSource } from "../spec/source.ts";
import type { Plan } from "../sweep/forecast.ts";
import type { PlanOptions } from "../sweep/options.ts";
import { planOptions } from "../sweep/options.ts";
import { stage } from "../sweep/stage.ts";
import { openStore } from "./project.ts";

/**
 * Says what `run` would do and roughly what it would cost. It calls nothing and stores nothing.
 * @throws InputError
 */
export async function plan(design: string | Design, options: PlanOptions = {}): Promise<Plan> {
  checkOptions(planOptions, options);
  const source = await DesignSource.open(design);
  const loaded = await loadDesign(source, options.encoding);
  return openStore(source, options, false).use((store) =>
    store.consistently(() => stage(store, loaded, options, "plan").plan),
  );
}
