import { existsSync } from "node:fs";
import { badOption, type Warning } from "../core/errors.ts";
import { checkOptions } from "../core/options.ts";
import {
  addTo,
  type ExamplesAdded,
  promptFile,
  refuseUnanswered,
  targetOf,
} from "../examples/add.ts";
import { failedExamples } from "../examples/failures.ts";
import { type AddExamplesOptions, addExamplesOptions } from "../examples/options.ts";
import { type Candidate, setPromptsAside } from "../examples/system-prompts.ts";
import type { TableSource } from "../formats/table.ts";
import { forEachTrace } from "../formats/traces/read.ts";
import { loadEnvironment, redact } from "../providers/secrets.ts";
import type { Design } from "../spec/schema.ts";
import { DesignSource } from "../spec/source.ts";
import { writeFile } from "./files.ts";
import { withProject } from "./project.ts";

/**
 * Adds to the end of a design's examples, leaving out what is there already. It calls nothing.
 * @throws InputError
 */
export async function addExamples(
  design: string | Design,
  options: AddExamplesOptions,
): Promise<ExamplesAdded> {
  checkOptions(addExamplesOptions, options);
  const { traces, failures, group, maxPerGroup, to } = options;
  if ((traces === undefined) === (failures === undefined))
    throw badOption("Name either a file of traces, or --failures sweep or --failures production.");
  if (group !== undefined && maxPerGroup === undefined)
    throw badOption("--group needs its cap. Add --max-per-group.");
  if (failures === "sweep" && to === undefined)
    throw badOption(
      "A sweep's failures are already among its examples. Name a file to collect them in, with --to.",
    );
  const source = await DesignSource.open(design);
  loadEnvironment(source.dir);
  const file = await targetOf(source, options);
  const warnings: Warning[] = [];
  const warn = (warning: Warning): number => warnings.push(warning);
  const found =
    traces === undefined
      ? await withProject(design, options, ({ store, current }) =>
          store
            .consistently(() => failedExamples(store, current, file, options, warn))
            .map((fields) => ({ fields })),
        )
      : await candidatesIn(traces, options, warn);
  // A sweep's examples are as the user wrote them.
  const { candidates, prompts } =
    failures === "sweep" ? { candidates: found, prompts: [] } : setPromptsAside(found);
  const examples = candidates.map(({ fields }) => fields);
  if (to === undefined) await refuseUnanswered(source, examples);
  const added = await addTo(file, examples, options);
  const result = { ...added, warnings: [...warnings, ...added.warnings] };
  if (prompts.length === 0 || added.added.length === 0) return result;
  const text = redact(prompts[0]);
  const systemPrompt = { text, file: promptFile(file, text) };
  if (!options.dryRun && !existsSync(systemPrompt.file)) writeFile(systemPrompt.file, text);
  return { ...result, systemPrompt };
}

async function candidatesIn(
  traces: TableSource,
  { encoding, group }: AddExamplesOptions,
  warn: (warning: Warning) => void,
): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  const warnings = await forEachTrace(traces, encoding, ({ fields, system, metadata }) => {
    // Of what the application noted, an example gets only the field that the user names.
    const isNoted = group !== undefined && Object.hasOwn(metadata, group);
    candidates.push({ fields: isNoted ? { [group]: metadata[group], ...fields } : fields, system });
  });
  warnings.forEach(warn);
  return candidates;
}
