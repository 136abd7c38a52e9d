import { withQueue } from "../calls/queue/dispatch.ts";
import { type Baseline, configBaseline, labelBaseline } from "../check/baseline.ts";
import { withFolderState } from "../check/folder.ts";
import { withBase } from "../check/git/base.ts";
import { Repository } from "../check/git/repository.ts";
import { type CheckOptions, optionsOfCheck } from "../check/options.ts";
import { publishCheck } from "../check/publish.ts";
import { checkJunit, checkOutline } from "../check/report.ts";
import type { CheckResult } from "../check/result.ts";
import { requireCheckable, runCheck } from "../check/run.ts";
import { badOption } from "../core/errors.ts";
import { checkOptions } from "../core/options.ts";
import { toText } from "../report/text.ts";
import { findSweep } from "../results/find.ts";
import { loadDesign } from "../spec/load.ts";
import type { Design } from "../spec/schema.ts";
import { DesignSource } from "../spec/source.ts";
import { commandOn } from "./command.ts";
import { formatOf, writeDocument, writeFile } from "./files.ts";
import { openStore } from "./project.ts";
import { inputsOf } from "./source.ts";

const FORMATS = ["md", "xml", "html", "json"] as const;

/**
 * Says whether a change broke any of the design's examples. It runs each once, and retests only those
 * that got worse. A check that stops early is carried on by the same call.
 * @throws InputError
 */
export async function check(design: string | Design, options: CheckOptions): Promise<CheckResult> {
  checkOptions(optionsOfCheck, options);
  const { out = [], queue: _, ...printable } = options;
  const { base, baselineLabel } = options;
  if (base !== undefined && baselineLabel !== undefined)
    throw badOption("--base and --baseline-label each name a baseline. Remove one.");
  const inputs = await inputsOf(design);
  const formats = out.map((file) => formatOf(file, FORMATS, inputs));
  const source = await DesignSource.open(design);
  const loaded = await loadDesign(source, options.encoding);
  requireCheckable(loaded);
  const repository = await Repository.around(source.dir);
  // Without its --out, the same command would take the reports for a change to the tree.
  const command = commandOn(design, { ...printable, ...(out.length > 0 && { out }) });

  return openStore(source, options).use(async (store) => {
    const tree = await repository?.state(source.dir, [store.file, ...out]);
    const checkIn = async (baseline: Baseline, state: string): Promise<CheckResult> => {
      const facts = await withQueue(options.queue, loaded, (dispatch) =>
        runCheck({ store, loaded, baseline, state, dispatch }, options),
      );
      const result = publishCheck(facts, (more) => command("check", more));
      for (const [index, file] of out.entries()) {
        if (formats[index] === "xml") writeFile(file, checkJunit(result));
        else await writeDocument(file, checkOutline(result), result);
      }
      return result;
    };
    const against = (baseline: Baseline): Promise<CheckResult> =>
      tree
        ? checkIn(baseline, tree.fingerprint)
        : withFolderState(source.dir, store.file, out, (state) => checkIn(baseline, state));
    if (baselineLabel !== undefined)
      return against(labelBaseline(loaded, findSweep(store, baselineLabel), options));
    if (base === undefined) return against(configBaseline(loaded, options));
    if (typeof design !== "string" || !repository)
      throw badOption(
        "--base needs git, and a design file that is in a git repository. Without those, use --baseline-label.",
      );
    const today = { file: design, source, loaded, repository, cleanTree: tree?.cleanTree };
    return withBase(today, { ...options, base }, against);
  });
}

/**
 * `check` as an assertion, for any test runner. Only a pass passes.
 * @throws Error with the check's report as its message, and its result as its cause.
 */
export async function assertNothingBroke(
  design: string | Design,
  options: CheckOptions,
): Promise<CheckResult> {
  const result = await check(design, options);
  if (result.outcome === "pass") return result;
  throw new Error(toText(checkOutline(result).sections), { cause: result });
}
