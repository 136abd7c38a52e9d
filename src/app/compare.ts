import { InputError } from "../core/errors.ts";
import { getOrInsert } from "../core/maps.ts";
import { quote } from "../core/words.ts";
import { analysisOf } from "../decide/options.ts";
import { DEFAULT_SETTINGS } from "../decide/settings.ts";
import type { ReadRun } from "../formats/reading.ts";
import { yesOrNo } from "../formats/rows.ts";
import type { TableSource } from "../formats/table.ts";
import { gate } from "../gate/gate.ts";
import { toJunit } from "../gate/junit.ts";
import type { Invocation } from "../gate/next-step.ts";
import { pairOf } from "../gate/options.ts";
import { publishGate } from "../gate/publish.ts";
import { gateOutline } from "../gate/report.ts";
import type { GateResult } from "../gate/result.ts";
import { sourceOfFile } from "../gate/worse-examples.ts";
import { toText } from "../report/text.ts";
import type { Design } from "../spec/schema.ts";
import { commandOn, retryCommand } from "./command.ts";
import { formatOf, writeDocument, writeFile } from "./files.ts";
import { type CompareOptions, compareOptions } from "./options.ts";
import { inputsOf, kindOf, readSource } from "./source.ts";

const FORMATS = ["md", "xml", "html", "json"] as const;

/**
 * The regression gate: tests whether a candidate is worse than a baseline. Across labels it pays
 * to judge their stored outputs against each other, once.
 * @throws InputError
 */
export async function compare(
  source: TableSource | Design,
  options: CompareOptions,
): Promise<GateResult> {
  const kind = await kindOf(source, compareOptions, options);
  const inputs = await inputsOf(source, options);
  const outputs = (options.out ?? []).map((file) => ({
    file,
    format: formatOf(file, FORMATS, inputs),
  }));
  const found =
    kind === "table"
      ? await compareInTable(source as TableSource, options)
      : await compareInStore(source as string | Design, options);
  const result = {
    ...found,
    passed:
      found.outcome === "pass" || (found.outcome === "undecided" && options.undecided === "pass"),
  };
  for (const { file, format } of outputs) {
    if (format === "xml") writeFile(file, toJunit(result, options.undecided));
    else await writeDocument(file, gateOutline(result), result);
  }
  return result;
}

/**
 * `compare` as an assertion, for any test runner. Undecided fails unless `undecided` is "pass".
 * @throws Error with the gate's report as its message, and its result as its cause.
 */
export async function assertNoRegression(
  source: TableSource | Design,
  options: CompareOptions,
): Promise<GateResult> {
  const result = await compare(source, options);
  if (result.passed) return result;
  throw new Error(toText(gateOutline(result).sections), { cause: result });
}

function invocationOf(source: TableSource | Design, options: CompareOptions): Invocation {
  const { out: _, ...printable } = options;
  return { options, again: (more) => commandOn(source, printable)("compare", more) };
}

async function compareInTable(
  source: TableSource,
  options: CompareOptions,
): Promise<Omit<GateResult, "passed">> {
  const pair = pairOf(options);
  const runs = new Map<string, ReadRun[]>();
  const names = Object.values(pair);
  const mayBeLevels = names.some((name) => name.includes("="));
  const { data, warnings, fields } = await readSource(source, options, {
    onRun: (run) => {
      if (mayBeLevels || names.includes(run.config))
        getOrInsert(runs, run.example, () => []).push(run);
    },
    optional: ["split", "mustPass"],
    unnamedMetrics: "read",
  });
  const examples = [...fields].map(([id, { split, mustPass = "" }]) => {
    if (mustPass === "" || yesOrNo(mustPass) !== undefined)
      return [id, { split, mustPass: yesOrNo(mustPass) }] as const;
    throw new InputError(
      "bad-row",
      `mustPass is ${quote(mustPass)} on example ${quote(id)}. Write true or false.`,
    );
  });
  const found = gate({
    data,
    settings: { ...DEFAULT_SETTINGS, ...analysisOf(options) },
    pairs: [pair],
    acceptWorse: options.acceptWorse,
    examples: new Map(examples),
    warnings: warnings.map((warning) =>
      warning.code === "unfinished-log"
        ? { ...warning, withhold: "a log stopped before its end" }
        : warning,
    ),
  });
  return publishGate(found, invocationOf(source, options), sourceOfFile(runs));
}

async function compareInStore(
  design: string | Design,
  options: CompareOptions,
): Promise<Omit<GateResult, "passed">> {
  const { withProject } = await import("./project.ts");
  const { compareSweeps } = await import("../gate/sweeps.ts");
  return withProject(design, options, ({ store, current }) =>
    compareSweeps(store, current, options, {
      ...invocationOf(design, options),
      retry: (label) => retryCommand(design, options, label),
    }),
  );
}
