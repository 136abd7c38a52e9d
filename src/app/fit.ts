import type { Dataset } from "../core/dataset.ts";
import { badOption, InputError } from "../core/errors.ts";
import { asLog } from "../core/log.ts";
import { quote } from "../core/words.ts";
import { analyse } from "../decide/analyse.ts";
import { oriented } from "../decide/direction.ts";
import { analysisOf } from "../decide/options.ts";
import type { Result } from "../decide/result.ts";
import { DEFAULT_SETTINGS } from "../decide/settings.ts";
import { isAboutDirection } from "../decide/settling.ts";
import { readJudgments, segmentationIn } from "../formats/judgments.ts";
import type { Carried } from "../formats/reading.ts";
import type { TableSource } from "../formats/table.ts";
import { publish } from "../report/publish.ts";
import type { Design } from "../spec/schema.ts";
import { agreement } from "../stats/bias/agreement.ts";
import { commandOn } from "./command.ts";
import { type FitOptions, fitOptions } from "./options.ts";
import { kindOf, readSource } from "./source.ts";

/**
 * Analyses judgments, and calls nothing.
 * @param source A judgments file ("-" for standard input) or its rows; or a design, as a file or
 *   an object, whose stored sweep is to be analysed.
 * @throws InputError
 */
export async function fit(source: TableSource | Design, options: FitOptions = {}): Promise<Result> {
  return (await fitWithData(source, options)).result;
}

/** The same, with the data that was read. A design's is in its store. */
export async function fitWithData(
  source: TableSource | Design,
  options: FitOptions,
): Promise<{ result: Result; data?: Dataset }> {
  const kind = await kindOf(source, fitOptions, options);
  const { probability } = options;
  if (probability !== undefined) {
    const { fitLog, readLive } = await import("./live.ts");
    const live = await readLive(source as TableSource, { ...options, probability });
    return { result: await fitLog(source as TableSource, options, live), data: live.log.data };
  }
  return kind === "table"
    ? fitTable(source as TableSource, options)
    : { result: await fitSweep(source as string | Design, options) };
}

export async function fitTable(
  source: TableSource,
  options: FitOptions,
  onRun?: Carried["onRun"],
): Promise<{ result: Result; data: Dataset }> {
  const { segment, people, next } = options;
  if (people === undefined && options.basis === "people")
    throw badOption("--basis people needs their votes. Name that file with --people.");
  const basis = people === undefined ? "judge" : "people";
  const settings = { ...DEFAULT_SETTINGS, basis, ...analysisOf(options) } as const;
  const judgments = await readSource(source, options, { required: segment, onRun });
  const { data, warnings } = judgments;
  const { against } = options;
  const log = !onRun && [people, next, against].every((given) => !given) && asLog(data);
  if (log)
    return {
      data,
      result: await (await import("./live.ts")).fitLog(source, options, { log, warnings }),
    };
  const second = against === undefined ? undefined : await readJudgments([against], options);
  const analysis = analyse(data, settings, {
    warnings,
    people:
      people === undefined
        ? undefined
        : await (await import("./people.ts")).readVotes(people, data, options),
    steps: { command: commandOn(source, options) },
    segmentation: segment && segmentationIn(judgments, segment),
  });
  const { checked, step } = analysis;
  const result = {
    ...publish(analysis),
    ...(next &&
      !isAboutDirection(analysis.decision.withheld) && {
        next: checked
          ? await (await import("./people.ts")).writeNextRows(next, source, options, checked)
          : (await import("./next.ts")).writeNextSets(next, data, settings, options, step),
      }),
  };
  const theirs = checked?.people.evidence.data;
  const agreementWith = (other: Dataset): ReturnType<typeof agreement> =>
    agreement(oriented(data, settings), oriented(other, settings), settings.confidence);
  const common = theirs && data.exampleIds && agreementWith(theirs);
  if (common) result.agreement = [{ judges: ["the judge", "people"], ...common }];
  if (!second) return { result, data };
  const shared = data.exampleIds && second.data.exampleIds && agreementWith(second.data);
  if (!shared) {
    const [ours, theirs] = [data, second.data].map(({ exampleIds }) => exampleIds?.[0]);
    const remedy =
      ours === undefined || theirs === undefined
        ? "Name the example column with --example."
        : `Check that both spell them alike: their first examples are ${quote(ours)} and ${quote(theirs)}.`;
    const message = `The two files share no set: none has the same example and the same configs in both. ${remedy}`;
    throw new InputError("no-shared-sets", message);
  }
  const [first, other] = [source, against].map((table, index) =>
    typeof table === "string" ? table : `judge ${index + 1}`,
  );
  return {
    data,
    result: { ...result, agreement: [...result.agreement, { judges: [first, other], ...shared }] },
  };
}

async function fitSweep(design: string | Design, options: FitOptions): Promise<Result> {
  const { withSweep } = await import("./project.ts");
  const { analyseSweep } = await import("../results/analyse.ts");
  const { result, stored } = await withSweep(design, options, (sweep, warnings) => {
    const result = publish(
      analyseSweep(sweep, { ...options, design }, analysisOf(options)).analysis,
    );
    const { plannedSets = 0, finishedSets = 0 } = result.sweep ?? {};
    const message = `Only ${finishedSets} of the sweep's ${plannedSets} sets are finished. Run it again to carry on.`;
    const unfinished =
      finishedSets < plannedSets && !sweep.design.people ? [{ code: "unfinished", message }] : [];
    return {
      stored: sweep.design,
      result: { ...result, warnings: [...warnings, ...unfinished, ...result.warnings] },
    };
  });
  if (options.next === undefined) return result;
  const { writeNextDesign } = await import("./next.ts");
  return { ...result, next: await writeNextDesign(options.next, design, stored, result) };
}
