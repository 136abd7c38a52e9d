import { existsSync, readFileSync, statSync } from "node:fs";
import { requirePrices } from "../calls/budget.ts";
import { aboutEnding, aboutUnpriced } from "../calls/ending.ts";
import { badOption, InputError } from "../core/errors.ts";
import { defined } from "../core/json.ts";
import { checkOptions } from "../core/options.ts";
import { MIN_EXAMPLES } from "../decide/settings.ts";
import { forecastImprovement } from "../improve/forecast.ts";
import { type ImproveOptions, improveOptions } from "../improve/options.ts";
import { improvementOf } from "../improve/outcome.ts";
import { publishImprovement } from "../improve/publish.ts";
import { improvementOutline } from "../improve/report.ts";
import type { Improvement } from "../improve/result.ts";
import { Search } from "../improve/search.ts";
import { checkImprovable, labelFor, SearchState } from "../improve/state.ts";
import { closePlugins, openPlugins } from "../providers/plugins.ts";
import { findSweep } from "../results/find.ts";
import { forgetFailures } from "../results/retries.ts";
import { Sweep } from "../results/sweep.ts";
import { loadDesign, pluginsOf } from "../spec/load.ts";
import type { Design } from "../spec/schema.ts";
import { DesignSource } from "../spec/source.ts";
import { checkRunnable } from "../sweep/run.ts";
import { commandOn } from "./command.ts";
import { formatOf, writeDocument, writeFile } from "./files.ts";
import { openStore } from "./project.ts";
import { inputsOf } from "./source.ts";

/**
 * Has a proposer write new levels of a factor, races them, and confirms the best on held-out
 * examples. A search that stops early is carried on by the same call.
 * @throws InputError
 */
export async function improve(
  design: string | Design,
  options: ImproveOptions,
): Promise<Improvement> {
  checkOptions(improveOptions, options);
  const { factor, maxCost, out, report } = options;
  const source = await DesignSource.open(design);
  const given = await loadDesign(source, options.encoding);
  const decision = {
    ...given.settings.decision,
    ...defined({ accept: options.accept && [...options.accept] }),
  };
  const loaded = { ...given, settings: { ...given.settings, decision } };
  const proposer = checkImprovable(loaded, factor);
  const plugins = [...pluginsOf(loaded), proposer];
  checkRunnable(loaded, { maxCost });
  requirePrices(plugins, maxCost);
  if (report !== undefined) formatOf(report, ["html", "md"], await inputsOf(design), "--report");

  const result = await openStore(source, options).use((store) => {
    const label = labelFor(store, loaded, factor, options.label);
    return store.whileLocked([label], async (): Promise<Improvement> => {
      const before = store.find("improvement", label) && improvementOf(findSweep(store, label));
      if (
        out !== undefined &&
        existsSync(out) &&
        !(statSync(out).isFile() && readFileSync(out, "utf8") === before?.value)
      )
        throw badOption(
          "This file is there already, and improve never changes one. Name a new file.",
          { file: out },
        );
      const plan = before ? undefined : forecastImprovement(store, loaded, options);
      if (plan && (plan.proposals === 0 || plan.confirming < MIN_EXAMPLES))
        throw new InputError(
          "budget-too-low",
          `That budget cannot pay for one proposal and a confirmation on ${MIN_EXAMPLES} examples. Raise --max-cost. bestworst plan --factor shows what a search takes.`,
        );
      // An edit to the design starts a new search, which takes over the last one's runs of the user's own configs.
      const edited = before || options.label !== undefined ? undefined : store.find("improvement");
      const from = [
        ...(options.from !== undefined || store.find("sweep")
          ? [findSweep(store, options.from)]
          : []),
        ...(edited ? [new Sweep(edited)] : []),
      ];
      await openPlugins(plugins, options.signal);
      try {
        const state = new SearchState(store, loaded, label, { factor, from });
        if (options.retryErrors) forgetFailures(state.context.sweep, state.context.sweep.plan);
        const ending = await new Search(state, proposer, options).run(
          edited &&
            `The design or the factor is not that of ${edited.row.label}, so this is a new search, ${label}.`,
        );
        const { record, plan: sets } = state.context.sweep;
        await record.ledger.commits.add(() => record.end(ending.stopped));
        const found = publishImprovement(improvementOf(findSweep(store, label)), {
          again: (more) => commandOn(design, options)("improve", more),
          out,
          maxCost,
        });
        return {
          ...found,
          warnings: [
            ...aboutEnding(ending, maxCost, ending.done, sets.length),
            ...aboutUnpriced(found.spend),
            ...found.warnings,
          ],
        };
      } finally {
        await closePlugins(plugins);
      }
    });
  });
  if (out !== undefined && result.improved && !existsSync(out))
    writeFile(out, result.value ?? "", "wx");
  if (report) await writeDocument(report, improvementOutline(result), result);
  return result;
}
