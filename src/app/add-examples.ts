import { dirname, relative } from "node:path";
import { z } from "zod";
import { InputError } from "../core/errors.ts";
import type { Fields } from "../core/json.ts";
import { quote, suggest } from "../core/words.ts";
import type { TableSource } from "../formats/table.ts";
import { forEachTrace } from "../formats/traces.ts";
import { loadEnvFiles } from "../providers/secrets.ts";
import { analyseSweep } from "../results/analyse.ts";
import { failuresOf, standingOf } from "../results/failures.ts";
import { SweepView } from "../results/sweep.ts";
import { loadDesign } from "../spec/load.ts";
import type { Design } from "../spec/schema.ts";
import { DesignSource } from "../spec/source.ts";
import type { Database } from "../store/database.ts";
import { Results } from "../store/results.ts";
import { Sweeps } from "../store/sweeps.ts";
import type { SweepState } from "../sweep/stage.ts";
import {
  addTo,
  cappingOptions,
  type ExamplesAdded,
  type ImportOptions,
  importOptions,
  targetOf,
} from "./examples-file.ts";
import { checkOptions, text } from "./options.ts";
import { tableSource } from "./source.ts";
import {
  findMonitor,
  findSweep,
  openProject,
  type Project,
  type StoredSweep,
  withStore,
} from "./stored.ts";

export interface AddExamplesOptions extends ImportOptions {
  /** Production traces, all of which are candidates. */
  readonly traces?: TableSource;
  /** Or the failures of a sweep, or of the traces that `monitor` scored. */
  readonly failures?: "sweep" | "production";
  /** Whose failures. Default: every monitor's, or the leading config's in the sweep that ran last. */
  readonly label?: string;
  readonly config?: string;
  readonly encoding?: string;
}

/**
 * Adds to the end of a design's examples, leaving out what is there already. It calls nothing.
 * @throws InputError
 */
export async function addExamples(
  design: string | Design,
  options: AddExamplesOptions,
): Promise<ExamplesAdded> {
  checkOptions(
    {
      ...importOptions,
      ...cappingOptions,
      traces: tableSource.optional(),
      failures: z.enum(["sweep", "production"]).optional(),
      label: text,
      config: text,
      encoding: text,
    },
    options,
  );
  const { traces, failures, group, maxPerGroup, to } = options;
  if ((traces === undefined) === (failures === undefined))
    throw new InputError(
      "bad-option",
      "Name either a file of traces, or --failures sweep or --failures production.",
    );
  if (group !== undefined && maxPerGroup === undefined)
    throw new InputError("bad-option", "--group needs its cap. Add --max-per-group.");
  if (failures === "sweep" && to === undefined)
    throw new InputError(
      "bad-option",
      "A sweep's failures are already among its examples. Name a file to collect them in, with --to.",
    );
  const source = await DesignSource.open(design);
  loadEnvFiles(source.dir);
  const file = await targetOf(source, options);
  const add = async (candidates: readonly Fields[]): Promise<ExamplesAdded> => {
    if (to === undefined) await refuseUnanswered(source, candidates);
    return addTo(file, candidates, options);
  };
  if (traces !== undefined) {
    const candidates: Fields[] = [];
    await forEachTrace(traces, options.encoding, ({ fields }) => candidates.push(fields));
    return add(candidates);
  }
  const project = await openProject(design, options);
  const candidates = await withStore(project.file, (db) =>
    db.consistently(() => {
      const { label, config } = options;
      const monitors =
        failures === "production" && label === undefined
          ? new Sweeps(db, "monitor").labels(project.name).reverse()
          : [];
      const stored = failures === "sweep" ? findSweep(db, project, { label }) : undefined;
      const sweeps = stored
        ? [stored.sweep]
        : (monitors.length > 0 ? monitors : [label]).map((own) => findMonitor(db, project, own));
      const ids = [...new Set(sweeps.flatMap(({ design }) => design.configs.map(({ id }) => id)))];
      if (config !== undefined && !ids.includes(config))
        throw new InputError(
          "unknown-config",
          `${quote(config)} is no config here. ${suggest(config, ids)}`,
        );
      const wanted = config ?? (stored && leaderOf(stored));
      return sweeps.flatMap((sweep) => failedExamples(db, project, file, sweep, wanted));
    }),
  );
  return add(candidates);
}

/** One example without its answer would stop the next run of a design whose metric needs it. */
async function refuseUnanswered(
  source: DesignSource,
  candidates: readonly Fields[],
): Promise<void> {
  const bare = candidates.filter(({ expected }) => expected === undefined).length;
  const experiment = bare > 0 ? await loadDesign(source).catch(() => undefined) : undefined;
  const [name] =
    [...(experiment?.metrics ?? [])].find(([, { needsExpected }]) => needsExpected) ?? [];
  if (name !== undefined && !experiment?.settings.expectedFrom)
    throw new InputError(
      "no-expected",
      `The metric ${name} needs an expected answer, and ${bare} of these have none. Collect them in another file with --to, and write their answers there.`,
    );
}

function leaderOf({ db, sweep, stopped }: StoredSweep): string | undefined {
  const { deploy, leader } = analyseSweep(db, sweep, stopped, {}, {}).result.decision;
  return deploy ?? leader ?? undefined;
}

/** @param wanted The config whose failures count. Without one, they all do. */
function failedExamples(
  db: Database,
  project: Project,
  file: string,
  sweep: SweepState,
  wanted: string | undefined,
): Fields[] {
  const view = new SweepView(sweep, sweep.label, new Results(db, sweep.id));
  const found = failuresOf(view, view.inScope(sweep.plan)).filter(
    (failure) =>
      failure.config === (wanted ?? failure.config) && standingOf(view, failure) !== "cleared",
  );
  const { current } = project;
  return [...new Set(found.map(({ example }) => example))].map((id) => {
    const fields = new Sweeps(db).exampleFields(sweep.id, id);
    const attachments =
      current instanceof InputError || !fields.attachments
        ? undefined
        : current.examples.get(id)?.attachments;
    return attachments
      ? {
          ...fields,
          attachments: attachments.map(({ path }) => relative(dirname(file), path)).join(";"),
        }
      : fields;
  });
}
